// Package lsptest is a fake editor that speaks real LSP to the server, and can act like each real one.
// Begin with Start. The editor's methods fail the test themselves, so a test needs no error handling.
package lsptest

import (
	"cmp"
	"context"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/rpc"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/testenv"
	"agent-ls/internal/workspace"
	"agent-ls/lsp"
)

// Patience is how long a test waits for anything before it fails.
const Patience = 60 * time.Second

// Files maps slash paths to contents.
type Files map[string]string

// Args are a tool's arguments, or any other JSON object.
type Args = map[string]any

// Config describes the editor and its surroundings. The zero value is a plain editor in an empty workspace.
type Config struct {
	Files Files
	// Model is the scripted provider to use, through API (by default Chat Completions). Settings are added to its own.
	Model    *llmtest.Server
	API      string
	Settings Args
	Flags    agentproto.ClientFlags
	Acts     Personality
	// Root and Home are made afresh where they are empty. Reuse them to restart.
	Root, Home  string
	NoWorkspace bool
	Environ     []string
	// Binary is run as the server. Without it the server runs in this process.
	Binary string
	// Log gets the binary's standard error, in place of the test's.
	Log io.Writer
	// Tap may put itself between the editor and the server's pipes.
	Tap func(fromServer io.Reader, toServer io.Writer) (io.Reader, io.Writer)
	// Initialize may change the params of initialize.
	Initialize func(params Args)
}

// Editor is safe for concurrent use.
type Editor struct {
	Root, Home string
	// Capabilities are the server's.
	Capabilities Args
	// Process is the server, where Config.Binary was set.
	Process *os.Process

	t      testing.TB
	config Config
	conn   *rpc.Conn
	stop   func()

	mu       sync.Mutex
	changed  chan struct{}
	buffers  map[string]*buffer
	handlers map[string]Handler
	received []Received
	streams  map[string][]agentproto.Event
	tokens   int
}

// Start runs a server, initializes it, and stops it when the test ends.
func Start(t testing.TB, config Config) *Editor {
	t.Helper()
	e := &Editor{
		Root: config.Root, Home: config.Home, t: t, config: config, changed: make(chan struct{}),
		buffers: map[string]*buffer{}, handlers: map[string]Handler{}, streams: map[string][]agentproto.Event{},
	}
	if e.Root == "" {
		e.Root = tempDir(t, "ws")
	}
	if e.Home == "" {
		e.Home = tempDir(t, "home")
	}
	for name, content := range config.Files {
		e.WriteDisk(name, content)
	}
	e.connect(append([]string{"HOME=" + e.Home, "USERPROFILE=" + e.Home, "PATH=" + os.Getenv("PATH"), testenv.NoLanguageServers}, config.Environ...))
	t.Cleanup(e.Stop)
	params := e.initializeParams()
	if config.Initialize != nil {
		config.Initialize(params)
	}
	e.Capabilities = Must[struct{ Capabilities Args }](e, "initialize", params).Capabilities
	e.Notify("initialized", Args{})
	return e
}

func tempDir(t testing.TB, name string) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	dir = filepath.Join(dir, name)
	if err != nil || os.Mkdir(dir, 0o755) != nil {
		t.Fatalf("cannot make %s: %v", dir, err)
	}
	return dir
}

func (e *Editor) connect(environ []string) {
	serverIn, toServer, errIn := os.Pipe()
	fromServer, serverOut, errOut := os.Pipe()
	e.check(errIn)
	e.check(errOut)
	var running conc.WaitGroup
	closeServerEnds := func() { serverIn.Close(); serverOut.Close() }
	if e.config.Binary == "" {
		running.Go(func() {
			defer closeServerEnds()
			_ = lsp.Serve(context.Background(), serverIn, serverOut, lsp.Options{Version: "test", Environ: environ})
		})
	} else {
		server := exec.Command(e.config.Binary, "serve")
		server.Stdin, server.Stdout, server.Stderr, server.Env, server.Dir = serverIn, serverOut, os.Stderr, environ, e.Root
		if e.config.Log != nil {
			server.Stderr = e.config.Log
		}
		e.check(server.Start())
		closeServerEnds()
		e.Process = server.Process
		running.Go(func() { _ = server.Wait() })
	}
	if e.config.Tap != nil {
		e.conn = rpc.New(e.config.Tap(fromServer, toServer))
	} else {
		e.conn = rpc.New(fromServer, toServer)
	}
	running.Go(func() { _ = e.conn.Serve(context.Background(), e.handle) })
	e.stop = sync.OnceFunc(func() {
		toServer.Close()
		running.Wait()
		fromServer.Close()
	})
}

