package tools_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/text"
)

func answers(ed *lsptest.Editor, method string, result any) {
	ed.Handle(method, func(context.Context, json.RawMessage) (any, error) { return result, nil })
}

func span(line, from, to int) text.Range {
	return text.Range{Start: text.Position{Line: line, Character: from}, End: text.Position{Line: line, Character: to}}
}

// lint acts as a language server that reports each line of a file that starts with "bad" or "odd".
func lint(ed *lsptest.Editor, name string) {
	ed.Handle(agentproto.MethodDiagnostics, func(context.Context, json.RawMessage) (any, error) {
		found := []args{}
		for i, line := range strings.Split(ed.Disk(name), "\n") {
			if severity := map[string]int{"bad": 1, "odd": 2}[line[:min(3, len(line))]]; severity > 0 {
				found = append(found, args{"range": span(i, 0, 1), "severity": severity, "message": line})
			}
		}
		return args{"items": []args{{"uri": ed.URI(name), "diagnostics": found}}}, nil
	})
}

func TestOnlyNewErrorsComeBackWithAnEdit(t *testing.T) {
	t.Parallel()
	ed := startWith(t, lsptest.Config{Flags: withLanguage, Files: files{"a.go": "fine\nbad old\n"}})
	lint(ed, "a.go")
	broke := wantOK(t, ed.Tool("file_edit", swap("a.go", "fine", "odd one\nbad new")))
	wantIn(t, broke.Content, "introduced", "a.go:2: error: bad new")
	wantNotIn(t, broke.Content, "bad old", "odd one")
	wantEqual(t, ed.Tool("code_diagnostics", nil).Content, "a.go:2: error: bad new\na.go:3: error: bad old\na.go:1: warning: odd one")
	wantEqual(t, wantOK(t, ed.Tool("file_edit", swap("a.go", "bad new", "fine"))).Content, "")
}

func TestNoAnswerIsNeverNoErrors(t *testing.T) {
	t.Parallel()
	ed := startWith(t, lsptest.Config{Flags: withLanguage, Files: files{"a.go": "a", ".env": ""}})
	answers(ed, agentproto.MethodDiagnostics, args{"items": []args{{"uri": ed.URI("a.go"), "pending": true}}})
	wantIn(t, ed.Tool("code_diagnostics", args{"path": "a.go"}).Message, "No answer yet")
	wantIn(t, wantOK(t, ed.Tool("file_edit", swap("a.go", "a", "b"))).Content, "No answer yet")

	answers(ed, agentproto.MethodDiagnostics, nil)
	wantFailure(t, ed.Tool("code_diagnostics", nil), agentproto.CodeFailed, "No answer")
	wantIn(t, wantOK(t, ed.Tool("file_edit", swap("a.go", "b", "c"))).Content, "unchecked")

	quoting := []args{{"message": "canary"}}
	answers(ed, agentproto.MethodDiagnostics, args{"items": []args{{"uri": ed.URI(".env"), "diagnostics": quoting}, {"uri": ed.URI("../b.go"), "diagnostics": quoting}}})
	wantEqual(t, ed.Tool("code_diagnostics", nil).Message, "No diagnostics")
}

func TestSilentEditorDelaysAnEditOnlySoLong(t *testing.T) {
	t.Parallel()
	ed := startWith(t, lsptest.Config{Flags: withLanguage, Files: files{"a.go": "a"}})
	ed.Handle(agentproto.MethodDiagnostics, func(ctx context.Context, _ json.RawMessage) (any, error) {
		if ed.Disk("a.go") == "b" {
			<-ctx.Done()
		}
		return args{"items": []args{}}, ctx.Err()
	})
	wantIn(t, wantOK(t, ed.Tool("file_edit", swap("a.go", "a", "b"))).Content, "No answer yet")
}

func TestLookupFindsTheColumn(t *testing.T) {
	t.Parallel()
	for unit, column := range map[text.Unit]int{text.UTF8: 16, text.UTF16: 13, text.UTF32: 12} {
		ed := startWith(t, lsptest.Config{Flags: withLanguage, Acts: lsptest.Personality{Unit: unit}, Files: files{"a.go": "x\né😀 sumAll a.sum\n"}})
		answers(ed, agentproto.MethodLookup, nil)
		wantEqual(t, ed.Tool("code_lookup", args{"kind": "definition", "path": "a.go", "line": 2, "symbol": "sum"}).Message, "No results")
		wantEqual(t, asJSON(lsptest.All[args](ed, agentproto.MethodLookup)[0]), asJSON(args{"method": "textDocument/definition", "params": args{
			"textDocument": args{"uri": ed.URI("a.go")}, "position": args{"line": 1, "character": column},
		}}))
		wantFailure(t, ed.Tool("code_lookup", args{"kind": "hover", "path": "a.go", "line": 1, "symbol": "sum"}), agentproto.CodeNotFound, "line 1")
		wantEqual(t, len(ed.Tool("code_lookup", args{"kind": "hover"}).Errors), 3)
	}
}

