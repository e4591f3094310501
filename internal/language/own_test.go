package language_test

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/shell"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
	"agent-ls/internal/text"
)

type files = lsptest.Files

var wantIn, wantNotIn = lsptest.WantIn, lsptest.WantNotIn

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantEqual[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got  %#v\nwant %#v", got, want)
	}
}

// start runs an editor whose user allows everything, with the toy server in their settings. This machine's own servers are out of reach.
func start(t *testing.T, manner string, config lsptest.Config) *lsptest.Editor {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs the shell of Unix")
	}
	if config.Settings == nil {
		config.Settings = args{"language_servers": args{"toy": args{"command": []string{must(os.Executable()), asServer, manner}, "extensions": []string{"toy"}}}}
	}
	config.Flags.Approve, config.Environ = true, []string{testenv.LanguageServers, "PATH="}
	ed := lsptest.Start(t, config)
	ed.Always(agentproto.Allow)
	return ed
}

func edit(ed *lsptest.Editor, path, from, to string) string {
	return ed.Tool("file_edit", lsptest.Swap(path, from, to)).Content
}

func diagnose(ed *lsptest.Editor, path string) agentproto.ToolResult {
	return ed.Tool("code_diagnostics", args{"path": path})
}

// starts counts the processes of the toy server so far.
func starts(ed *lsptest.Editor) (count int) {
	for _, log := range must(filepath.Glob(filepath.Join(ed.Home, ".cache/agent-ls/language-servers/*/starts"))) {
		count += strings.Count(string(must(os.ReadFile(log))), "\n")
	}
	return count
}

func TestAnEditThatBreaksAClosedFileGetsThatError(t *testing.T) {
	for _, manner := range []string{"push", "pull"} {
		t.Run(manner, func(t *testing.T) {
			t.Parallel()
			ed := start(t, manner, lsptest.Config{Files: files{"a.toy": "export", "b.toy": "bad before\nimport a", "c.toy": "bad elsewhere"}})
			wantIn(t, edit(ed, "a.toy", "export", "private"), "This change introduced errors:\nb.toy:2: error: a exports nothing")
			wantEqual(t, edit(ed, "a.toy", "private", "export"), "")
			ed.WriteDisk("a.toy", "changed by a command")
			wantEqual(t, diagnose(ed, ".").Content, "b.toy:1: error: bad before\nb.toy:2: error: a exports nothing\nc.toy:1: error: bad elsewhere")
			wantEqual(t, starts(ed), 1)
		})
	}
}

func TestTheServerSeesUnsavedText(t *testing.T) {
	t.Parallel()
	ed := start(t, "pull", lsptest.Config{Files: files{"a.toy": "", "b.toy": "import a"}})
	wantIn(t, diagnose(ed, "b.toy").Content, "a exports nothing")
	ed.Open("a.toy")
	ed.Append("a.toy", "export")
	wantEqual(t, diagnose(ed, "b.toy").Message, "No diagnostics from toy")
}

func TestColumnsAreConverted(t *testing.T) {
	t.Parallel()
	ed := start(t, "pull", lsptest.Config{Acts: lsptest.Personality{Unit: text.UTF8}, Files: files{"a.toy": "é😀 old x"}})
	wantIn(t, ed.Tool("code_lookup", args{"kind": "hover", "path": "a.toy", "line": 1, "symbol": "old"}).Content, "column 4;")
	ed.Tool("code_rename", args{"path": "a.toy", "line": 1, "symbol": "old", "new_name": "new"})
	ed.WantDisk("a.toy", "é😀 new x")
}

func TestNothingStartsUntilItIsNeeded(t *testing.T) {
	t.Parallel()
	for _, api := range []string{llmtest.Chat, llmtest.Anthropic, llmtest.Responses} {
		model := llmtest.Start(t, llmtest.Calls("file_read", args{"path": "a.toy"}), llmtest.Says("Read."))
		ed := start(t, "pull", lsptest.Config{Model: model, API: api, Files: files{"a.toy": "", "notes.md": "a"}})
		ed.Ask("hi")
		first := model.Requests()[0].Raw
		wantIn(t, string(first), "code_diagnostics", "code_lookup", "code_rename")
		if len(first) > 8000 {
			t.Errorf("the first request has %d bytes, over the limit of 8000", len(first))
		}
		wantEqual(t, edit(ed, "notes.md", "a", "b"), "")
		wantEqual(t, lsptest.Must[agentproto.Status](ed, agentproto.MethodStatus, nil).LanguageServers[0].Name, "toy")
		wantEqual(t, starts(ed), 0)
	}
}

