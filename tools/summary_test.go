package tools_test

import (
	"regexp"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

// forTheModel matches what gives away a sentence that is not meant for the user: it addresses the model, names a
// tool or an argument to use, or goes on with advice.
var forTheModel = regexp.MustCompile(`(?i)\b(you|your|the user|file_\w+|old_text|new_text|recursive=)\b|[.;] \w`)

func TestEveryFailedCallHasALineForTheUser(t *testing.T) {
	t.Parallel()
	write := func(path string) args { return args{"path": path, "content": "x\n"} }
	step := llmtest.Calls("file_write", write("unread.txt")).
		Calls("file_write", write("long.txt")).
		Calls("file_write", write("stale.txt")).
		Calls("file_read", args{"path": "fresh.txt"}).Calls("file_write", write("fresh.txt")).
		Calls("file_edit", swap("code.go", "absent", "x")).
		Calls("file_edit", swap("code.go", "one()", "one()")).
		Calls("file_edit", swap("code.go", "one()\n\ttwo()\n\tthree()\n\tfour()", "// ... existing code ...")).
		Calls("file_read", args{"path": "missing.txt"}).
		Calls("file_read", args{"path": "../outside.txt"}).
		Calls("file_read", args{"path": "dir"}).
		Calls("file_read", `{"path": `).
		Calls("file_move", args{"from": "code.go", "to": "unread.txt"}).
		Calls("file_search", args{"pattern": "(?=x)"}).
		Calls("file_find", args{"glob": "[a"}).
		Calls("file_write", write(".git/config")).
		Calls("directory_delete", args{"path": "dir"}).
		Calls("no_such_tool", nil)
	model := llmtest.Start(t,
		llmtest.Calls("file_read", args{"path": "long.txt", "limit": 1}).Calls("file_read", args{"path": "stale.txt"}), llmtest.Says("."),
		step, llmtest.Says("."))
	ed := lsptest.Start(t, lsptest.Config{Model: model, Flags: agentproto.ClientFlags{Approve: true}, Files: files{
		"unread.txt": "a\n", "long.txt": "a\nb\n", "stale.txt": "a\n", "fresh.txt": "a\n", "dir/a.txt": "a\n",
		"code.go": "func f() {\n\tone()\n\ttwo()\n\tthree()\n\tfour()\n}\n",
	}})
	ed.Always(agentproto.Allow)
	turn := ed.Ask("read")
	ed.WriteDisk("stale.txt", "b\n")

	failures := 0
	for _, result := range turn.Then("fail").Results() {
		if result.OK {
			continue
		}
		failures++
		t.Log(result.Summary)
		if result.Summary == "" || strings.Contains(result.Summary, "\n") || forTheModel.MatchString(result.Summary) {
			t.Errorf("the user is told %q", result.Summary)
		}
	}
	wantEqual(t, failures, 17)
}

func TestAnEditSaysWhereOnlyOpenFilesWereChecked(t *testing.T) {
	t.Parallel()
	ed := startWith(t, lsptest.Config{Flags: withLanguage, Files: files{"a.ts": "export const a = 1\n"}})
	lint(ed, "a.ts")
	wantIn(t, wantOK(t, ed.Tool("file_edit", swap("a.ts", "const a", "const b"))).Content, "Only open files were checked")
}

func TestASmallModelsSlipsAreAnsweredWithTheFix(t *testing.T) {
	ed := start(t, files{"a.txt": "a\n"})
	wantFailure(t, ed.Tool("file_read", args{"path": "a.txt", "recursive": false}), agentproto.CodeInvalidArguments,
		"recursive is not an argument, so leave it out", "the known ones are path")
	wantFailure(t, ed.Tool("file_read", args{"path": "../a.txt"}), agentproto.CodeOutsideWorkspace, `whose top folder is "."`)
}
