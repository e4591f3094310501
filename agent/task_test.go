package agent_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent-ls/agent"
	"agent-ls/internal/agentproto"
	"agent-ls/internal/config"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
	"agent-ls/internal/workspace"
	"agent-ls/tools"
)

func TestFixAFailingTestAndUndoItAll(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	// A cache of its own would compile the standard library again.
	cache, err := exec.Command(testenv.Program(t, "go"), "env", "GOCACHE").Output()
	wantSame(t, err, nil)
	const broken = "package sum\n\nfunc Sum(a, b int) int { return a - b }\n"
	test := calls("shell_run", args{"command": "go test -vet=off ./... > last.log 2>&1; status=$?; cat last.log; exit $status"})
	ed, _ := scripted(t, lsptest.Config{
		Flags: agentproto.ClientFlags{Save: true}, Acts: lsptest.Neovim, Environ: []string{"GOCACHE=" + strings.TrimSpace(string(cache)), "GOTOOLCHAIN=local"},
		Files: files{
			"go.mod": "module sum\n", "sum.go": broken,
			"sum_test.go": "package sum\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif Sum(1, 2) != 3 {\n\t\tt.Fatal(\"wrong sum\")\n\t}\n}\n",
		},
	}, test, calls("file_read", args{"path": "sum.go"}), calls("file_edit", swap("sum.go", "a - b", "a + b")), test)
	ed.Always(agentproto.Allow)
	ed.Append("sum.go", "\n// typed, and not saved\n")

	turn := ed.Ask("fix the failing test")

	results := turn.Results()
	wantIn(t, results[0].Content, "wrong sum", "Exit code 1")
	wantIn(t, results[3].Content, "ok  \tsum", "Exit code 0")
	wantSame(t, len(turn.Changes), 2)
	undone := lsptest.Must[agentproto.UndoResult](ed, agentproto.MethodUndo, nil)
	wantSame(t, fmt.Sprint(len(undone.Restored), undone.Conflicts), "2 []")
	ed.WantBuffer("sum.go", broken+"\n// typed, and not saved\n")
	ed.WantDisk("last.log", "(absent)")
}

func TestCancelEndsACommandAndKeepsItsChanges(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	ed, model := scripted(t, lsptest.Config{}, calls("shell_run", args{"command": "echo made > a; echo up; sleep 300"}))
	ed.Always(agentproto.Allow)
	turn := ed.Begin(chatParams{Message: "go"})
	wantSame(t, turn.AwaitEvent("toolOutput").Text, "up\n")
	turn.Cancel()
	turn.Then("go on")
	wantIn(t, newestRequest(model).Results()[0].Text, "Cancelled")
	lsptest.Must[any](ed, agentproto.MethodUndo, nil)
	ed.WantDisk("a", "(absent)")
}

func TestCallsThatOnlyLookRunSideBySide(t *testing.T) {
	t.Parallel()
	ed, _ := scripted(t, lsptest.Config{Flags: agentproto.ClientFlags{Diagnostics: true}}, calls("code_diagnostics", nil).Calls("code_diagnostics", nil))
	var both sync.WaitGroup
	both.Add(2)
	ed.Handle(agentproto.MethodDiagnostics, func(context.Context, json.RawMessage) (any, error) {
		both.Done()
		both.Wait()
		return args{"items": []args{}}, nil
	})
	wantSame(t, outcomes(ed.Ask("go")), "ok ok")
}

func TestToolsOfMCPServersPassTheGate(t *testing.T) {
	inEachFormat(t, func(t *testing.T, api string) {
		server := sdk.NewServer(&sdk.Implementation{Name: "notes"}, nil)
		for _, name := range []string{"add", "list-all", "wipe"} {
			tool := &sdk.Tool{Name: name, InputSchema: args{"type": "object"}, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}}
			server.AddTool(tool, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				content := []sdk.Content{&sdk.TextContent{Text: name + string(r.Params.Arguments)}, &sdk.ImageContent{MIMEType: "image/png", Data: []byte("\x89PNG\r\n\x1a\n")}}
				return &sdk.CallToolResult{Content: content, IsError: name == "add"}, nil
			})
		}
		remote := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
		t.Cleanup(remote.Close)
		list := calls("mcp_notes_list-all", args{"n": 1})
		ed, model := scripted(t, lsptest.Config{API: api, Settings: args{
			"mcp":      args{"notes": args{"url": remote.URL}, "gone": args{"command": []string{os.DevNull}}},
			"approval": args{"auto": "medium", "allow": []string{"mcp_notes_list-all"}, "deny": []string{"mcp_notes_wipe"}},
		}}, list.Calls("mcp_notes_wipe", nil).Calls("mcp_notes_add", nil))
		ed.Always(agentproto.Allow)

		turn := ed.Ask("go")
		wantSame(t, outcomes(turn), "ok DENIED FAILED")
		wantIn(t, turn.AwaitEvent("notice").Message, "gone")
		wantIn(t, newestRequest(model).Results()[0].Text, `list-all{"n":1}`)
		wantIn(t, string(newestRequest(model).Raw), "iVBORw0KGgo")
		wantSame(t, fmt.Sprint(len(ed.Questions()), " ", ed.Questions()[0].Risk), "1 high")

		model.Script(list)
		wantSame(t, outcomes(ed.Chat(chatParams{Message: "go", Mode: agentproto.ModePlan})), "DENIED")
	})
}

// faultyLanguage offers the code tools, and panics in each of them.
type faultyLanguage struct{ tools.Language }

func (faultyLanguage) Flags() agentproto.ClientFlags {
	return agentproto.ClientFlags{Diagnostics: true, Lookup: true}
}

func TestPanicFailsOnlyItsCall(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{Files: files{"a": "x"}}, calls("code_diagnostics", nil).Calls("file_read", args{"path": "a"}).
		Calls("code_rename", args{"path": "a", "line": 1, "symbol": "x", "new_name": "y"}))
	ws := workspace.New(workspace.Options{})
	ws.SetFolders([]string{ed.Root})
	noEnv := func(string) string { return "" }
	chosen, _ := json.Marshal(model.Settings("openai-chat"))
	settings, _ := config.Load(config.Sources{Getenv: noEnv, Client: []json.RawMessage{chosen}})
	faulty := agent.New(agent.Options{Workspace: ws, Language: faultyLanguage{}, StateDir: t.TempDir(), Getenv: noEnv})
	faulty.Configure(settings)
	defer faulty.Close()

	result, err := faulty.Chat(t.Context(), agent.Request{Message: "go", Emit: func(agentproto.Event) {}})
	wantSame(t, err, nil)
	wantSame(t, result.Text, "Done.")
	results := newestRequest(model).Results()
	wantIn(t, results[0].Text, "bug in agent-ls")
	wantSame(t, results[1].Text, "1\tx")
	wantIn(t, results[2].Text, "bug in agent-ls")
}
