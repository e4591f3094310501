package agent

import (
	"errors"
	"fmt"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/models"
	"agent-ls/internal/store/history"
)

var errOverBudget = errors.New("the turn has reached max_cost")

// countUsage adds a request's tokens and cost to the turn's, and shows the total.
func (t *turn) countUsage(usage llm.Usage) {
	t.addUsage(usage)
	t.showUsage(usage)
}

// addUsage adds a request to the turn's totals. One request of unknown cost makes the turn's cost unknown, as a sum
// that leaves something out would look like the whole.
func (t *turn) addUsage(usage llm.Usage) {
	t.usage.InputTokens += usage.Input
	t.usage.CachedTokens += usage.Cached
	t.usage.OutputTokens += usage.Output
	t.usageIsUnshown = true
	dollars, known := t.model.CostOf(usage)
	switch {
	case known && !t.unpriced:
		t.record(history.Record{Cost: &dollars})
		t.usage.Cost = new(history.AddDollars(t.spent(), dollars))
	case t.usage.Cost != nil:
		t.record(history.Record{Unpriced: true})
		fallthrough
	default:
		t.usage.Cost, t.unpriced = nil, true
	}
}

// showUsage shows the turn's totals, and the size of the context after the request that counted last.
func (t *turn) showUsage(last llm.Usage) {
	t.usage.ContextTokens, t.usage.ContextWindow = t.estimate(), t.model.ContextWindow
	if last.Input > 0 {
		t.usage.ContextTokens = last.Input + last.Output
	}
	t.usage.ConversationCost, t.usageIsUnshown = nil, false
	if !t.unpriced {
		t.usage.ConversationCost = t.conversation.Cost()
	}
	snapshot := t.usage
	t.show(agentproto.Event{Type: agentproto.EventUsage, Usage: &snapshot})
}

// showLastUsage is for a turn that ends after a compaction, with no reply whose usage event would include it.
func (t *turn) showLastUsage() {
	if t.usageIsUnshown {
		t.showUsage(llm.Usage{})
	}
}

func (t *turn) spent() float64 {
	if t.usage.Cost == nil {
		return 0
	}
	return *t.usage.Cost
}

// isOverBudget reports whether max_cost forbids another request. A request's cost is known only afterwards, so the
// last one that was allowed may take the turn past the budget.
func (t *turn) isOverBudget() bool {
	budget := t.setup.settings.MaxCost
	return budget > 0 && (t.unpriced || t.spent() >= budget)
}

// stopAtBudget tells the user and the model why a turn that isOverBudget ends.
func (t *turn) stopAtBudget() agentproto.StopReason {
	why := fmt.Sprintf("The turn has cost %s, which reaches its budget of %s (max_cost). Send a message to go on.",
		agentproto.Dollars(t.spent()), agentproto.Dollars(t.setup.settings.MaxCost))
	if t.unpriced {
		why = "The turn was stopped, as the server of " + t.model.ID + " did not say what a request used, so max_cost cannot be kept."
	}
	t.stopEarly(agentproto.NoticeCostLimit, why)
	return agentproto.StopCostLimit
}

// checkPrice refuses a model whose spending max_cost could not limit.
func (s *setup) checkPrice(model *models.Model, conversationID string) error {
	if s.settings.MaxCost == 0 || model.HasPrice() {
		return nil
	}
	return failure(string(llm.ReasonNoModel), conversationID, "max_cost is set, but the price of %s is not known. Set input_price and "+
		"output_price under [models.%[1]q], in US dollars for a million tokens (0 for a local model), or remove max_cost.", model.ID)
}
