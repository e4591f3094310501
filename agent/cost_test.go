package agent_test

import (
	"fmt"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

// priced makes a token of input cost a cent, and one of output ten.
func priced(more args) args {
	more["models"] = args{llmtest.ModelID: args{"input_price": 10_000, "output_price": 100_000, "cache_read_price": 1000, "cache_write_price": 20_000}}
	return more
}

func costing(cents int, step llmtest.Step) llmtest.Step {
	return step.WithUsage(llm.Usage{Input: cents})
}

// costs formats the turn's cost and the conversation's.
func costs(usage agentproto.Usage) string {
	show := func(dollars *float64) any {
		if dollars == nil {
			return "unknown"
		}
		return *dollars
	}
	return fmt.Sprintf("%v %v", show(usage.Cost), show(usage.ConversationCost))
}

func TestCostPricesEachKindOfToken(t *testing.T) {
	inEachFormat(t, func(t *testing.T, api string) {
		ed, _ := scripted(t, lsptest.Config{API: api, Settings: priced(args{})},
			calls("directory_list", nil).WithUsage(llm.Usage{Input: 130, Cached: 100, CacheWrite: 20, Output: 3}), costing(5, says("One.")),
			says("Two.").WithUsage(llm.Usage{Input: 9999, Output: 9999, Cost: new(0.02)}))
		first := ed.Ask("Go.")
		wantSame(t, costs(first.Usage), "0.95 0.95")
		wantSame(t, costs(first.Then("The provider's own figure wins.").Usage), "0.02 0.97")
	})
}

func TestCostComesFromTheTableOrIsAbsent(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		model string
		usage llm.Usage
		want  string
	}{
		{"claude-haiku-4-5", llm.Usage{Input: 30_000, Cached: 10_000, CacheWrite: 10_000, Output: 1000}, "0.0285 0.0285"},
		{"anthropic/claude-haiku-4.5", llm.Usage{Input: 1000}, "0.001 0.001"},
		{"gpt-6.2-sol", llm.Usage{Input: 300_000}, "1.2 1.2"}, // Long requests cost twice as much.
		{"claude-haiku-4-5", llm.Usage{}, "unknown unknown"},
		{"claude-sonnet-9", llm.Usage{Input: 1000}, "unknown unknown"},
		{"scripted", llm.Usage{Input: 1000}, "unknown unknown"},
		{"scripted", llm.Usage{Input: 1000, Cost: new(0.0)}, "0 0"},
	} {
		ed, _ := scripted(t, lsptest.Config{}, says("Hi.").WithUsage(c.usage))
		if got := costs(ed.Chat(chatParams{Message: "Hi.", Model: "test/" + c.model}).Usage); got != c.want {
			t.Errorf("%s with %+v: got %s, want %s", c.model, c.usage, got, c.want)
		}
	}
}

func TestConversationCostOutlivesTheServer(t *testing.T) {
	t.Parallel()
	ed, _ := scripted(t, lsptest.Config{Settings: priced(args{})},
		costing(10, says("One.")), costing(20, says("Two.")), costing(40, says("Two again.")), costing(1, says("A summary.")))
	second := ed.Ask("One.").Then("Two.")
	id := agentproto.ConversationParams{ConversationID: second.ConversationID}
	wantSame(t, costs(ed.Chat(chatParams{Message: "Again.", ConversationID: id.ConversationID, ReplaceTurnID: second.TurnID}).Usage), "0.4 0.7")
	lsptest.Must[any](ed, agentproto.MethodCompact, id)

	ed, _ = scripted(t, lsptest.Config{Settings: priced(args{}), Root: ed.Root, Home: ed.Home},
		costing(2, says("Three.")), says("Four."), costing(3, says("Five.")))
	var last agentproto.Usage
	for _, event := range lsptest.Must[agentproto.GetConversationResult](ed, agentproto.MethodGetConversation, id).Events {
		if event.Usage != nil {
			last = *event.Usage
		}
	}
	wantSame(t, costs(last), "0.01 0.71")
	third := ed.Chat(chatParams{Message: "Three.", ConversationID: id.ConversationID})
	wantSame(t, costs(third.Usage), "0.02 0.73")
	ed.Chat(chatParams{Message: "Four.", ConversationID: id.ConversationID, Model: "test/unpriced"})
	wantSame(t, costs(third.Then("Five.").Usage), "0.03 unknown")
}

func TestMaxCostStopsATurn(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		own        args
		repository string
		requests   int
	}{
		{args{"max_cost": 0.25}, "", 3},
		{args{"max_cost": 0.25}, "max_cost = 100", 3},
		{args{"max_cost": 0.25}, "max_cost = 0.1", 1},
		{args{}, "max_cost = 0.15", 2},
	} {
		ed, model := scripted(t, lsptest.Config{Settings: priced(c.own), Files: files{".agent-ls.toml": c.repository}})
		model.Handle(func(r llmtest.Request) llmtest.Step {
			return costing(10, calls("file_find", args{"pattern": fmt.Sprint(len(r.Messages))}))
		})
		turn := ed.Ask("Go.")
		wantSame(t, turn.StopReason, agentproto.StopCostLimit)
		wantSame(t, len(model.Requests()), c.requests)
		wantIn(t, turn.AwaitEvent(agentproto.EventNotice).Message, "max_cost")
		model.Script(says("Done."))
		wantSame(t, turn.Then("Go on.").StopReason, agentproto.StopEnd)
	}
}

func TestMaxCostCountsACompactionBeforeTheNextRequest(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{Settings: priced(args{"max_cost": 1})},
		costing(1, says("One.")), llmtest.Fails(400, "prompt is too long"), costing(150, says("A summary.")))
	turn := ed.Ask("One.").Then("Two.")
	wantSame(t, turn.StopReason, agentproto.StopCostLimit)
	wantSame(t, costs(turn.Usage), "1.5 1.51")
	wantSame(t, len(model.Requests()), 3)
}

func TestMaxCostNeverRunsBlind(t *testing.T) {
	t.Parallel()
	for want, settings := range map[string]args{
		"input_price":      {"max_cost": 1},
		"without quotes":   priced(args{"max_cost": "1"}),
		"dollars above 0":  priced(args{"max_cost": -1}),
		`"test/scripted"]`: {"max_cost": 1, "models": args{llmtest.ModelID: args{"input_price": 1}}},
	} {
		ed, model := scripted(t, lsptest.Config{Settings: settings})
		wantIn(t, fmt.Sprint(ed.Begin(chatParams{Message: "Go."}).Wait().Err), "max_cost", want)
		wantSame(t, len(model.Requests()), 0)
	}
	uncounted := calls("directory_list", nil).WithUsage(llm.Usage{})
	ed, _ := scripted(t, lsptest.Config{Settings: priced(args{"max_cost": 1})}, uncounted)
	wantSame(t, ed.Ask("Go.").StopReason, agentproto.StopCostLimit)
	free := args{"max_cost": 1, "models": args{llmtest.ModelID: args{"input_price": 0, "output_price": 0}}}
	ed, _ = scripted(t, lsptest.Config{Settings: free}, uncounted)
	wantSame(t, costs(ed.Ask("Go.").Usage), "0 0")
}