func TestLookupReadsEveryStandardAnswer(t *testing.T) {
	t.Parallel()
	ed := startWith(t, lsptest.Config{Flags: withLanguage, Files: files{"a.go": "sum\n\tfunc sum()\n", ".env": "canary", "../b.go": "canary"}})
	at := args{"uri": ed.URI("a.go"), "range": span(1, 6, 9)}
	for _, c := range []struct {
		kind   string
		answer any
		want   string
	}{
		{"definition", at, "a.go:2:func sum()"},
		{"definition", []args{{"targetUri": ed.URI("a.go"), "targetSelectionRange": span(1, 6, 9)}}, "a.go:2:func sum()"},
		{"definition", args{"uri": ed.URI("../b.go")}, "b.go:1:(outside the workspace"},
		{"references", []args{at, {"uri": ed.URI(".env")}, {"uri": ed.URI("a.go"), "range": span(99, 0, 0)}}, "a.go:2:func sum()\n.env:1:(secret)\na.go:100:"},
		{"hover", args{"contents": args{"kind": "markdown", "value": "adds"}}, "adds"},
		{"hover", args{"contents": []any{"adds", args{"language": "go", "value": "func"}}}, "adds\nfunc"},
		{"symbols", []args{{"name": "T", "kind": 23, "children": []args{{"name": "sum", "kind": 6, "selectionRange": span(1, 0, 1)}}}}, "a.go:1:struct T\na.go:2:method T.sum"},
		{"symbols", []args{{"name": "sum", "kind": 99, "location": at}}, "a.go:2:symbol sum"},
	} {
		answers(ed, agentproto.MethodLookup, c.answer)
		result := wantOK(t, ed.Tool("code_lookup", args{"kind": c.kind, "path": "a.go", "line": 1, "symbol": "sum"}))
		wantIn(t, result.Content, c.want)
		wantNotIn(t, asJSON(result), "canary")
	}
	ed.Handle(agentproto.MethodLookup, func(context.Context, json.RawMessage) (any, error) { return nil, errors.New("no server is attached") })
	wantFailure(t, ed.Tool("code_lookup", args{"kind": "symbols", "symbol": "sum"}), agentproto.CodeFailed, "no server is attached")
}

func TestRenamePassesTheSandboxTheGateAndTheJournal(t *testing.T) {
	t.Parallel()
	ed := startWith(t, lsptest.Config{Flags: agentproto.ClientFlags{Lookup: true}, Files: files{"a.go": "😀 sum\n", "sum.go": "x\r\nsum\r\n", "../b.go": "x\nsum", ".git/c": "x\nsum"}})
	ed.Open("a.go")
	rename := args{"path": "a.go", "line": 1, "symbol": "sum", "new_name": "add"}
	first, second := []args{{"range": span(0, 3, 6), "newText": "add"}}, []args{{"range": span(1, 0, 3), "newText": "add"}}
	for other, code := range map[string]string{"../b.go": agentproto.CodeOutsideWorkspace, ".git/c": agentproto.CodeAccessDenied} {
		answers(ed, agentproto.MethodLookup, args{"changes": args{ed.URI("a.go"): first, ed.URI(other): second}})
		wantFailure(t, ed.Tool("code_rename", rename), code)
	}
	answers(ed, agentproto.MethodLookup, nil)
	wantFailure(t, ed.Tool("code_rename", rename), agentproto.CodeFailed, "nothing to rename")

	answers(ed, agentproto.MethodLookup, args{"documentChanges": []args{
		{"textDocument": args{"uri": ed.URI("a.go"), "version": nil}, "edits": first},
		{"kind": "rename", "oldUri": ed.URI("sum.go"), "newUri": ed.URI("add.go")},
		{"textDocument": args{"uri": ed.URI("add.go")}, "edits": second},
	}})
	wantOK(t, ed.Tool("code_rename", rename))
	wantEqual(t, len(ed.Questions()) == 1 && len(lastQuestion(t, ed).Changes) == 3, true)
	ed.WantBuffer("a.go", "😀 add\n")
	ed.WantDisk("add.go", "x\r\nadd\r\n")

	lsptest.Must[any](ed, agentproto.MethodUndo, nil)
	ed.WantBuffer("a.go", "😀 sum\n")
	ed.WantDisk("sum.go", "x\r\nsum\r\n")
}
