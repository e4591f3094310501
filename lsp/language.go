package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/text"
	"agent-ls/tools"
)

// language borrows the editor's other language servers, through its plugin.
type language struct{ *client }

func (l language) Flags() agentproto.ClientFlags { return l.flags }

func (l language) Diagnostics(ctx context.Context, uris []string) ([]agentproto.FileDiagnostics, error) {
	var result *agentproto.DiagnosticsResult
	if err := l.conn.Call(ctx, agentproto.MethodDiagnostics, agentproto.DiagnosticsParams{URIs: uris}, &result); err != nil {
		return nil, err
	} else if result == nil {
		return nil, errors.New("the editor answered null")
	}
	return result.Items, nil
}

func (l language) lookUp(ctx context.Context, method string, params map[string]any, result any) error {
	return l.conn.Call(ctx, agentproto.MethodLookup, agentproto.LookupParams{Method: method, Params: params}, result)
}

func atPosition(uri string, at text.Position) map[string]any {
	return map[string]any{"textDocument": map[string]string{"uri": uri}, "position": at}
}

// place is a Location or a LocationLink.
type place struct {
	URI, TargetURI              string
	Range, TargetSelectionRange text.Range
}

func (p place) finding() tools.Finding {
	if p.TargetURI != "" {
		return tools.Finding{URI: p.TargetURI, Line: p.TargetSelectionRange.Start.Line}
	}
	return tools.Finding{URI: p.URI, Line: p.Range.Start.Line}
}

func (l language) Lookup(ctx context.Context, kind, uri string, at text.Position) (findings []tools.Finding, err error) {
	params := atPosition(uri, at)
	if kind == "hover" {
		var hover struct{ Contents agentproto.Markup }
		if err = l.lookUp(ctx, protocol.MethodTextDocumentHover, params, &hover); strings.TrimSpace(string(hover.Contents)) != "" {
			findings = []tools.Finding{{Text: string(hover.Contents)}}
		}
		return findings, err
	}
	if kind == "references" {
		params["context"] = map[string]bool{"includeDeclaration": true}
	}
	var raw json.RawMessage
	if err := l.lookUp(ctx, "textDocument/"+kind, params, &raw); err != nil || len(raw) == 0 {
		return nil, err
	}
	if raw[0] == '{' {
		raw = slices.Concat([]byte("["), raw, []byte("]"))
	}
	var places []place
	err = json.Unmarshal(raw, &places)
	for _, p := range places {
		if finding := p.finding(); finding.URI != "" {
			findings = append(findings, finding)
		}
	}
	return findings, err
}

// symbol is a DocumentSymbol, a SymbolInformation or a WorkspaceSymbol.
type symbol struct {
	Name, Detail   string
	Kind           int
	Location       place
	SelectionRange text.Range
	Children       []symbol
}

const symbolKinds = "symbol file module namespace package class method property field constructor enum interface function " +
	"variable constant string number boolean array object key null member struct event operator parameter"

func (l language) Symbols(ctx context.Context, uri, query string) ([]tools.Finding, error) {
	method, params := protocol.MethodWorkspaceSymbol, map[string]any{"query": query}
	if uri != "" {
		method, params = protocol.MethodTextDocumentDocumentSymbol, map[string]any{"textDocument": map[string]string{"uri": uri}}
	}
	var symbols []symbol
	err := l.lookUp(ctx, method, params, &symbols)
	return flatten(symbols, uri, "", strings.Fields(symbolKinds)), err
}

func flatten(symbols []symbol, uri, container string, kinds []string) (findings []tools.Finding) {
	for _, s := range symbols {
		if s.Kind < 0 || s.Kind >= len(kinds) {
			s.Kind = 0
		}
		findings = append(findings, tools.Finding{
			URI: cmp.Or(s.Location.URI, uri), Line: max(s.Location.Range.Start.Line, s.SelectionRange.Start.Line),
			Text: strings.TrimSpace(kinds[s.Kind] + " " + container + s.Name + " " + s.Detail),
		})
		findings = append(findings, flatten(s.Children, uri, container+s.Name+".", kinds)...)
	}
	return findings
}

func (l language) Rename(ctx context.Context, uri string, at text.Position, newName string) (files []tools.FileEdit, err error) {
	params := atPosition(uri, at)
	params["newName"] = newName
	var edit struct {
		Changes         map[string][]tools.TextEdit
		DocumentChanges []struct {
			Kind, OldURI, NewURI string
			TextDocument         textDocument
			Edits                []tools.TextEdit
		}
	}
	if err := l.lookUp(ctx, protocol.MethodTextDocumentRename, params, &edit); err != nil {
		return nil, err
	}
	for _, change := range edit.DocumentChanges {
		if change.Kind != "" && change.Kind != "rename" {
			return nil, fmt.Errorf("the rename would %s a file, which code_rename does not do", change.Kind)
		}
		files = append(files, tools.FileEdit{URI: cmp.Or(change.OldURI, change.TextDocument.URI), NewURI: change.NewURI, Edits: change.Edits})
	}
	if len(files) == 0 {
		for _, changed := range slices.Sorted(maps.Keys(edit.Changes)) {
			files = append(files, tools.FileEdit{URI: changed, Edits: edit.Changes[changed]})
		}
	}
	return files, nil
}
