//go:build linux

package soak

import (
	"slices"
	"strings"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/lsptest"
)

type conversation struct {
	id string
	// shown is all that the model has said, as the user saw it.
	shown string
}

func (s *soak) run(c *script, talk *conversation) {
	s.provider.expect(c)
	s.seat(c.seat, c)
	var ends []func()
	for _, begin := range c.surroundings {
		ends = append(ends, begin())
	}
	turn := s.Begin(agentproto.ChatParams{Message: c.message, ConversationID: talk.id, Model: c.model, Mode: c.mode})
	cancelled := s.follow(c, turn)
	s.seat(c.seat, nil)
	if events := turn.Events(); len(events) == 0 {
		s.t.Errorf("turn %d did not start: %v", c.number, turn.Err)
	} else {
		talk.id, talk.shown = events[0].ConversationID, talk.shown+textOf(events)
		s.checkTurn(c, turn, cancelled)
		if edits := s.noteEdits(c, events); c.undo {
			s.undo(c, events[0].TurnID, edits)
		}
	}
	for _, end := range ends {
		end()
	}
}

func (s *soak) seat(seat int, c *script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[seat] = c
}

// follow waits for a turn to end, and cancels it where the script says so.
func (s *soak) follow(c *script, turn *lsptest.Turn) (cancelled bool) {
	var waiting conc.WaitGroup
	defer waiting.Wait()
	if c.cancelAt != "" {
		waiting.Go(func() {
			s.Await("the moment to cancel", func() bool { return len(turn.Events(c.cancelAt, agentproto.EventDone)) > 0 })
			c.giveUp()
		})
	}
	over := make(chan struct{})
	waiting.Go(func() { turn.Wait(); close(over) })
	select {
	case <-over:
		return false
	case <-c.impatient:
		turn.Cancel()
		return true
	}
}

// textOf draws a stream as a client does.
func textOf(events []agentproto.Event) string {
	settled, pending := "", ""
	for _, event := range events {
		switch event.Type {
		case agentproto.EventText:
			pending += event.Text
		case agentproto.EventReset:
			pending = ""
		case agentproto.EventStart, agentproto.EventToolResult:
			settled, pending = settled+pending, ""
		}
	}
	return settled + pending
}

func (s *soak) checkTurn(c *script, turn *lsptest.Turn, cancelled bool) {
	events := turn.Events()
	last, shown := events[len(events)-1], textOf(events)
	s.count("turns that ended as " + string(last.StopReason))
	complain := func(problem string) {
		stream, _ := json.Marshal(events)
		s.t.Errorf("turn %d %s; its error is %v, and its stream %s", c.number, problem, turn.Err, stream)
	}
	switch {
	case len(turn.Events(agentproto.EventStart, agentproto.EventDone)) != 2 || last.Type != agentproto.EventDone:
		complain("must start and end once")
	case len(turn.Events(agentproto.EventToolCall)) != len(turn.Results()):
		complain("must have one result for each call")
	case !strings.HasPrefix(c.text(), shown), last.StopReason == agentproto.StopEnd && shown != c.text():
		complain("lost or doubled text of " + c.text())
	// The result has a blank line between the texts of two steps.
	case turn.Err == nil && strings.ReplaceAll(turn.Text, "\n\n", " ") != shown:
		complain("has another text in its result: " + turn.Text)
	case last.StopReason == agentproto.StopEnd && (turn.Err == nil || cancelled):
	case last.StopReason == agentproto.StopCancelled && cancelled:
	case last.StopReason == agentproto.StopError && c.mayFail && (cancelled || turn.Failure().Reason != ""):
	default:
		complain("ended without a cause")
	}
}

// noteEdits takes the results at their word, and returns the calls whose lines may be in their files.
func (s *soak) noteEdits(c *script, events []agentproto.Event) (edits []call) {
	var calls []call
	for _, step := range c.steps {
		calls = append(calls, step.calls...)
	}
	for _, event := range events {
		if event.Type != agentproto.EventToolResult {
			continue
		}
		call, result := calls[0], event.Result
		calls = calls[1:]
		s.count("results of " + call.tool + " " + result.Code)
		if strings.Contains(result.Message, "bug in agent-ls") {
			s.t.Errorf("turn %d: %s", c.number, result.Message)
		}
		switch {
		case call.mark == "":
			continue
		case result.OK:
			s.ledger.set(call.mark, present, result.Message)
		case strings.Contains(result.Message, "did not confirm"):
			s.ledger.set(call.mark, either, result.Message)
		default:
			s.ledger.set(call.mark, absent, result.Message)
			continue
		}
		edits = append(edits, call)
	}
	return edits
}

func (s *soak) undo(c *script, turnID string, edits []call) {
	restore := func(method string, becomes standing) {
		result, err := lsptest.Call[agentproto.UndoResult](s.Editor, method, agentproto.ChangesParams{TurnID: turnID})
		if s.count(method); err != nil {
			s.count(method + " that failed")
		}
		said, _ := json.Marshal([]any{method, result, err})
		// An undo that could not be recorded cannot be redone.
		unsure := err != nil || len(result.Notes) > 0
		for _, edit := range edits {
			conflict := slices.ContainsFunc(result.Conflicts, func(c agentproto.Conflict) bool { return c.URI == s.URI(edit.file) })
			if unsure || conflict || s.ledger.get(edit.mark) == either {
				s.ledger.set(edit.mark, either, string(said))
			} else {
				s.ledger.set(edit.mark, becomes, string(said))
			}
		}
	}
	if restore(agentproto.MethodUndo, absent); c.redo {
		restore(agentproto.MethodRedo, present)
	}
}

func (s *soak) checkReplay(talk conversation) {
	if talk.id == "" {
		return
	}
	replay, err := lsptest.Call[agentproto.GetConversationResult](s.Editor, agentproto.MethodGetConversation, args{"conversationId": talk.id})
	if stored := textOf(replay.Events); err != nil || stored != talk.shown {
		s.t.Errorf("conversation %s (%v) showed\n%s\nand replays as\n%s", talk.id, err, talk.shown, stored)
	}
}
