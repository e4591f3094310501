// Package lsp is the language server. Its handlers decode, delegate and encode; a file holds one feature.
package lsp

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/panics"

	"agent-ls/agent"
	"agent-ls/internal/rpc"
	"agent-ls/internal/workspace"
)

// Options configure Serve.
type Options struct {
	Version string
	// Environ stands for the process's environment; nil means that itself.
	Environ []string
}

// Serve speaks LSP until the client exits, the input ends or ctx does.
// It fails where the input is not LSP, or the client exits without a shutdown.
func Serve(ctx context.Context, in io.Reader, out io.Writer, opts Options) error {
	if opts.Environ == nil {
		opts.Environ = os.Environ()
	}
	ctx, exit := context.WithCancelCause(ctx)
	defer exit(nil)
	s := &server{opts: opts, conn: rpc.New(in, out), exit: exit}
	s.life, s.endWork = context.WithCancel(ctx)
	err := s.conn.Serve(ctx, s.handle)
	s.close()
	if cause := context.Cause(ctx); errors.Is(cause, errNoShutdown) {
		return cause
	}
	return err
}

var errNoShutdown = errors.New("the client sent exit without shutdown")

type server struct {
	opts Options
	conn *rpc.Conn
	exit context.CancelCauseFunc
	// life ends at shutdown, and all work with it.
	life    context.Context
	endWork context.CancelFunc

	// Only the read loop uses phase. The rest of this group is set once, by initialize.
	phase  phase
	client client
	ws     *workspace.Workspace
	agent  *agent.Agent

	settings    settings
	jobs        jobs
	questions   questions
	chats       chats
	typing      typing
	diagnostics diagnostics
	undo        undoState
	paths       pathCache

	mu         sync.Mutex
	background conc.WaitGroup
	closed     bool
}

func (s *server) getenv(name string) string {
	for _, entry := range slices.Backward(s.opts.Environ) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// spawn runs work that no request waits for. It must end with s.life.
func (s *server) spawn(work func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	s.background.Go(func() {
		if p := panics.Try(work); p != nil {
			slog.Error("panic", "value", p.Value, "stack", string(p.Stack))
		}
	})
}

func (s *server) close() {
	s.endWork()
	s.mu.Lock()
	s.closed = true
	running := s.agent
	s.mu.Unlock()
	s.background.Wait()
	if running != nil {
		running.Close()
	}
}
