package lsp_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

const sumSource = "package p\n\nfunc sum(a, b int) int {\n\treturn a + b\n}\n\nvar limit = 1\n"

func git(t *testing.T, ed *lsptest.Editor, args ...string) {
	t.Helper()
	command := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
	command.Dir = ed.Root
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, output)
	}
}

func startRepository(t *testing.T, steps ...llmtest.Step) (*lsptest.Editor, *llmtest.Server) {
	t.Parallel()
	model := llmtest.Start(t, steps...)
	ed := lsptest.Start(t, lsptest.Config{Model: model, Files: files{"sum.go": sumSource, "old.txt": "old\n", ".env": "KEY=1\n"}})
	git(t, ed, "init", "-q", "-b", "main")
	git(t, ed, "add", "-A")
	git(t, ed, "commit", "-qm", "first")
	return ed, model
}

// awaitFindings waits until the diagnostics of sum.go are on these lines, counted from 0.
func awaitFindings(ed *lsptest.Editor, want ...int) {
	ed.Await(fmt.Sprint("findings on the lines ", want), func() bool {
		var lines []int
		for _, d := range ed.Diagnostics("sum.go") {
			lines = append(lines, d.Range.Start.Line)
		}
		return fmt.Sprint(lines) == fmt.Sprint(want)
	})
}

func TestFindingsAreDiagnosticsToFixOrDismiss(t *testing.T) {
	ed, model := startRepository(t,
		calls("file_write", args{"path": "new.txt", "content": "x"}),
		says("Not ready.\n\n- sum.go:4: error: It subtracts.\n- sum.go:7: note: Unused.\n- sum.go:1: note: A poor name.\n- gone.go:1: error: No such file."),
		calls("file_edit", swap("sum.go", "a - b", "b + a")), says("Fixed."))
	ed.Open("sum.go")
	ed.Replace("sum.go", "a + b", "a - b")
	ed.WriteDisk(".env", "KEY=hidden\n")
	ed.WriteDisk("fresh.txt", "untracked\n")

	turn := ed.Chat(agentproto.ChatParams{Message: "/review for speed", Mode: agentproto.ModeAuto})
	asked := model.Requests()[0].Last().Text
	wantIn(t, asked, "Review the uncommitted changes", "-\treturn a + b\n+\treturn a - b\n", "+untracked", "[.env: private, not shown.]", "for speed")
	wantNotIn(t, asked, "hidden")
	wantIn(t, turn.Results()[0].Summary, "a review only looks")
	awaitFindings(ed, 3, 6, 0)
	wantIn(t, ed.Diagnostics("sum.go")[0].Message, "It subtracts.")

	ed.Replace("sum.go", "package p\n\n", "package p\n\n// One.\n\n")
	awaitFindings(ed, 5, 8, 0)
	ed.Pick("sum.go", lsptest.Lines(5, 5), `Fix "It subtracts."`)
	awaitFindings(ed, 8, 0)
	wantIn(t, ed.Buffer("sum.go"), "b + a")
	ed.Pick("sum.go", lsptest.Lines(0, 0), `Dismiss "A poor name."`)
	awaitFindings(ed, 8)
	ed.Replace("sum.go", "var limit = 1\n", "")
	awaitFindings(ed)
}

func TestReviewOfABranch(t *testing.T) {
	ed, model := startRepository(t, says("- sum.go:4: warning: Odd."), says("Nothing found."), says("Nothing found."))
	wantIn(t, ed.Ask("/review").Text, "nothing to review")
	git(t, ed, "checkout", "-qb", "topic")
	changed := strings.Replace(sumSource, "+", "*", 1)
	ed.WriteDisk("sum.go", strings.ReplaceAll(changed, "\n", "\r\n"))
	git(t, ed, "rm", "-q", "old.txt")
	git(t, ed, "commit", "-qam", "second")

	ed.Ask("/review")
	wantIn(t, model.Requests()[0].Last().Text, "changes since main", "+\treturn a * b", "[old.txt: deleted.]")
	wantNotIn(t, model.Requests()[0].Last().Text, "+package p")
	awaitFindings(ed, 3)
	// Emacs holds every file with LF.
	ed.OpenText("sum.go", "// New.\n"+changed)
	awaitFindings(ed, 4)
	ed.Ask("/review HEAD~1 only names")
	wantIn(t, model.Requests()[1].Last().Text, "changes since HEAD~1", "+\treturn a * b", "\n\nonly names")
	awaitFindings(ed)
	ed.Ask("/review mian")
	wantIn(t, model.Requests()[2].Last().Text, `uncommitted changes (no commit is named "mian")`)
}

func TestFindingsAsModelsWriteThem(t *testing.T) {
	ed, model := startRepository(t)
	ed.WriteDisk("a b.txt", "new\n")
	for answer, want := range map[string]string{
		"1. `sum.go:4`: **Error**: Bad.":                "3 error Bad.",
		"* **sum.go:4-5** — note — Bad.":                "3 note Bad.",
		"- [sum.go:4](sum.go#L4): [error] Bad.":         "3 error Bad.",
		"- **Warning:** `b/sum.go:4:2` - Bad.":          "3 warning Bad.",
		"sum.go:4: error: Bad at x.go:9.\n  More.\nEnd": "3 error Bad at x.go:9. More.",
		"### ./sum.go:4\n\nBad.":                        "3 warning Bad.",
		"- sum.go:4: error handling is missing":         "3 warning error handling is missing",
		"```\n- a b.txt:1: note: Bad.\n```":             "0 note Bad.",
		"sum.go:4 looks right to me.":                   "",
		"- ../outside.go:4: error: Bad.":                "",
	} {
		model.Script(says(answer))
		got := ""
		for _, f := range ed.Ask("/review").Findings {
			got += fmt.Sprint(f.Line, " ", f.Severity, " ", f.Message)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", answer, got, want)
		}
	}
}

func TestAChatFileCompletesAndRunsTheUsersCommands(t *testing.T) {
	ed, model := startChat(t, lsptest.Personality{}, "", says("Greeted."))
	ed.WriteDisk(".agents/commands/greet.md", "Say hello to $1.")
	ed.Append(chat, "/gr")
	completion := lsptest.Must[any](ed, "textDocument/completion", args{"textDocument": args{"uri": ed.URI(chat)}, "position": args{"line": 0, "character": 3}})
	wantIn(t, completion, "/greet", "/review", "/plan")
	ed.Append(chat, "eet Ann\n")
	exchange(ed, "Greeted.")
	wantIn(t, model.Requests()[0].Last().Text, "Say hello to Ann.")
}
