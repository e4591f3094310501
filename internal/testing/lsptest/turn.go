package lsptest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.lsp.dev/jsonrpc2"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
)

// Turn is an agent/chat request. Its Result and Err are set once Wait has returned.
type Turn struct {
	agentproto.ChatResult
	Err error

	editor *Editor
	token  string
	cancel context.CancelFunc
	done   chan struct{}
}

// Begin sends agent/chat with a stream token, and returns at once.
func (e *Editor) Begin(params agentproto.ChatParams) *Turn {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	turn := &Turn{editor: e, cancel: cancel, done: make(chan struct{})}
	e.flush()
	e.update(func() {
		e.tokens++
		turn.token = fmt.Sprintf(`"stream-%d"`, e.tokens)
		e.streams[turn.token] = nil
	})
	params.StreamToken = json.RawMessage(turn.token)
	go func() {
		defer close(turn.done)
		defer cancel()
		turn.Err = e.conn.Call(ctx, agentproto.MethodChat, params, &turn.ChatResult)
	}()
	return turn
}

// Chat runs a turn that has to succeed.
func (e *Editor) Chat(params agentproto.ChatParams) *Turn {
	e.t.Helper()
	turn := e.Begin(params).Wait()
	e.check(turn.Err)
	return turn
}

// Ask starts a conversation with a turn that has to succeed.
func (e *Editor) Ask(message string) *Turn {
	e.t.Helper()
	return e.Chat(agentproto.ChatParams{Message: message})
}

// Then adds a turn, which has to succeed, to this one's conversation.
func (t *Turn) Then(message string) *Turn {
	t.editor.t.Helper()
	return t.editor.Chat(agentproto.ChatParams{Message: message, ConversationID: t.AwaitEvent(agentproto.EventStart).ConversationID})
}

// Wait waits for the response.
func (t *Turn) Wait() *Turn {
	<-t.done
	return t
}

// Cancel sends $/cancelRequest, and waits until the server has ended the turn.
func (t *Turn) Cancel() {
	t.editor.t.Helper()
	t.cancel()
	t.AwaitEvent(agentproto.EventDone)
	t.Wait()
}

// Failure returns the data of error -32803, which is zero for any other outcome.
func (t *Turn) Failure() (failure agentproto.Failure) {
	if failed, ok := errors.AsType[*jsonrpc2.Error](t.Wait().Err); ok {
		_ = json.Unmarshal(failed.Data, &failure)
	}
	return failure
}

// Events returns the stream so far, or only its events of the given types.
func (t *Turn) Events(types ...string) []agentproto.Event {
	t.editor.mu.Lock()
	defer t.editor.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(t.editor.streams[t.token]), func(e agentproto.Event) bool {
		return len(types) > 0 && !slices.Contains(types, e.Type)
	})
}

// AwaitEvent returns the first event of a type.
func (t *Turn) AwaitEvent(eventType string) agentproto.Event {
	t.editor.t.Helper()
	t.editor.Await("a "+eventType+" event", func() bool { return len(t.Events(eventType)) > 0 })
	return t.Events(eventType)[0]
}

// Results returns the turn's tool results so far.
func (t *Turn) Results() (results []agentproto.ToolResult) {
	for _, event := range t.Events(agentproto.EventToolResult) {
		results = append(results, *event.Result)
	}
	return results
}

// addEvent records the params of $/progress if their token is a turn's, and reports whether it is.
func (e *Editor) addEvent(params json.RawMessage) bool {
	var progress struct {
		Token json.RawMessage
		Value agentproto.Event
	}
	err := json.Unmarshal(params, &progress)
	events, isStream := e.streams[string(progress.Token)]
	if isStream && err == nil {
		e.streams[string(progress.Token)] = append(events, progress.Value)
	}
	return isStream
}
