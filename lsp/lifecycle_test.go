package lsp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	"go.lsp.dev/jsonrpc2"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/rpc"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
	"agent-ls/lsp"
)

func codeOf(err error) jsonrpc2.Code {
	if coded, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return coded.Code
	}
	return 0
}

func statusOf(ed *lsptest.Editor) agentproto.Status {
	return lsptest.Must[agentproto.Status](ed, agentproto.MethodStatus, nil)
}

// serveBare connects a client that sends nothing by itself. The channel gets the server's outcome.
func serveBare(t *testing.T) (*rpc.Conn, <-chan error) {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	t.Cleanup(func() { _, _ = clientOut.Close(), serverOut.Close() })
	options, client, ended := lsp.Options{Environ: []string{"XDG_STATE_HOME=" + t.TempDir()}}, rpc.New(clientIn, clientOut), make(chan error, 1)
	go func() { ended <- lsp.Serve(context.Background(), serverIn, serverOut, options) }()
	go func() {
		_ = client.Serve(context.Background(), func(context.Context, rpc.Message) (any, error) { return nil, nil })
	}()
	return client, ended
}

func TestLifecycle(t *testing.T) {
	t.Parallel()
	client, ended := serveBare(t)
	client.Notify("textDocument/didOpen", args{"textDocument": args{"uri": "untitled:1"}})
	for _, c := range []struct {
		method string
		params any
		want   jsonrpc2.Code
	}{
		{"agent/status", nil, -32002},
		{"initialize", args{"rootUri": 7}, -32602},
		{"initialize", args{"processId": nil, "rootUri": nil, "workspaceFolders": nil, "capabilities": []any{}, "initializationOptions": []any{}}, 0},
		{"initialize", args{}, -32600},
		{"agent/dance", nil, -32601},
		{"$/unknown", nil, -32601},
		{"agent/chat", args{"message": 7}, -32602},
		{"agent/callTool", args{}, -32602},
		{"agent/steer", args{"message": "x"}, -32602},
		{"agent/listTools", []any{}, 0},
		{"shutdown", nil, 0},
		{"agent/status", nil, -32600},
	} {
		client.Notify("unknown/notification", nil)
		if err := client.Call(t.Context(), c.method, c.params, nil); codeOf(err) != c.want {
			t.Errorf("%s %v: got %v, want code %d", c.method, c.params, err, c.want)
		}
	}
	client.Notify("exit", nil)
	if err := <-ended; err != nil {
		t.Error(err)
	}

	client, ended = serveBare(t)
	client.Notify("exit", nil)
	wantIn(t, fmt.Sprint(<-ended), "without shutdown")
}

func TestRealClientsAreAccepted(t *testing.T) {
	t.Parallel()
	for name, encoding := range map[string]string{"neovim": "utf-8", "helix": "utf-8", "eglot": "utf-8", "vscode": "utf-16"} {
		recorded, err := os.ReadFile(testenv.Shared(t, "data/clients/initialize-"+name+".json"))
		if err != nil {
			t.Fatal(err)
		}
		ed := lsptest.Start(t, lsptest.Config{Files: files{"a.txt": "here"}, Initialize: func(params args) {
			root := params["workspaceFolders"].([]args)[0]["uri"].(string)
			clear(params)
			if err := json.Unmarshal([]byte(strings.ReplaceAll(string(recorded), "file:///workspace", root)), &params); err != nil {
				t.Fatal(err)
			}
			// The recorded one may now be any process, which may end.
			params["processId"] = os.Getpid()
		}})
		announced, _ := json.Marshal(ed.Capabilities)
		wantIn(t, string(announced), `"positionEncoding":"`+encoding+`"`, `"experimental":{"agent":{"version":1}}`, `"change":2`)
		wantNotIn(t, string(announced), "resolveProvider")
		wantIn(t, ed.Tool("file_read", args{"path": "a.txt"}).Content, "here")
	}
}

func TestWhereTheWorkspaceComesFrom(t *testing.T) {
	t.Parallel()
	at := lsptest.Start(t, lsptest.Config{})
	for _, c := range []struct {
		params args
		want   []string
	}{
		{args{"workspaceFolders": []args{{"uri": at.URI("a b")}, {"uri": "vscode-vfs://x/y"}, {"uri": at.URI("é")}}, "rootUri": at.URI("c")}, []string{at.Path("a b"), at.Path("é")}},
		{args{"workspaceFolders": args{}, "rootUri": at.URI("c"), "rootPath": at.Path("d")}, []string{at.Path("c")}},
		{args{"rootUri": nil, "rootPath": at.Path("d") + "/"}, []string{at.Path("d")}},
		{args{"rootPath": at.Path("../home")}, nil},
		{args{"rootUri": at.URI("..")}, nil},
	} {
		ed := lsptest.Start(t, lsptest.Config{Home: at.Path("../home"), NoWorkspace: true, Initialize: func(params args) {
			maps.Copy(params, c.params)
		}})
		if got := statusOf(ed).WorkspaceFolders; fmt.Sprint(got) != fmt.Sprint(c.want) {
			t.Errorf("%v: got %v, want %v", c.params, got, c.want)
		}
		if c.want == nil {
			ed.AwaitMessage("home folder")
		}
	}
}

func TestShutdownAndAClosedInputEndARunningTurn(t *testing.T) {
	t.Parallel()
	model := llmtest.Start(t)
	model.Handle(func(llmtest.Request) llmtest.Step { return says("So").HeldUntil(make(chan struct{})) })
	ed := lsptest.Start(t, lsptest.Config{Model: model})
	turn := ed.Begin(agentproto.ChatParams{Message: "hi"})
	turn.AwaitEvent(agentproto.EventText)
	lsptest.Must[any](ed, "shutdown", nil)
	if err := turn.Wait().Err; codeOf(err) != rpc.CodeCancelled {
		t.Errorf("after shutdown the turn gave %v", err)
	}

	ed = lsptest.Start(t, lsptest.Config{Model: model, Binary: testenv.Binary(t)})
	turn = ed.Begin(agentproto.ChatParams{Message: "hi"})
	turn.AwaitEvent(agentproto.EventText)
	ed.Stop()
	if stop := turn.AwaitEvent(agentproto.EventDone).StopReason; stop != agentproto.StopCancelled {
		t.Errorf("after the editor went away the turn ended with %q", stop)
	}
}

func TestServerEndsWithTheEditorsProcess(t *testing.T) {
	t.Parallel()
	editor := exec.Command(testenv.Binary(t), "serve")
	input, err := editor.StdinPipe()
	if err = errors.Join(err, editor.Start()); err != nil {
		t.Fatal(err)
	}
	client, ended := serveBare(t)
	err = client.Call(t.Context(), "initialize", args{"processId": editor.Process.Pid}, nil)
	if err = errors.Join(err, input.Close(), editor.Wait(), <-ended); err != nil {
		t.Fatal(err)
	}
}
