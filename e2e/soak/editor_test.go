//go:build linux

package soak

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/rpc"
	"agent-ls/internal/testing/llmtest"
)

// editorFault stands in for the editor's proper answer.
type editorFault func(ctx context.Context, c *script, proper func() (any, error)) (any, error)

func (s *soak) editorFaults() []fault {
	const edit, question = true, false
	refuses := func(answer any, err error) editorFault {
		return func(context.Context, *script, func() (any, error)) (any, error) { return answer, err }
	}
	delays := func(ctx context.Context, _ *script, proper func() (any, error)) (any, error) {
		select {
		case <-time.After(40 * time.Millisecond):
		case <-ctx.Done():
		}
		return proper()
	}
	losesAnswer := func(ctx context.Context, c *script, proper func() (any, error)) (any, error) {
		_, _ = proper()
		// Where a keystroke made the edit stale, the server has nothing to go by.
		defer time.AfterFunc(400*time.Millisecond, c.giveUp).Stop()
		return neverAnswers(false)(ctx, c, nil)
	}
	return []fault{
		{"editor: refuses an edit", s.editorFault(edit, refuses(args{"applied": false}, nil))},
		{"editor: fails an edit", s.editorFault(edit, refuses(nil, errors.New("the buffer is read-only")))},
		{"editor: delays an edit", s.editorFault(edit, delays)},
		{"editor: never answers an edit", s.editorFault(edit, neverAnswers(true))},
		{"editor: makes an edit, and never answers", s.editorFault(edit, losesAnswer)},
		{"editor: denies a question", s.editorFault(question, refuses(agentproto.Answer{Decision: agentproto.Deny, Feedback: "Not that."}, nil))},
		{"editor: delays a question", s.editorFault(question, delays)},
		{"editor: never answers a question", s.editorFault(question, neverAnswers(true))},
		{"editor: stops reading", func(c *script, name string) {
			c.surroundings = append(c.surroundings, func() func() {
				s.count(name)
				s.wire.stopReading(100 * time.Millisecond)
				var reading conc.WaitGroup
				// Its answer is more than a pipe holds.
				reading.Go(func() { s.Tool("file_read", args{"path": largeFile}) })
				return reading.Wait
			})
		}},
		{"user: cancels", func(c *script, name string) {
			c.cancelAt = pick(c.random, agentproto.EventStart, agentproto.EventText, agentproto.EventToolCall, agentproto.EventToolResult)
			c.surroundings = append(c.surroundings, func() func() { return func() { s.count(name) } })
		}},
		{"user: pastes the key, and a command prints it", func(c *script, name string) {
			c.message += " My key is " + llmtest.Key
			c.addStep(command)
			// An undo would take along what the test wrote while the command ran.
			c.undo = false
			c.surroundings = append(c.surroundings, func() func() { return func() { s.count(name) } })
		}},
	}
}

// slowFault holds up every edit for ten seconds, so it is rare.
func (s *soak) slowFault() fault {
	return fault{"editor: never answers, and the user waits", s.editorFault(true, neverAnswers(false))}
}

func neverAnswers(userCancels bool) editorFault {
	return func(ctx context.Context, c *script, _ func() (any, error)) (any, error) {
		if userCancels {
			c.giveUp()
		}
		<-ctx.Done()
		return nil, errNoAnswer
	}
}

func (s *soak) editorFault(atEdit bool, act editorFault) func(*script, string) {
	return func(c *script, name string) {
		when := c.atApproval
		if atEdit {
			when = c.atEdit
		}
		c.addStep(s.markCall(c, c.openFile()))
		s.arm(when, name, act)
	}
}

// arm leaves a fault that is already waiting in its place.
func (s *soak) arm(when chan editorFault, name string, act editorFault) {
	select {
	case when <- func(ctx context.Context, c *script, proper func() (any, error)) (any, error) {
		s.count(name)
		return act(ctx, c, proper)
	}:
	default:
	}
}

// scriptOf finds the running turn whose own files a request is about.
func (s *soak) scriptOf(params json.RawMessage) *script {
	s.mu.Lock()
	defer s.mu.Unlock()
	for seat, c := range s.running {
		if strings.Contains(string(params), fmt.Sprintf("/seat%d/", seat)) && c != nil {
			return c
		}
	}
	return &script{}
}

func answerOrFail(ctx context.Context, c *script, when chan editorFault, proper func() (any, error)) (any, error) {
	select {
	case act := <-when:
		return act(ctx, c, proper)
	default:
		return proper()
	}
}

func (s *soak) approve(ctx context.Context, params json.RawMessage) (any, error) {
	question, err := rpc.Decode[agentproto.Question](params)
	c := &script{}
	if question.Tool != command.tool {
		c = s.scriptOf(params)
	}
	return answerOrFail(ctx, c, c.atApproval, func() (any, error) { return agentproto.Answer{Decision: agentproto.Allow}, err })
}

func (s *soak) applyEdit(ctx context.Context, params json.RawMessage) (any, error) {
	c := s.scriptOf(params)
	return answerOrFail(ctx, c, c.atEdit, func() (any, error) { return s.ApplyEdit(params) })
}

// keepTyping adds lines to the open documents, and saves one now and then.
func (s *soak) keepTyping(stop <-chan struct{}) {
	files := openFiles()
	keys := time.NewTicker(15 * time.Millisecond)
	defer keys.Stop()
	for n := 0; ; n++ {
		select {
		case <-stop:
			return
		case <-keys.C:
		}
		file := files[n%len(files)]
		s.Append(file, s.ledger.newMark(file, "typed", present))
		if s.count("lines typed"); n%23 == 0 {
			s.Save(file)
		}
	}
}