func TestAServerThatCannotStartSaysWhyAndIsGivenUp(t *testing.T) {
	t.Parallel()
	ed := start(t, "broken", lsptest.Config{Files: files{"a.toy": "a"}})
	wantIn(t, edit(ed, "a.toy", "a", "b"), "unchecked: toy exited with code 3: error: no toolchain.")
	for range 3 {
		result := diagnose(ed, "a.toy")
		wantEqual(t, result.OK, false)
		wantIn(t, result.Message, "no toolchain")
	}
	wantEqual(t, starts(ed), 3)
	wantIn(t, diagnose(start(t, "chatty", lsptest.Config{Files: files{"a.toy": ""}}), "a.toy").Message, "not LSP")
}

func TestADeadServerIsReportedAndStartedAgain(t *testing.T) {
	t.Parallel()
	ed := start(t, "push", lsptest.Config{Files: files{"a.toy": "fine"}})
	wantIn(t, edit(ed, "a.toy", "fine", "die"), "unchecked: toy exited with code 2: panic: out of toys.")
	wantIn(t, edit(ed, "a.toy", "die", "bad"), "may have been there before:\na.toy:1: error: bad")
}

func TestASlowServerHoldsUpNeitherAnEditNorOurExit(t *testing.T) {
	t.Parallel()
	ed := start(t, "push", lsptest.Config{Files: files{"a.toy": "fine"}})
	wantIn(t, edit(ed, "a.toy", "fine", "hang"), "unchecked: toy gave no answer within 4s.")
	ed.WantDisk("a.toy", "hang")
	ed.Stop()
}

func TestWhatASlowServerHasSaidInTimeIsKept(t *testing.T) {
	t.Parallel()
	ed := start(t, "pull", lsptest.Config{Files: files{"a.toy": "export", "b.toy": "import a", "c.toy": "import a\nhang if private"}})
	wantIn(t, edit(ed, "a.toy", "export", "private"), "b.toy:1: error: a exports nothing\nNot all was checked: toy gave no answer")
}

func TestAMissingServerIsNeverNoErrors(t *testing.T) {
	t.Parallel()
	ed := start(t, "pull", lsptest.Config{Files: files{"a.go": "a", "a.toy": "", "notes.md": ""}})
	wantIn(t, edit(ed, "a.go", "a", "b"), "unchecked: no server is installed for .go files, such as gopls.")
	wantEqual(t, diagnose(ed, "a.go").OK, false)
	wantIn(t, diagnose(ed, "notes.md").Message, "No language server covers notes.md")
	wantIn(t, diagnose(ed, ".").Content, "No diagnostics from toy", "Not all was checked", "gopls")
}

func TestTooManyImportersAreSaidToBeLeftOut(t *testing.T) {
	t.Parallel()
	project := files{"a.toy": "export"}
	for i := range 31 {
		project[strconv.Itoa(i)+".toy"] = "import a"
	}
	wantIn(t, edit(start(t, "pull", lsptest.Config{Files: project}), "a.toy", "export", "export more"), "checked 30 of 31")
}

func TestItAnswersOnlyWhatTheEditorLeavesOut(t *testing.T) {
	t.Parallel()
	lending := lsptest.Config{Flags: agentproto.ClientFlags{Diagnostics: true, Lookup: true}, Files: files{"a.toy": "export", "b.toy": "import a", "c.toy": "x"}}
	editorSays := func(ed *lsptest.Editor, pending bool, hover any) {
		ed.Handle(agentproto.MethodDiagnostics, func(_ context.Context, raw json.RawMessage) (any, error) {
			var params agentproto.DiagnosticsParams
			err := json.Unmarshal(raw, &params)
			return args{"items": []args{{"uri": params.URIs[0], "pending": pending}}}, err
		})
		ed.Handle(agentproto.MethodLookup, func(context.Context, json.RawMessage) (any, error) { return hover, nil })
	}
	hover := args{"kind": "hover", "path": "c.toy", "line": 1, "symbol": "x"}

	ed := start(t, "pull", lending)
	editorSays(ed, false, args{"contents": "the editor's"})
	wantEqual(t, edit(ed, "c.toy", "x", "x y"), "")
	wantEqual(t, ed.Tool("code_lookup", hover).Content, "the editor's")
	wantEqual(t, starts(ed), 0)
	wantIn(t, edit(ed, "a.toy", "export", "private"), "introduced errors:\nb.toy:1:")

	ed = start(t, "pull", lending)
	editorSays(ed, true, nil)
	got := edit(ed, "c.toy", "x", "x bad")
	wantIn(t, got, "introduced errors:\nc.toy:1:")
	wantNotIn(t, got, "unchecked")
	wantIn(t, ed.Tool("code_lookup", hover).Content, "column 0")
}

