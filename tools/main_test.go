package tools_test

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type (
	args  = lsptest.Args
	files = lsptest.Files
)

// start runs an editor whose user allows every call.
func start(t *testing.T, content files) *lsptest.Editor {
	t.Helper()
	return startWith(t, lsptest.Config{Files: content})
}

func startWith(t *testing.T, config lsptest.Config) *lsptest.Editor {
	t.Helper()
	config.Flags.Approve = true
	ed := lsptest.Start(t, config)
	ed.Always(agentproto.Allow)
	return ed
}

func wantOK(t testing.TB, result agentproto.ToolResult) agentproto.ToolResult {
	t.Helper()
	if !result.OK || result.Code != "" || result.Message == "" || strings.Contains(result.Message, "\n") {
		t.Fatalf("want success with a message of one line, got %+v", result)
	}
	return result
}

// wantFailure checks the code, and what the caller is told.
func wantFailure(t testing.TB, result agentproto.ToolResult, code string, parts ...string) {
	t.Helper()
	if result.OK || result.Code != code || result.Message == "" || strings.Contains(result.Message, "\n") || len(result.Changes) > 0 {
		t.Fatalf("want %s with a message of one line and no change, got %+v", code, result)
	}
	wantIn(t, result.Message+"\n"+result.Content, parts...)
}

// wantData compares some of a result's data, as JSON.
func wantData(t testing.TB, result agentproto.ToolResult, want args) {
	t.Helper()
	for key, value := range want {
		got, has := wantOK(t, result).Data[key]
		if !has || asJSON(got) != asJSON(value) {
			t.Fatalf("data.%s is %s, want %s", key, asJSON(got), asJSON(value))
		}
	}
}

func asJSON(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func wantEqual[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got  %#v\nwant %#v", got, want)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func needUnix(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs the links, modes or shell of Unix")
	}
}

func link(t *testing.T, ed *lsptest.Editor, name, target string) {
	t.Helper()
	needUnix(t)
	check(t, os.Symlink(target, ed.Path(name)))
}

func exists(ed *lsptest.Editor, name string) bool {
	_, err := os.Lstat(ed.Path(name))
	return err == nil
}

func lastQuestion(t testing.TB, ed *lsptest.Editor) agentproto.Question {
	t.Helper()
	questions := ed.Questions()
	if len(questions) == 0 {
		t.Fatal("no question was asked")
	}
	return questions[len(questions)-1]
}

func lastLine(content string) string { return content[strings.LastIndexByte(content, '\n')+1:] }

func listTools(ed *lsptest.Editor) []agentproto.Tool {
	return lsptest.Must[agentproto.ListToolsResult](ed, agentproto.MethodListTools, nil).Tools
}

var (
	swap      = lsptest.Swap
	wantIn    = lsptest.WantIn
	wantNotIn = lsptest.WantNotIn
)
