package tools_test

import (
	"context"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

func patchOf(body string) args { return args{"input": "*** Begin Patch\n" + body + "*** End Patch"} }

const (
	addsNew   = "*** Add File: new/a\n+hello\n"
	updatesA  = "*** Update File: a\n-one\n+1\n"
	movesB    = "*** Update File: b\n*** Move to: new/b\n@@\n-two\n+2\n"
	deletesC  = "*** Delete File: c\n"
	everyKind = addsNew + updatesA + movesB + deletesC
)

func patchable() files { return files{"a": "one\n", "b": "two\n", "c": "three\n"} }

func wantUnpatched(t *testing.T, ed *lsptest.Editor) {
	t.Helper()
	for name, content := range patchable() {
		ed.WantDisk(name, content)
	}
	wantEqual(t, exists(ed, "new"), false)
}

func TestAPatchIsOneQuestionAndOneUndo(t *testing.T) {
	t.Parallel()
	ed := start(t, patchable())
	result := ed.Tool("apply_patch", patchOf(everyKind))
	wantData(t, result, args{"paths": []string{"new/a", "a", "b", "new/b", "c"}})
	for name, want := range (files{"new/a": "hello\n", "a": "1\n", "new/b": "2\n", "b": "(absent)", "c": "(absent)"}) {
		ed.WantDisk(name, want)
	}
	wantEqual(t, len(ed.Questions()), 1)
	wantEqual(t, lastQuestion(t, ed).Risk, agentproto.RiskHigh)
	wantEqual(t, lastQuestion(t, ed).Summary, "Write 'new/a'; Edit 'a'; Edit 'b'; Move 'b' to 'new/b'; Delete 'c'")
	lsptest.Must[any](ed, agentproto.MethodUndo, args{"turnId": result.TurnID})
	wantUnpatched(t, ed)
}

func TestAPatchGoesThroughEachEditorsBuffer(t *testing.T) {
	t.Parallel()
	for _, editor := range lsptest.Personalities {
		ed := startWith(t, lsptest.Config{Acts: editor, Files: patchable()})
		ed.Open("a")
		ed.Append("a", "typed 😀\n")
		wantOK(t, ed.Tool("apply_patch", patchOf(updatesA+" typed 😀\n+more\n")))
		ed.WantBuffer("a", "1\ntyped 😀\nmore\n")
	}
}

func TestAPatchThatFailsAnywhereChangesNothing(t *testing.T) {
	t.Parallel()
	ed := start(t, patchable())
	for want, last := range map[string]string{
		"1: three":          "*** Update File: c\n-threes\n",
		"File not found: d": "*** Delete File: d\n",
		"outside":           "*** Add File: ../d\n+x\n",
		"belongs to git":    "*** Add File: .git/config\n+x\n",
		"already exists":    "*** Update File: c\n*** Move to: a\n",
		"uses a twice":      "*** Delete File: ./a\n",
		"uses new twice":    "*** Add File: new\n+x\n",
	} {
		result := ed.Tool("apply_patch", patchOf(addsNew+updatesA+last))
		wantFailure(t, result, result.Code, want, "No part of the patch was applied")
	}
	wantFailure(t, ed.Tool("apply_patch", args{"input": "*** Begin Patch\n" + updatesA}), agentproto.CodeInvalidArguments, "*** End Patch")
	wantEqual(t, len(ed.Questions()), 0)
	wantUnpatched(t, ed)
}

func TestAPatchIsTakenBackWhereTheEditorRefusesItsLastPart(t *testing.T) {
	t.Parallel()
	ed := start(t, patchable())
	ed.WriteDisk("open", "x\n")
	ed.Open("open")
	ed.Handle("workspace/applyEdit", func(context.Context, json.RawMessage) (any, error) { return args{"applied": false}, nil })
	wantFailure(t, ed.Tool("apply_patch", patchOf(everyKind+"*** Update File: open\n-x\n+y\n")), agentproto.CodeConflict, "taken back")
	wantUnpatched(t, ed)
}

func TestEachFileToolsRulesBindItsPartOfAPatch(t *testing.T) {
	t.Parallel()
	for _, rule := range []string{"file_write:new/a", "file_edit:a", "file_move", "file_delete:c", "change:new/**", "apply_patch:c", "file_read:b"} {
		ed := startWith(t, lsptest.Config{Files: patchable(), Settings: args{"approval": args{"deny": []string{rule}}}})
		wantFailure(t, ed.Tool("apply_patch", patchOf(everyKind)), agentproto.CodeDenied, rule)
		wantUnpatched(t, ed)
	}
	ed := startWith(t, lsptest.Config{Files: patchable(), Settings: args{"approval": args{"allow": []string{"file_edit:a", "file_write"}, "deny": []string{"file_delete:a"}}}})
	wantOK(t, ed.Tool("apply_patch", patchOf(addsNew+updatesA)))
	wantEqual(t, len(ed.Questions()), 0)
	wantOK(t, ed.Tool("apply_patch", patchOf("*** Add File: d\n+x\n"+deletesC)))
	wantEqual(t, len(ed.Questions()), 1)
}

func TestAnAllowanceHoldsForBothEditTools(t *testing.T) {
	t.Parallel()
	ed := start(t, patchable())
	ed.Always(agentproto.AllowAlways)
	wantOK(t, ed.Tool("apply_patch", patchOf(updatesA)))
	wantOK(t, ed.Tool("file_edit", swap("a", "1", "one")))
	wantOK(t, ed.Tool("file_write", args{"path": "d", "content": ""}))
	wantOK(t, ed.Tool("apply_patch", patchOf(addsNew+updatesA)))
	wantEqual(t, len(ed.Questions()), 2)
}

func TestAPatchQuotesASecretOnlyOnceAllowed(t *testing.T) {
	t.Parallel()
	ed := start(t, files{"a": "one\n", ".env": "KEY=canary\n"})
	mismatched := patchOf(updatesA + "*** Update File: .env\n-KEY=canard\n")
	wantFailure(t, ed.Tool("apply_patch", mismatched), agentproto.CodeFailed, "canary")
	ed.Always(agentproto.Deny)
	wantNotIn(t, ed.Tool("apply_patch", mismatched), "canary")
	ed.WantDisk("a", "one\n")
}

func TestAPatchEditsANotebooksCells(t *testing.T) {
	t.Parallel()
	ed := startWithModel(t, lsptest.Config{Files: files{"a.ipynb": salesNotebook}})
	ed.modelCalls("apply_patch", patchOf("*** Update File: a.ipynb\n@@ # %% cell 2 [code]\n-total = 42\n+total = 43\n"))
	ed.WantDisk("a.ipynb", strings.Replace(salesNotebook, "total = 42", "total = 43", 1))
}

func TestEachModelIsOfferedOneEditTool(t *testing.T) {
	t.Parallel()
	ed := startWithModel(t, lsptest.Config{Settings: args{"models": args{
		"test/gpt-5-tuned": args{"edit_tool": "file_edit"}, "test/own": args{"edit_tool": "apply_patch"},
	}}})
	for model, want := range map[string]string{"scripted": "file_edit", "gpt-5.6": "apply_patch", "gpt-5-tuned": "file_edit", "own": "apply_patch"} {
		ed.model.Script(llmtest.Says("Hi."))
		ed.Chat(agentproto.ChatParams{Message: "hi", Model: "test/" + model})
		var offered []string
		for _, tool := range ed.lastRequest().Tools {
			if tool.Name == "file_edit" || tool.Name == "apply_patch" {
				offered = append(offered, tool.Name)
			}
		}
		wantEqual(t, model+" "+strings.Join(offered, " "), model+" "+want)
	}
}
