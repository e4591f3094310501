package language

import (
	"context"
	"errors"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
)

// Borrowed asks the editor's other language servers, through the agent-ls plugin of that editor.
// Its zero value is an editor that lends none.
type Borrowed struct {
	// Offered is what the plugin announced that it can answer.
	Offered agentproto.ClientFlags
	// Call sends a request to the plugin, and decodes its answer into result.
	Call func(ctx context.Context, method string, params, result any) error
}

func (b Borrowed) Flags() agentproto.ClientFlags { return b.Offered }

func (b Borrowed) Diagnostics(ctx context.Context, uris []string) ([]agentproto.FileDiagnostics, error) {
	var result *agentproto.DiagnosticsResult
	if err := b.Call(ctx, agentproto.MethodDiagnostics, agentproto.DiagnosticsParams{URIs: uris}, &result); err != nil {
		return nil, err
	}
	if result == nil {
		return nil, errors.New("the editor answered null")
	}
	return result.Items, nil
}

func (b Borrowed) lookUp(ctx context.Context, method string, params map[string]any, result any) error {
	return b.Call(ctx, agentproto.MethodLookup, agentproto.LookupParams{Method: method, Params: params}, result)
}

func (b Borrowed) Lookup(ctx context.Context, kind, uri string, at text.Position) ([]Finding, error) {
	return requester(b.lookUp).Lookup(ctx, kind, uri, at)
}

func (b Borrowed) Symbols(ctx context.Context, uri, query string) ([]Finding, error) {
	return requester(b.lookUp).Symbols(ctx, uri, query)
}

func (b Borrowed) Rename(ctx context.Context, uri string, at text.Position, newName string) ([]FileEdit, error) {
	return requester(b.lookUp).Rename(ctx, uri, at, newName)
}
