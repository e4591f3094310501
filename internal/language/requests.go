package language

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/text"
)

// requester sends a standard LSP request, to the editor's servers or to one of our own. Its methods word the
// requests, and read every form of answer that LSP allows.
type requester func(ctx context.Context, method string, params map[string]any, result any) error

func atPosition(uri string, at text.Position) map[string]any {
	return map[string]any{"textDocument": map[string]string{"uri": uri}, "position": at}
}

// place is a Location or a LocationLink.
type place struct {
	URI, TargetURI              string
	Range, TargetSelectionRange text.Range
}

func (p place) finding() Finding {
	if p.TargetURI != "" {
		return Finding{URI: p.TargetURI, Line: p.TargetSelectionRange.Start.Line}
	}
	return Finding{URI: p.URI, Line: p.Range.Start.Line}
}

func (send requester) Lookup(ctx context.Context, kind, uri string, at text.Position) (findings []Finding, err error) {
	params := atPosition(uri, at)
	if kind == "hover" {
		var hover struct{ Contents agentproto.Markup }
		err = send(ctx, "textDocument/hover", params, &hover)
		if strings.TrimSpace(string(hover.Contents)) != "" {
			findings = []Finding{{Text: string(hover.Contents)}}
		}
		return findings, err
	}
	if kind == "references" {
		params["context"] = map[string]bool{"includeDeclaration": true}
	}
	var raw json.RawMessage
	if err := send(ctx, "textDocument/"+kind, params, &raw); err != nil || len(raw) == 0 {
		return nil, err
	}
	// A definition may come as one location or as a list.
	places := make([]place, 1)
	if raw.Kind() == '{' {
		err = json.Unmarshal(raw, &places[0])
	} else {
		err = json.Unmarshal(raw, &places)
	}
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

// symbolKinds names LSP's SymbolKind values, in order from 0.
const symbolKinds = "symbol file module namespace package class method property field constructor enum interface function " +
	"variable constant string number boolean array object key null member struct event operator parameter"

func (send requester) Symbols(ctx context.Context, uri, query string) ([]Finding, error) {
	method, params := "workspace/symbol", map[string]any{"query": query}
	if uri != "" {
		method, params = "textDocument/documentSymbol", map[string]any{"textDocument": map[string]string{"uri": uri}}
	}
	var symbols []symbol
	err := send(ctx, method, params, &symbols)
	return flatten(symbols, uri, "", strings.Fields(symbolKinds)), err
}

// flatten lists nested symbols one by one, each with the names of those around it.
func flatten(symbols []symbol, uri, container string, kinds []string) (findings []Finding) {
	for _, s := range symbols {
		if s.Kind < 0 || s.Kind >= len(kinds) {
			s.Kind = 0
		}
		findings = append(findings, Finding{
			URI: cmp.Or(s.Location.URI, uri), Line: max(s.Location.Range.Start.Line, s.SelectionRange.Start.Line),
			Text: strings.TrimSpace(kinds[s.Kind] + " " + container + s.Name + " " + s.Detail),
		})
		findings = append(findings, flatten(s.Children, uri, container+s.Name+".", kinds)...)
	}
	return findings
}

func (send requester) Rename(ctx context.Context, uri string, at text.Position, newName string) (files []FileEdit, err error) {
	params := atPosition(uri, at)
	params["newName"] = newName
	var edit struct {
		Changes         map[string][]TextEdit
		DocumentChanges []struct {
			Kind, OldURI, NewURI string
			TextDocument         struct{ URI string }
			Edits                []TextEdit
		}
	}
	if err := send(ctx, "textDocument/rename", params, &edit); err != nil {
		return nil, err
	}
	for _, change := range edit.DocumentChanges {
		if change.Kind != "" && change.Kind != "rename" {
			return nil, fmt.Errorf("the rename would %s a file, which code_rename does not do", change.Kind)
		}
		files = append(files, FileEdit{URI: cmp.Or(change.OldURI, change.TextDocument.URI), NewURI: change.NewURI, Edits: change.Edits})
	}
	if len(files) == 0 {
		for _, changed := range slices.Sorted(maps.Keys(edit.Changes)) {
			files = append(files, FileEdit{URI: changed, Edits: edit.Changes[changed]})
		}
	}
	return files, nil
}
