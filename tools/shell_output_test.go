package tools_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

func outputPath(t *testing.T, result agentproto.ToolResult) string {
	t.Helper()
	path, _ := result.Data["outputPath"].(string)
	if path == "" {
		t.Fatalf("the result names no file: %s", lastLine(result.Content))
	}
	wantIn(t, lastLine(result.Content), path)
	return path
}

func TestLongOutputCanBeReadAndSearched(t *testing.T) {
	t.Parallel()
	needUnix(t)
	ed := start(t, nil)
	wantEqual(t, ed.Tool("shell_run", run("seq 100")).Data["outputPath"], nil)
	long := ed.Tool("shell_run", run("seq 100000; printf end"))
	wantNotIn(t, long.Content, "\n50000\n")
	path := outputPath(t, long)

	ed = ed.Restart()
	wantIn(t, wantOK(t, ed.Tool("file_read", args{"path": path, "offset": 50000, "limit": 2})).Content, "50000\n50001\n")
	wantEqual(t, ed.Tool("file_search", args{"path": path, "pattern": "^(77777|end)$"}).Content, path+":77777:77777\n"+path+":100001:end")
	wantFailure(t, ed.Tool("file_write", args{"path": path, "content": ""}), agentproto.CodeOutsideWorkspace)
	wantFailure(t, ed.Tool("directory_list", args{"path": filepath.Dir(path)}), agentproto.CodeOutsideWorkspace)
	wantFailure(t, ed.Tool("file_search", args{"path": path + "/../..", "pattern": "."}), agentproto.CodeOutsideWorkspace)
}

func TestKeptOutputHidesKeysAndGoesWithItsConversation(t *testing.T) {
	t.Parallel()
	needUnix(t)
	const key = "sk-ant-0123456789abcdefghijklmnop"
	model := llmtest.Start(t, llmtest.Calls("shell_run", run("cat notes")), llmtest.Says("Done."))
	ed := startWith(t, lsptest.Config{
		Model: model, Environ: []string{"ANTHROPIC_API_KEY=" + key}, Files: files{"notes": strings.Repeat(key+" ", 20_000)},
	})
	turn := ed.Ask("Show the notes.")
	path := outputPath(t, turn.Results()[0])
	kept, err := os.ReadFile(path)
	check(t, err)
	wantEqual(t, strings.Contains(string(kept), key[:12]) || strings.Contains(string(kept), key[12:]), false)
	wantEqual(t, strings.Count(string(kept), "] "), 20_000)

	lsptest.Must[any](ed, agentproto.MethodDeleteConversation, args{"conversationId": turn.ConversationID})
	wantFailure(t, ed.Tool("file_read", args{"path": path}), agentproto.CodeNotFound)
}

func TestStoppingACommandKeepsWhatItPrinted(t *testing.T) {
	t.Parallel()
	needUnix(t)
	model := llmtest.Start(t, llmtest.Calls("shell_run", run("echo $((6 * 7)) passed; sleep 300")), llmtest.Says("I see."))
	ed := startWith(t, lsptest.Config{Model: model})
	turn := ed.Begin(agentproto.ChatParams{Message: "Run the tests."})
	conversation := turn.AwaitEvent(agentproto.EventStart).ConversationID
	turn.AwaitEvent(agentproto.EventToolOutput)
	turn.Cancel()
	result := turn.Wait().Results()[0]
	wantEqual(t, fmt.Sprint(result.OK, " ", result.Summary), "false Stopped")
	wantEqual(t, result.Content, "42 passed\n[Cancelled by the user before it finished.]")

	ed.Chat(agentproto.ChatParams{ConversationID: conversation, Message: "What did it say?"})
	wantEqual(t, model.Requests()[1].Contains("42 passed"), true)
}
