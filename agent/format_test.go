//go:build unix

package agent_test

import (
	"os"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
	"agent-ls/internal/text"
)

const tidyGo = "package a\n\nvar x = 1\n"

var untidyEdit = calls("file_edit", swap("pkg/a.go", "var x = 1", "var x  =  2"))

func formatted(t *testing.T, content string, formatter []string, steps ...llmtest.Step) (*lsptest.Editor, *llmtest.Server) {
	t.Helper()
	settings := args{"mode": "autoEdit", "format": args{"*.go": formatter, "gen/*.go": []string{}}}
	return scripted(t, lsptest.Config{Files: files{"pkg/a.go": content}, Settings: settings}, steps...)
}

func gofmt(t *testing.T) []string { return []string{testenv.Program(t, "gofmt"), "-w"} }

func TestFormattingIsPartOfTheSameChangeToABuffer(t *testing.T) {
	t.Parallel()
	ed, model := formatted(t, tidyGo, gofmt(t), untidyEdit)
	ed.Open("pkg/a.go")
	ed.Append("pkg/a.go", "var mine = 3\n")

	turn := ed.Ask("go")

	ed.WantBuffer("pkg/a.go", "package a\n\nvar x = 2\nvar mine = 3\n")
	ed.WantDisk("pkg/a.go", tidyGo)
	wantSame(t, len(lsptest.All[args](ed, "workspace/applyEdit")), 1)
	wantSame(t, len(turn.Changes), 1)
	wantIn(t, newestRequest(model).Results()[0].Text, "gofmt then reformatted pkg/a.go", "-var x  =  2\n+var x = 2")
	entries, _ := os.ReadDir(ed.Path("pkg"))
	wantSame(t, len(entries), 1)
	lsptest.Must[agentproto.UndoResult](ed, agentproto.MethodUndo, nil)
	ed.WantBuffer("pkg/a.go", tidyGo+"var mine = 3\n")
}

func TestAFormattedFileKeepsItsBOMAndLineEnds(t *testing.T) {
	t.Parallel()
	ed, _ := formatted(t, "\uFEFFpackage a\r\n\r\nvar x = 1\r\n", gofmt(t), untidyEdit)
	ed.Ask("go")
	ed.WantDisk("pkg/a.go", "\uFEFFpackage a\r\n\r\nvar x = 2\r\n")
}

func TestANewFileIsFormattedAndCanBeWrittenAgainUnread(t *testing.T) {
	t.Parallel()
	const name = "new/it's $(here)/b.go"
	ed, _ := formatted(t, tidyGo, gofmt(t), calls("file_write", writing(name, "package  b\n")), calls("file_write", writing(name, "package  c\n")),
		calls("file_write", writing("gen/d.go", "package  d\n")))
	wantSame(t, outcomes(ed.Ask("go")), "ok ok ok")
	ed.WantDisk(name, "package c\n")
	ed.WantDisk("gen/d.go", "package  d\n")
}

func TestAFormatterWithThePlaceholderIsAFilterThatKnowsTheRealPath(t *testing.T) {
	t.Parallel()
	ed, _ := formatted(t, tidyGo, []string{"sh", "-c", `tr -s ' ' && echo "// ${0#--name="$PWD"/}"`, "--name={path}"}, untidyEdit)
	ed.Ask("go")
	ed.WantDisk("pkg/a.go", "package a\n\nvar x = 2\n// pkg/a.go\n")
	entries, _ := os.ReadDir(ed.Path("pkg"))
	wantSame(t, len(entries), 1)
}

func TestAFormatterThatFailsCostsOnlyTheFormatting(t *testing.T) {
	t.Parallel()
	for problem, script := range map[string]string{
		"exit code 1: pkg/a.go: bad": `echo "$0: bad" >&2; echo half > "$0"; exit 1`,
		"could not be started":       "no-such-formatter",
		"no usable text":             `: > "$0"`,
		"usable text":                `ln -sf "$PWD/pkg/a.go" "$0"`,
	} {
		ed, model := formatted(t, tidyGo, []string{"sh", "-c", script}, untidyEdit)
		wantIn(t, noticeTexts(ed.Ask("go")), "pkg/a.go is not formatted", problem)
		wantIn(t, newestRequest(model).Results()[0].Text, "Edited", problem)
		ed.WantDisk("pkg/a.go", "package a\n\nvar x  =  2\n")
	}
}

func TestAnInlineEditIsNotFormattedBeyondItsRange(t *testing.T) {
	t.Parallel()
	ed, _ := formatted(t, "package  a\n\nvar x = 1\n", gofmt(t), untidyEdit)
	ed.Open("pkg/a.go")
	lastLine := text.Range{Start: text.Position{Line: 2}, End: text.Position{Line: 3}}
	ed.Chat(chatParams{Message: "go", EditRange: &agentproto.Location{URI: ed.URI("pkg/a.go"), Range: lastLine}})
	ed.WantBuffer("pkg/a.go", "package  a\n\nvar x  =  2\n")
}

func TestARepositorysFormatterNeedsApproval(t *testing.T) {
	t.Parallel()
	for decision, want := range map[agentproto.Decision]string{agentproto.Allow: "x = 2", agentproto.Deny: "x  =  2"} {
		settings := "format.\"**/*.go\" = ['" + gofmt(t)[0] + "', '-w']\n"
		ed, _ := scripted(t, lsptest.Config{Files: files{"pkg/a.go": tidyGo, ".agent-ls.toml": settings}, Settings: args{"mode": "auto"}}, untidyEdit)
		needFullSandbox(t, ed)
		ed.Always(decision)
		wantSame(t, ed.Ask("go").StopReason, agentproto.StopEnd)
		wantIn(t, ed.Questions()[0].Command, "gofmt -w")
		wantIn(t, ed.Disk("pkg/a.go"), want)
	}
}
