package terminal

import (
	"context"

	"go.lsp.dev/protocol"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
)

// workToken is the JSON of the progress token by which a turn is stopped.
const workToken = `"work"`

// Listener gets what the server sends of its own accord.
type Listener interface {
	// Event and Problem are called in order, and before the turn that caused them returns.
	Event(agentproto.Event)
	Problem(message string)
	// Question waits for the user's answer. Its context ends if the question is withdrawn.
	Question(context.Context, agentproto.Question) (agentproto.Answer, error)
}

// Connection is a server, for a command that draws its own screen.
type Connection struct {
	session *session
	// working gets a value once the server knows workToken. A cancellation that is sent earlier would be ignored.
	working chan struct{}
}

// Connect starts a server, runs work against it, and shuts it down.
func (c Client) Connect(ctx context.Context, listener Listener, work func(context.Context, *Connection) error) error {
	working := make(chan struct{}, 1)
	prepare := func(s *session) {
		s.onProblem, s.decide = listener.Problem, listener.Question
		s.onEvent = func(raw json.RawMessage) {
			var event agentproto.Event
			if json.Unmarshal(raw, &event) == nil {
				listener.Event(event)
			}
		}
		s.onWork = func() {
			select {
			case working <- struct{}{}:
			default:
			}
		}
	}
	return c.withServer(ctx, prepare, func(ctx context.Context, s *session) error { return work(ctx, &Connection{s, working}) })
}

// Call sends a request and decodes its result. Its error is a message for the user.
func Call[T any](ctx context.Context, c *Connection, method string, params any) (T, error) {
	return call[T](ctx, c.session, method, params)
}

// Chat runs a turn, one at a time. Closing stop cancels it, but Chat still waits for the server's answer: by then the
// turn's last events have arrived, and its conversation is free for the next.
func (c *Connection) Chat(ctx context.Context, params agentproto.ChatParams, stop <-chan struct{}) (agentproto.ChatResult, error) {
	params.StreamToken, params.WorkDoneToken = json.RawMessage(streamToken), json.RawMessage(workToken)
	select {
	case <-c.working: // left by the turn before
	default:
	}
	ctx, end := context.WithCancel(ctx)
	defer end()
	go func() {
		if arrives(ctx, stop) && arrives(ctx, c.working) {
			c.session.conn.Notify(protocol.MethodWindowWorkDoneProgressCancel, map[string]any{"token": params.WorkDoneToken})
		}
	}()
	return call[agentproto.ChatResult](ctx, c.session, agentproto.MethodChat, params)
}

func arrives(ctx context.Context, signal <-chan struct{}) bool {
	select {
	case <-signal:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Configure lays settings over the user's file, in place of those that it was given before.
func (c *Connection) Configure(settings map[string]any) {
	c.session.conn.Notify(protocol.MethodWorkspaceDidChangeConfiguration, map[string]any{"settings": map[string]any{"agent-ls": settings}})
}

// Dir is the absolute path of the workspace.
func (c *Connection) Dir() string { return c.session.Dir }

// Coloured says whether standard output takes colours.
func (c *Connection) Coloured() bool { return c.session.stdout.coloured }

// PaintChange draws a change for standard output: a line that names it, and then its diff.
func (c *Connection) PaintChange(change agentproto.Change) string {
	return c.session.paintChange(c.session.stdout, change)
}