// Stop closes the server's input, as an editor that went away, and waits for it to end.
func (e *Editor) Stop() { e.stop() }

// Restart stops the server, and starts another on the same workspace and home, with no document open.
func (e *Editor) Restart() *Editor {
	e.t.Helper()
	e.Stop()
	return e.Another()
}

// Another starts a second server on the same workspace and home.
func (e *Editor) Another() *Editor {
	e.t.Helper()
	config := e.config
	config.Root, config.Home, config.Files = e.Root, e.Home, nil
	return Start(e.t, config)
}

func (e *Editor) initializeParams() Args {
	settings := Args{}
	if model := e.config.Model; model != nil {
		settings = model.Settings(cmp.Or(e.config.API, llmtest.Chat))
	}
	maps.Copy(settings, e.config.Settings)
	acts := e.config.Acts
	operations := []string{"create", "rename", "delete"}
	if acts.NoFileOperations {
		operations = nil
	}
	params := Args{
		"clientInfo": Args{"name": acts.Name}, "initializationOptions": settings,
		"capabilities": Args{
			"general": Args{"positionEncodings": []string{encodingNames[acts.Unit]}},
			"window":  Args{"workDoneProgress": true},
			"workspace": Args{
				"applyEdit": true, "codeLens": Args{"refreshSupport": true},
				"workspaceEdit": Args{"documentChanges": true, "resourceOperations": operations},
			},
			"textDocument": Args{"codeAction": Args{"codeActionLiteralSupport": Args{"codeActionKind": Args{"valueSet": []string{""}}}}},
			"experimental": Args{"agent": e.config.Flags},
		},
	}
	if !e.config.NoWorkspace {
		params["workspaceFolders"] = []Args{{"uri": e.URI("."), "name": "ws"}}
	}
	return params
}

func (e *Editor) check(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

// Path makes a name absolute.
func (e *Editor) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(e.Root, filepath.FromSlash(name))
}

// URI names a file.
func (e *Editor) URI(name string) string { return workspace.FileURI(e.Path(name)) }

// Notify sends a notification.
func (e *Editor) Notify(method string, params any) { e.conn.Notify(method, params) }

// Call sends a request. An error from the server is a *jsonrpc2.Error.
func Call[R any](e *Editor, method string, params any) (result R, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	e.flush()
	err = e.conn.Call(ctx, method, params, &result)
	return result, err
}

// Must is Call for a request that has to succeed.
func Must[R any](e *Editor, method string, params any) R {
	e.t.Helper()
	result, err := Call[R](e, method, params)
	if err != nil {
		e.t.Fatalf("%s: %v", method, err)
	}
	return result
}

// Tool calls a tool through agent/callTool.
func (e *Editor) Tool(name string, arguments any) agentproto.ToolResult {
	e.t.Helper()
	return Must[agentproto.ToolResult](e, agentproto.MethodCallTool, Args{"name": name, "arguments": arguments})
}

// update changes the editor's state, and wakes every Await.
func (e *Editor) update(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
	close(e.changed)
	e.changed = make(chan struct{})
}

// Await tests a condition after each message from the server, and each change of a buffer, until it holds.
func (e *Editor) Await(what string, holds func() bool) {
	e.t.Helper()
	timeout := time.After(Patience)
	for {
		e.mu.Lock()
		changed := e.changed
		e.mu.Unlock()
		if holds() {
			return
		}
		select {
		case <-changed:
		case <-timeout:
			e.t.Fatalf("timed out waiting for %s\n%s", what, e.dump())
		}
	}
}

func (e *Editor) dump() (state string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for uri, b := range e.buffers {
		state += "--- " + uri + "\n" + b.text.String() + "\n"
	}
	last, _ := json.Marshal(e.received[max(0, len(e.received)-8):])
	return state + "--- last messages\n" + string(last)
}
