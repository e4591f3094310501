// Package terminal is the command line's LSP client. Each exported method of Client is one subcommand: it starts a
// server in this process, sends it requests, prints the answers and asks the user its questions. Every decision is
// the server's. Start at Client.Run. Client.Connect serves package chat, which draws a screen of its own.
package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/conc"
	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/rpc"
)

// shutdownGrace is how long the server gets to end by itself.
const shutdownGrace = 5 * time.Second

var errCancelled = errors.New("Cancelled.")

// Client runs each of its commands against a server of its own, in this process.
type Client struct {
	// Serve runs the language server on the given streams.
	Serve func(ctx context.Context, in io.Reader, out io.Writer, environ []string) error
	// Environ is the server's environment.
	Environ []string
	// Dir is the workspace.
	Dir string
	// Stdout gets the answer or the listing. Stderr gets progress, diffs and warnings.
	Stdout, Stderr io.Writer
	// OpenKeyboard opens the terminal for a permission prompt. If it is nil or fails, the call is denied.
	OpenKeyboard func() (*Keyboard, error)
	// Yes allows every call without a prompt.
	Yes bool
	// JSON prints events and results as JSON, one per line, in place of text.
	JSON bool
}

// session is one connection to a server.
type session struct {
	Client
	*screen
	conn *rpc.Conn
	// abort cancels the command, which then fails with the given cause.
	abort context.CancelCauseFunc

	// These are set before the request that leads to their use, and run on the read loop.
	onEvent   func(json.RawMessage)
	onProblem func(message string)
	// onWork runs for each report of progress under workToken.
	onWork func()
	// These are set like those, but run off the read loop. decide answers a question.
	onQuestion func(agentproto.Question)
	decide     func(context.Context, agentproto.Question) (agentproto.Answer, error)

	asking sync.Mutex // one question at a time; guards the rest
	// autoEditHelps says whether the command has an --auto-edit that is not yet on.
	autoEditHelps bool
	inAutoMode    bool
	// allowingFlag is the flag to suggest after a call was denied because there is no terminal.
	allowingFlag string

	shownProblems sync.Map
	shownDiffs    sync.Map
	// lastCall is the summary of the call that the last line of standard error names, if it names one.
	lastCall atomic.Value
}

// withServer starts a server, runs work against it, and shuts it down. If prepare is not nil, it can set the session's
// callbacks before the first message arrives.
func (c Client) withServer(ctx context.Context, prepare func(*session), work func(context.Context, *session) error) (err error) {
	c.Dir, err = workspaceFolder(c.Dir)
	if err != nil {
		return err
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	s := &session{Client: c, abort: abort, onEvent: func(json.RawMessage) {}, onQuestion: func(agentproto.Question) {}}
	s.screen, s.onProblem = newScreen(c.Stdout, c.Stderr, abort), s.warnOnce
	s.onWork, s.decide = func() {}, s.answer
	if prepare != nil {
		prepare(s)
	}
	disconnect := s.connect(ctx)
	err = s.initialize(ctx)
	if err == nil {
		err = work(ctx, s)
	}
	disconnect()
	s.endLine()
	return cmp.Or(s.writeErr, err)
}

func workspaceFolder(dir string) (string, error) {
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("The folder %s does not exist.", dir)
	case err != nil:
		return "", err
	case !info.IsDir():
		return "", fmt.Errorf("%s is not a folder.", dir)
	}
	return filepath.Abs(dir)
}

// connect starts the server and the read loop. Both outlive ctx, so that a cancelled turn is still stored and its
// last events are shown.
func (s *session) connect(ctx context.Context) (disconnect func()) {
	ctx = context.WithoutCancel(ctx)
	serverCtx, stopServer := context.WithCancel(ctx)
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	s.conn = rpc.New(clientIn, clientOut)
	var running conc.WaitGroup
	running.Go(func() {
		err := s.Serve(serverCtx, serverIn, serverOut, s.Environ)
		s.abort(errors.Join(errors.New("The server ended early."), err))
		_, _ = serverIn.Close(), serverOut.Close() // Closing an io.Pipe cannot fail.
	})
	running.Go(func() {
		s.abort(s.conn.Serve(ctx, s.handle))
		_, _ = clientIn.Close(), clientOut.Close()
	})
	return func() {
		defer stopServer()
		defer time.AfterFunc(shutdownGrace, stopServer).Stop()
		if s.conn.Call(serverCtx, protocol.MethodShutdown, nil, nil) == nil {
			s.conn.Notify(protocol.MethodExit, nil)
		} else {
			stopServer()
		}
		running.Wait()
	}
}

func (s *session) initialize(ctx context.Context) error {
	type object = map[string]any
	_, err := call[json.RawMessage](ctx, s, protocol.MethodInitialize, object{
		"clientInfo":       object{"name": "agent-ls command line"},
		"workspaceFolders": []object{{"uri": uri.File(s.Dir), "name": filepath.Base(s.Dir)}},
		"capabilities":     object{"experimental": object{"agent": agentproto.ClientFlags{Approve: true}}},
	})
	if err == nil {
		s.conn.Notify(protocol.MethodInitialized, object{})
	}
	return err
}

// call sends a request and decodes its result. Its error is a message for the user, without a JSON-RPC code.
func call[T any](ctx context.Context, s *session, method string, params any) (result T, err error) {
	err = s.conn.Call(ctx, method, params, &result)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
		if errors.Is(err, context.Canceled) {
			err = errCancelled
		}
	} else if coded, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		err = errors.New(coded.Message)
	}
	return result, err
}

func (s *session) handle(ctx context.Context, msg rpc.Message) (any, error) {
	switch msg.Method {
	case protocol.MethodProgress:
		progress, err := rpc.Decode[struct{ Token, Value json.RawMessage }](msg.Params)
		switch string(progress.Token) {
		case streamToken:
			s.onEvent(progress.Value)
		case workToken:
			s.onWork()
		}
		return nil, err
	case protocol.MethodWindowShowMessage:
		shown, err := rpc.Decode[struct{ Message string }](msg.Params)
		if err == nil {
			s.onProblem(shown.Message)
		}
		return nil, err
	case agentproto.MethodApprove:
		question, err := rpc.Decode[agentproto.Question](msg.Params)
		return rpc.Later(func() (any, error) { return s.decide(ctx, question) }), err
	}
	if msg.IsCall {
		return nil, jsonrpc2.NewError(jsonrpc2.MethodNotFound, "The command line does not answer "+msg.Method)
	}
	return nil, nil
}

func (s *session) warnOnce(message string) {
	if _, shown := s.shownProblems.LoadOrStore(message, true); !shown {
		s.note(yellow, "warning: "+message)
	}
}

// nameOf returns a URI's path, relative to the workspace where it lies within.
func (s *session) nameOf(fileURI string) string {
	parsed, err := uri.Parse(fileURI)
	if err != nil {
		return fileURI
	}
	resolved, _ := filepath.EvalSymlinks(s.Dir)
	for _, dir := range []string{s.Dir, resolved} {
		if name, err := filepath.Rel(dir, parsed.FsPath()); err == nil && filepath.IsLocal(name) {
			return oneLine(filepath.ToSlash(name))
		}
	}
	return oneLine(parsed.FsPath())
}
