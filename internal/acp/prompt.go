package acp

import (
	"cmp"
	"context"
	"errors"

	"go.lsp.dev/jsonrpc2"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/rpc"
	"agent-ls/internal/session"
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
	ctx, cancel := context.WithCancel(ctx)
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

// stop cancels the latest prompt, and returns a channel that is closed once that has ended.
func (c *conversation) stop() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.latest == nil {
		ended := make(chan struct{})
		close(ended)
		return ended
	}
	c.latest.cancel()
	return c.latest.done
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

func (c *conversation) answer(ctx context.Context, blocks []block) (agentproto.StopReason, error) {
	p, view := c.project, newView(ctx, c)
	ctx, endReading := p.buffers.Begin(ctx, c.editor(view.warn))
	defer endReading()
	view.showUntold()
	defer view.showUntold()
	req, err := requestFor(p.session, blocks)
	if err != nil {
		return "", err
	}
	isFirst := !c.IsStored()
	req.Ask, req.Emit = view.ask, func(event agentproto.Event) {
		switch {
		case event.Type == agentproto.EventStart && isFirst:
			c.update("session_info_update", object{"title": c.Title()})
		case event.Type == agentproto.EventToolResult:
			p.buffers.NextCall()
		}
		view.show(event)
	}
	// The turn may write a command file or a skill.
	defer p.session.Go(c.showCommands)
	stop, remark, err := c.Send(ctx, req)
	if err == nil && remark != "" {
		view.say(remark)
	}
	return stop, err
}
