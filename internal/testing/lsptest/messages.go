package lsptest

import (
	"context"
	"slices"
	"strings"

	"go.lsp.dev/jsonrpc2"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/rpc"
)

// Handler answers a request of the server. It may block; ctx ends when the request is withdrawn.
type Handler func(ctx context.Context, params json.RawMessage) (any, error)

// Received is a message from the server, other than an event of a turn's stream.
type Received struct {
	Method string
	Params json.RawMessage
}

// Handle replaces how the editor answers a method.
func (e *Editor) Handle(method string, handler Handler) {
	e.update(func() { e.handlers[method] = handler })
}

// Decide answers each agent/approve, which is otherwise denied.
func (e *Editor) Decide(decide func(agentproto.Question) agentproto.Answer) {
	e.Handle(agentproto.MethodApprove, func(_ context.Context, params json.RawMessage) (any, error) {
		question, err := rpc.Decode[agentproto.Question](params)
		return decide(question), err
	})
}

// Always answers every agent/approve alike.
func (e *Editor) Always(decision agentproto.Decision) {
	e.Decide(func(agentproto.Question) agentproto.Answer { return agentproto.Answer{Decision: decision} })
}

// All returns the params of the messages of one method so far.
func All[P any](e *Editor, method string) (all []P) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, r := range e.received {
		if params, err := rpc.Decode[P](r.Params); r.Method == method && err == nil {
			all = append(all, params)
		}
	}
	return all
}

// Forget drops the messages so far, for a long run.
func (e *Editor) Forget() { e.update(func() { e.received = nil }) }

// Questions returns each agent/approve so far.
func (e *Editor) Questions() []agentproto.Question {
	return All[agentproto.Question](e, agentproto.MethodApprove)
}

// AwaitMessage waits for a window/showMessage that holds a text, and returns it.
func (e *Editor) AwaitMessage(part string) (message string) {
	e.t.Helper()
	e.Await("a message with "+part, func() bool {
		return slices.ContainsFunc(All[struct{ Message string }](e, "window/showMessage"), func(m struct{ Message string }) bool {
			message = m.Message
			return strings.Contains(message, part)
		})
	})
	return message
}

// Diagnostics returns the diagnostics last published for a file.
func (e *Editor) Diagnostics(name string) (latest []agentproto.Diagnostic) {
	for _, published := range All[agentproto.FileDiagnostics](e, "textDocument/publishDiagnostics") {
		if published.URI == e.URI(name) {
			latest = published.Diagnostics
		}
	}
	return latest
}

// AwaitDiagnostic waits until a file has a diagnostic, and returns the first.
func (e *Editor) AwaitDiagnostic(name string) agentproto.Diagnostic {
	e.t.Helper()
	var published []agentproto.Diagnostic
	e.Await("a diagnostic in "+name, func() bool { published = e.Diagnostics(name); return len(published) > 0 })
	return published[0]
}

func (e *Editor) handle(ctx context.Context, msg rpc.Message) (any, error) {
	method, params := strings.Clone(msg.Method), slices.Clone(msg.Params)
	var handler Handler
	e.update(func() {
		handler = e.handlers[method]
		isEvent := method == "$/progress" && e.addEvent(params)
		if !isEvent {
			e.received = append(e.received, Received{method, params})
		}
	})
	if !msg.IsCall {
		return nil, nil
	}
	if handler != nil {
		return rpc.Later(func() (any, error) { return handler(ctx, params) }), nil
	}
	return e.answer(ctx, method, params)
}

func (e *Editor) answer(ctx context.Context, method string, params json.RawMessage) (any, error) {
	switch acts := e.config.Acts; method {
	case "workspace/applyEdit":
		return e.ApplyEdit(params)
	case "window/workDoneProgress/create", "workspace/codeLens/refresh":
		return nil, nil
	case "window/showDocument":
		shown, err := rpc.Decode[struct{ URI string }](params)
		e.update(func() { e.open(shown.URI) })
		return Args{"success": true}, err
	case "window/showMessageRequest":
		if acts.IgnoresPrompts {
			return rpc.Later(func() (any, error) { <-ctx.Done(); return nil, ctx.Err() }), nil
		} else if !acts.NoPrompts {
			return nil, nil
		}
	case agentproto.MethodApprove:
		return agentproto.Answer{Decision: agentproto.Deny}, nil
	case agentproto.MethodSave:
		wanted, err := rpc.Decode[agentproto.SaveParams](params)
		e.update(func() {
			wanted.URIs = slices.DeleteFunc(wanted.URIs, func(uri string) bool { return e.save(uri) != nil })
		})
		return agentproto.SaveResult{Saved: wanted.URIs}, err
	}
	return nil, jsonrpc2.ErrMethodNotFound
}
