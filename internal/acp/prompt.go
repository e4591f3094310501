package acp

import (
	"cmp"
	"context"
	"errors"

	"go.lsp.dev/jsonrpc2"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/rpc"
	"agent-ls/internal/session"
	"agent-ls/internal/store/history"
)

// prompt is one session/prompt that is being answered.
type prompt struct {
	// ctx ends when the prompt is cancelled or has its answer.
	ctx    context.Context
	cancel context.CancelFunc
	done   chan struct{}
}

type promptParams struct {
	SessionID string
	Prompt    []block
}

// stopReasons holds those that are not end_turn. A denial must not be a refusal, for which Zed erases the turn.
var stopReasons = map[agentproto.StopReason]string{
	agentproto.StopLength: "max_tokens", agentproto.StopStepLimit: "max_turn_requests", agentproto.StopRefusal: "refusal",
}

// prompt registers on the read loop, so that a cancel right behind it finds it.
func (s *server) prompt(ctx context.Context, params promptParams) (any, error) {
	c, err := s.find(params.SessionID)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	previous := c.latest
	if previous != nil && previous.ctx.Err() == nil {
		return nil, errors.New("A turn of this conversation is running. Wait for it, or stop it.")
	}
	ctx, cancel := context.WithCancel(withConversation(ctx, c.id))
	current := &prompt{ctx: ctx, cancel: cancel, done: make(chan struct{})}
	c.latest = current
	return rpc.Later(func() (any, error) {
		defer close(current.done)
		defer cancel()
		if previous != nil {
			<-previous.done
		}
		stop, err := c.answer(ctx, params.Prompt)
		if ctx.Err() != nil {
			return object{"stopReason": "cancelled"}, nil
		}
		return object{"stopReason": cmp.Or(stopReasons[stop], "end_turn")}, explain(err)
	}), nil
}

func (s *server) cancel(_ context.Context, params conversationParams) (any, error) {
	c, err := s.find(params.SessionID)
	if err == nil {
		c.stop()
	}
	return object{}, err
}

// stop cancels the latest prompt and returns it, or nil if there has been none.
func (c *conversation) stop() *prompt {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.latest != nil {
		c.latest.cancel()
	}
	return c.latest
}

func explain(err error) error {
	failed, ok := errors.AsType[*session.Error](err)
	switch {
	case ok && failed.NeedsSetup:
		return errors.New(failed.Message + " Or run 'agent-ls chat' in a terminal, which walks you through it. Then send your message again.")
	case ok && failed.Reason == session.ReasonInvalid:
		return jsonrpc2.NewError(jsonrpc2.InvalidParams, failed.Message)
	}
	return err
}

// answer runs one of our own commands, or else a turn.
func (c *conversation) answer(ctx context.Context, blocks []block) (agentproto.StopReason, error) {
	p, view := c.project, newView(ctx, c)
	endReading := p.files.begin(ctx, view.warn)
	defer endReading()
	view.showUntold()
	defer view.showUntold()
	req, err := requestFor(p.session, blocks)
	if err != nil {
		return "", err
	}
	if command, words, found := findOwnCommand(req.Message); found {
		return agentproto.StopEnd, command.run(ctx, view, words)
	}
	// The turn may have written a command file or a skill.
	defer p.session.Go(c.showCommands)
	return c.runTurn(ctx, view, req)
}

func (c *conversation) runTurn(ctx context.Context, view *view, req session.Request) (agentproto.StopReason, error) {
	asked, isFirst := c.choices(), !c.stored()
	req.Mode, req.Model, req.Effort, req.Typed, req.Ask = asked.mode, asked.model, asked.effort, true, view.ask
	if isFirst {
		ctx = history.WithNewID(ctx, c.id)
	} else {
		req.ConversationID = c.id
	}
	req.Emit = func(event agentproto.Event) {
		switch event.Type {
		case agentproto.EventStart:
			c.noteStart(asked, event)
			if isFirst {
				c.showTitle()
			}
		case agentproto.EventToolResult:
			c.project.files.nextCall()
		}
		view.show(event)
	}
	job := c.project.session.StartJob(ctx, nil)
	defer job.End()
	result, err := job.Chat(req)
	return result.StopReason, err
}

// noteStart takes up what a command such as /plan chose. A choice that the user made in a menu since they sent the message wins.
func (c *conversation) noteStart(asked choices, start agentproto.Event) {
	chosen := c.choose(func(chosen *choices) {
		c.isStored = true
		if chosen.mode == asked.mode {
			chosen.mode = start.Mode
		}
		if chosen.model == asked.model {
			chosen.model = start.Model
		}
	})
	if chosen.mode != start.Mode {
		_, _ = c.project.session.SetMode(c.id, chosen.mode) // It fails only for a mode that setOption has refused.
	}
}

func (c *conversation) showTitle() {
	for _, stored := range c.project.session.Conversations() {
		if stored.ConversationID == c.id && stored.Title != "" {
			c.update("session_info_update", object{"title": stored.Title})
		}
	}
}
