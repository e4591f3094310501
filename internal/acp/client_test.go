package acp_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/sourcegraph/conc"

	"agent-ls/internal/acp"
	"agent-ls/internal/json"
	"agent-ls/internal/rpc"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

type (
	object = map[string]any
	files  = map[string]string
)

// personality is how a client treats files.
type personality struct {
	name              string
	canRead, canWrite bool
	// showsBuffers is false for a client that reads the disk, and yet replaces an open buffer at a write.
	showsBuffers, savesWrites bool
}

var (
	zed          = personality{name: "zed", canRead: true, canWrite: true, showsBuffers: true, savesWrites: true}
	showsBuffers = personality{name: "shows buffers", canRead: true, canWrite: true, showsBuffers: true}
	readsDisk    = personality{name: "reads the disk", canRead: true, canWrite: true, savesWrites: true}
	onlyReads    = personality{name: "only reads", canRead: true, showsBuffers: true}
	noFiles      = personality{name: "no file methods"}
	everyClient  = []personality{zed, showsBuffers, readsDisk, onlyReads, noFiles}
)

// update holds the fields of every kind of session/update.
type update struct {
	SessionUpdate, ToolCallID, Title, Kind, Status, CurrentModeID, Severity string
	Content, RawInput                                                       json.RawMessage
	Locations                                                               []struct{ Path string }
	Used, Size                                                              int
	AvailableCommands                                                       []struct{ Name string }
	ConfigOptions                                                           []option
}

type option struct {
	ID, CurrentValue string
	Options          []struct{ Value string }
}

type question struct {
	ToolCall update
	Options  []struct{ OptionID, Kind string }
}

// opened is the answer to session/new, session/load and session/resume.
type opened struct {
	SessionID     string
	ConfigOptions []option
	Modes         struct {
		CurrentModeID  string
		AvailableModes []struct{ ID string }
	}
}

// client is a fake editor that speaks ACP. Its methods fail the test themselves.
type client struct {
	*testing.T
	acts       personality
	root, home string
	// env is added to the server's environment, and wins.
	env   []string
	model *llmtest.Server
	conn  *rpc.Conn
	stop  func()
	// id is the conversation that was opened last.
	id string
	// onQuestion returns the outcome of a permission request. The default allows it.
	onQuestion func(question) object
	// onRead may change what a read shows, and onWrite what a write stores, or refuse it.
	onRead  func(shown string) (string, error)
	onWrite func(content string) (string, error)

	mu        sync.Mutex
	changed   chan struct{}
	buffers   files
	updates   []update
	questions []question
	reads     []string
	writes    []string
}

func selected(id string) object { return object{"outcome": "selected", "optionId": id} }

// start opens a conversation in a new workspace.
func start(t *testing.T, acts personality, disk files, steps ...llmtest.Step) *client {
	c := prepare(t, acts, disk, steps...)
	c.connect(nil)
	c.open("session/new", nil)
	return c
}

func prepare(t *testing.T, acts personality, disk files, steps ...llmtest.Step) *client {
	t.Parallel()
	c := &client{T: t, acts: acts, home: t.TempDir(), model: llmtest.Start(t, steps...), changed: make(chan struct{}), buffers: files{}}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	c.root = filepath.Join(dir, "my próject #1")
	c.must(errors.Join(err, os.Mkdir(c.root, 0o755)))
	for name, content := range disk {
		c.writeDisk(name, content)
	}
	c.settings("")
	return c
}

func forEach(t *testing.T, clients []personality, test func(*testing.T, personality)) {
	t.Parallel()
	for _, acts := range clients {
		t.Run(acts.name, func(t *testing.T) { test(t, acts) })
	}
}

func (c *client) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *client) settingsFile() string {
	return filepath.Join(c.home, ".config", "agent-ls", "config.toml")
}

// settings selects the scripted model, after the given top-level keys.
func (c *client) settings(first string) {
	model, err := toml.Marshal(c.model.Settings(llmtest.Anthropic))
	c.must(err)
	c.writeDisk(c.settingsFile(), first+"\n"+string(model))
}

func (c *client) environ() []string {
	return append([]string{"HOME=" + c.home, "USERPROFILE=" + c.home, "PATH=" + os.Getenv("PATH"), testenv.NoLanguageServers}, c.env...)
}

// connect starts a server, in place of any earlier one. capabilities are added to those for files.
func (c *client) connect(capabilities object) {
	if c.stop != nil {
		c.stop()
	}
	serverIn, toServer := io.Pipe()
	fromServer, serverOut := io.Pipe()
	conn := rpc.NewACP(fromServer, toServer)
	var running conc.WaitGroup
	running.Go(func() {
		defer func() { _ = serverOut.Close() }()
		_ = acp.Serve(context.Background(), serverIn, serverOut, acp.Options{Version: "test", Environ: c.environ()})
	})
	running.Go(func() { _ = conn.Serve(context.Background(), c.handle) })
	c.conn, c.stop = conn, sync.OnceFunc(func() {
		_ = toServer.Close()
		running.Wait()
	})
	c.Cleanup(c.stop)
	all := object{"fs": object{"readTextFile": c.acts.canRead, "writeTextFile": c.acts.canWrite}}
	maps.Copy(all, capabilities)
	c.must(c.call("initialize", object{"protocolVersion": 1, "clientInfo": object{"name": c.acts.name}, "clientCapabilities": all}, nil))
}

