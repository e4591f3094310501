// Package lsp is the front end for editors: it speaks the Language Server Protocol, and our agent/* methods on top of it.
// Its handlers decode a message, delegate to internal/session or internal/chatfile, and encode the result.
//
// Start with the tables of methods in dispatch.go. Each other file holds one feature.
package lsp

import (
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"

	"agent-ls/internal/chatfile"
	"agent-ls/internal/rpc"
	"agent-ls/internal/session"
	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/mirror"
)

// Options configure Serve.
type Options struct {
	Version string
	// Environ stands for the process's environment; nil means that itself.
	Environ []string
	// Unconfined allows any path, runs commands with no sandbox, and asks nothing. It is for throw-away containers.
	Unconfined bool
}

// Serve speaks LSP until the client exits, the input ends or ctx does.
// It fails where the input is not LSP, or the client exits without a shutdown.
func Serve(ctx context.Context, in io.Reader, out io.Writer, opts Options) error {
	if opts.Environ == nil {
		opts.Environ = os.Environ()
	}
	ctx, exit := context.WithCancelCause(ctx)
	defer exit(nil)
	s := &server{opts: opts, conn: rpc.New(in, out), life: ctx, exit: exit}
	err := s.conn.Serve(ctx, s.handle)
	if started := s.toClose.Load(); started != nil {
		started.Close()
	}
	if cause := context.Cause(ctx); errors.Is(cause, errNoShutdown) {
		return cause
	}
	return err
}

var errNoShutdown = errors.New("the client sent exit without shutdown")

// server is one connection to an editor. It is the session's Frontend, and the Editor of the chat files.
type server struct {
	opts Options
	conn *rpc.Conn
	// life ends when exit is called.
	life context.Context
	exit context.CancelCauseFunc

	// Only the read loop uses phase. The rest of this group is set once, by initialize.
	phase   phase
	client  client
	docs    *mirror.Mirror
	session *session.Session
	ws      *workspace.Workspace
	chats   *chatfile.Chats
	// toClose is the session again, for Serve, which can return while the read loop is still in initialize.
	toClose atomic.Pointer[session.Session]

	typing         mirror.Typing
	diagnostics    diagnostics
	progressTokens atomic.Int64
}

// StateChanged updates the two places that show questions and actions without being asked.
func (s *server) StateChanged() {
	s.publishDiagnostics()
	s.refreshLenses()
}

// AnswerMoved keeps a question's diagnostic on the last line of its answer.
func (s *server) AnswerMoved() { s.publishDiagnostics() }