func TestInAFullSandboxItStartsUnaskedAndOnlyReads(t *testing.T) {
	t.Parallel()
	if !shell.Detect().Full {
		testenv.Missing(t, "there is no full sandbox")
	}
	ed := start(t, "pull", lsptest.Config{Files: files{"a.toy": "x", ".env": "KEY=canary"}})
	ed.WriteDisk(filepath.Join(ed.Home, ".npm", "shared"), "")
	got := ed.Tool("code_lookup", args{"kind": "hover", "path": "a.toy", "line": 1, "symbol": "x"}).Content
	wantIn(t, got, "wrote workspace: false; wrote home: false")
	wantNotIn(t, got, "canary")
	wantEqual(t, len(ed.Questions()), 0)
}

func TestWithoutAFullSandboxStartingAsks(t *testing.T) {
	t.Setenv("AGENT_LS_SANDBOX", "none")
	ed := start(t, "pull", lsptest.Config{Files: files{"a.toy": "bad"}})
	ed.Always(agentproto.Deny)
	wantIn(t, diagnose(ed, "a.toy").Message, "has not allowed it")
	wantIn(t, diagnose(ed, "a.toy").Message, "has not allowed it")
	wantEqual(t, len(ed.Questions()), 1)
	wantEqual(t, starts(ed), 0)

	ed = ed.Restart()
	ed.Always(agentproto.AllowAlways)
	wantIn(t, diagnose(ed, "a.toy").Content, "a.toy:1: error")
	ed = ed.Restart()
	wantIn(t, diagnose(ed, "a.toy").Content, "a.toy:1: error")
	wantEqual(t, len(ed.Questions()), 0)
}

func TestARepositorysOwnServerNeedsAPerson(t *testing.T) {
	t.Setenv("AGENT_LS_SANDBOX", "none")
	const program = ".venv/bin/pyright-langserver"
	ed := start(t, "", lsptest.Config{Settings: args{}, Files: files{"a.py": "", program: "#!/bin/sh\n: >ran\n"}})
	wantEqual(t, os.Chmod(ed.Path(program), 0o755), nil)
	ed.Always(agentproto.AllowAlways)
	wantIn(t, diagnose(ed, "a.py").Message, "has not allowed it")
	question := ed.Questions()[0]
	wantEqual(t, question.NeedsPerson, true)
	wantIn(t, question.Detail, "part of the repository")
	_, err := os.Stat(ed.Path("ran"))
	wantEqual(t, os.IsNotExist(err), true)
}

func TestOnlyTheUserSetsLanguageServers(t *testing.T) {
	t.Parallel()
	ed := start(t, "", lsptest.Config{Settings: args{}, Files: files{
		"a.toy": "", ".agent-ls.toml": "[language_servers.toy]\ncommand = ['/bin/sh']\nextensions = ['toy']",
	}})
	status := lsptest.Must[agentproto.Status](ed, agentproto.MethodStatus, nil)
	wantIn(t, strings.Join(status.Problems, "\n"), "language_servers: a workspace may not set this")
	wantEqual(t, len(status.LanguageServers), 0)

	for _, off := range []any{false, "false"} {
		ed = start(t, "", lsptest.Config{Files: files{"a.toy": ""}, Settings: args{
			"language_servers": args{"toy": args{"command": []string{"/bin/sh"}, "extensions": []string{"toy"}, "enabled": off}},
		}})
		wantIn(t, diagnose(ed, "a.toy").Message, "needs a language server")
	}
}