// call adds the conversation's id to params.
func (c *client) call(method string, params object, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), lsptest.Patience)
	defer cancel()
	all := object{"sessionId": c.id}
	maps.Copy(all, params)
	return c.conn.Call(ctx, method, all, result)
}

func (c *client) open(method string, params object) (answer opened) {
	c.Helper()
	all := object{"cwd": c.root, "mcpServers": []object{}}
	maps.Copy(all, params)
	c.must(c.call(method, all, &answer))
	c.id = cmp.Or(answer.SessionID, c.id)
	return answer
}

// try sends a prompt, and forgets the updates before it.
func (c *client) try(message string, more ...object) (stopReason string, err error) {
	c.locked(func() { c.updates = nil })
	var answer struct{ StopReason string }
	err = c.call("session/prompt", object{"prompt": append([]object{{"type": "text", "text": message}}, more...)}, &answer)
	return answer.StopReason, err
}

// say runs a prompt to its normal end, and returns the answer's text.
func (c *client) say(message string, more ...object) string {
	c.Helper()
	if stop, err := c.try(message, more...); stop != "end_turn" {
		c.Fatalf("%q ended with %q, %v", message, stop, err)
	}
	return c.text("agent_message_chunk")
}

func (c *client) cancel() { c.conn.Notify("session/cancel", object{"sessionId": c.id}) }

func (c *client) locked(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

func (c *client) handle(_ context.Context, msg rpc.Message) (any, error) {
	params, err := rpc.Decode[struct {
		question
		Update        update
		Path, Content string
	}](slices.Clone(msg.Params))
	if err != nil {
		c.Errorf("%s: %v", msg.Method, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case msg.Method == "session/update":
		c.updates = append(c.updates, params.Update)
		close(c.changed)
		c.changed = make(chan struct{})
	case msg.Method == "session/request_permission":
		c.questions = append(c.questions, params.question)
		if ask := c.onQuestion; ask != nil {
			return rpc.Later(func() (any, error) { return object{"outcome": ask(params.question)}, nil }), nil
		}
		return object{"outcome": selected("allow")}, nil
	case msg.Method == "fs/read_text_file" && c.acts.canRead:
		shown, err := c.read(params.Path)
		return object{"content": shown}, err
	case msg.Method == "fs/write_text_file" && c.acts.canWrite:
		return object{}, c.write(params.Path, params.Content)
	case msg.IsCall:
		c.Errorf("%s was not offered", msg.Method)
	}
	return nil, nil
}

// all returns the updates of a kind since the last prompt began.
func (c *client) all(kind string) (found []update) {
	c.locked(func() {
		found = slices.DeleteFunc(slices.Clone(c.updates), func(u update) bool { return u.SessionUpdate != kind })
	})
	return found
}

// await returns the first update of a kind whose content holds part.
func (c *client) await(kind, part string) update {
	c.Helper()
	for timeout := time.After(lsptest.Patience); ; {
		var changed chan struct{}
		c.locked(func() { changed = c.changed })
		for _, u := range c.all(kind) {
			if strings.Contains(string(u.Content), part) {
				return u
			}
		}
		select {
		case <-changed:
		case <-timeout:
			c.Fatalf("no %s with %q came", kind, part)
		}
	}
}

func (c *client) text(kind string) (joined string) {
	for _, u := range c.all(kind) {
		var block struct{ Text string }
		c.must(json.Unmarshal(u.Content, &block))
		joined += block.Text
	}
	return joined
}

// results returns what the model was told of each call.
func (c *client) results() (texts []string) {
	if requests := c.model.Requests(); len(requests) > 0 {
		for _, result := range requests[len(requests)-1].Results() {
			texts = append(texts, result.Text)
		}
	}
	return texts
}

func (c *client) wantParts(got string, parts ...string) {
	c.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			c.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

func (c *client) wantError(err error, part string) {
	c.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		c.Errorf("the error is %v, want one with %q", err, part)
	}
}

var done = llmtest.Says("Done.")

func reads(name string) llmtest.Step { return llmtest.Calls("file_read", object{"path": name}) }

func swaps(name, from, to string) llmtest.Step {
	return llmtest.Calls("file_edit", lsptest.Swap(name, from, to))
}

func writes(name, content string) llmtest.Step {
	return llmtest.Calls("file_write", object{"path": name, "content": content})
}

func runs(command string) llmtest.Step { return llmtest.Calls("shell_run", object{"command": command}) }
