package agent

import (
	"cmp"
	"context"
	"slices"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/policy"
	"agent-ls/internal/store/history"
)

func checkMode(mode agentproto.Mode) error {
	if !slices.Contains(agentproto.Modes(), mode) {
		return failure(ReasonInvalid, "", "mode is %q; use agent, autoEdit, auto or plan", mode)
	}
	return nil
}

// modeFor returns the mode in which a request's turn starts.
func (s *setup) modeFor(req Request) agentproto.Mode {
	byDefault := agentproto.Mode(s.settings.Mode)
	// Choosing an inline edit is a clear wish for a change, which a default of plan mode would refuse.
	if byDefault == agentproto.ModePlan && req.EditRange != nil {
		byDefault = agentproto.ModeAgent
	}
	return cmp.Or(req.Mode, byDefault, agentproto.ModeAgent)
}

// SetMode changes the mode of a conversation's running turn, and reports whether there is one.
// If the new mode decides the call that the user is being asked about, that question is withdrawn.
func (a *Agent) SetMode(conversationID string, mode agentproto.Mode) (bool, error) {
	if err := checkMode(mode); err != nil {
		return false, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, r := range a.running {
		if r.belongsTo(conversationID) && !r.isEnding() {
			r.setMode(mode)
			return true, nil
		}
	}
	return false, nil
}

// mode is the turn's mode at this moment. A client's direct call has none, which the policy takes for the mode agent.
func (r *runner) mode() agentproto.Mode {
	r.agent.mu.Lock()
	defer r.agent.mu.Unlock()
	return r.live.mode
}

// askUntilSettled puts a question to the user, and withdraws it if a change of mode makes it needless.
func (r *runner) askUntilSettled(ctx context.Context, c *call, question agentproto.Question) (answer agentproto.Answer, settled bool, err error) {
	asking, withdraw := context.WithCancel(ctx)
	var watcher conc.WaitGroup
	watcher.Go(func() {
		defer withdraw()
		for !settled {
			select {
			case <-r.live.modeChanged:
				decision, _ := r.decide(c)
				settled = decision.Verdict != policy.Ask
			case <-asking.Done():
				return
			}
		}
	})
	answer, err = r.ask(asking, question)
	withdraw()
	watcher.Wait()
	// An answer that arrived at the same moment still counts, above all a denial.
	return answer, settled && err != nil, err
}

// modeNote returns what the model must be told when a turn goes from one mode to another, or "".
func modeNote(from, to agentproto.Mode) string {
	switch {
	case to == agentproto.ModePlan:
		return "Plan mode is on: you can only look. Investigate, then end with a plan that the user can approve."
	case from == agentproto.ModePlan:
		return "Plan mode is off: you can make changes again."
	}
	return ""
}

// recordModeChange stores and shows a change of mode since the last step. The model is told now if the turn goes on,
// and otherwise with the user's next message.
func (t *turn) recordModeChange(turnGoesOn bool) {
	record := history.Record{Mode: t.mode()}
	if record.Mode == t.recordedMode {
		return
	}
	if note := modeNote(t.recordedMode, record.Mode); note != "" && turnGoesOn {
		record.Message = &llm.Message{Role: llm.RoleUser, Text: asNotes([]string{note})}
	} else if t.recordedMode == agentproto.ModePlan {
		record.Untold = note
	}
	t.recordedMode = record.Mode
	t.recordAndEmit(record, agentproto.Event{Type: agentproto.EventMode, Mode: record.Mode})
}
