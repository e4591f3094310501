package language

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/shell"
	"agent-ls/internal/workspace"
)

const (
	idleTimeout = 10 * time.Minute
	// maxStarts is how often in a row a server that keeps dying is started.
	maxStarts = 3
)

// Host is what one call lends to the servers of our own.
type Host struct {
	Pool      *Pool
	Workspace *workspace.Workspace
	// Programs returns what Find has found.
	Programs func() []Program
	// MayRead reports whether a file's text may be given to a server.
	MayRead func(workspace.Path) bool
	// Permit returns why a server may not start, or nil. It may ask the user, so no time limit applies to it.
	Permit func(context.Context, Program) error
	// Sandbox returns a command, without its line, that has the limits under which a server runs.
	Sandbox func(context.Context) (shell.Command, error)
	// Limits changes whenever the result of Sandbox does. A server that was started under other limits is replaced.
	Limits string
}

// Pool holds the servers that run. Its zero value is ready, and it is safe for concurrent use.
type Pool struct {
	// idleAfter is idleTimeout, unless a test sets it.
	idleAfter time.Duration

	mu      sync.Mutex
	slots   map[string]*slot // by the server's name
	closed  bool
	running conc.WaitGroup
}

// slot is the newest process of one server.
type slot struct {
	*server
	// identity holds all that the process was started from.
	identity string
	// starts counts the processes that were started since one last answered.
	starts int
	idle   *time.Timer
}

func (h *Host) identity(p Program) string {
	return fmt.Sprint(p.Line(), p.extensions, p.options, h.Workspace.Folders(), h.Limits)
}

// running returns the server if it is up.
func (h *Host) running(p Program) *server {
	h.Pool.mu.Lock()
	defer h.Pool.mu.Unlock()
	s := h.Pool.slots[p.name]
	if s == nil || s.identity != h.identity(p) || s.life.Err() != nil {
		return nil
	}
	s.idle.Reset(cmp.Or(h.Pool.idleAfter, idleTimeout))
	return s.server
}

// start returns the server, and reports whether it had to be started. It does not wait for the server to be ready.
func (h *Host) start(ctx context.Context, p Program) (s *server, isNew bool, err error) {
	switch {
	case p.name == "":
		return nil, false, errNoServer
	case p.Path == "":
		return nil, false, fmt.Errorf("%w, such as %s", errNoServer, p.name)
	}
	if up := h.running(p); up != nil {
		return up, false, nil
	}
	if err := h.Permit(ctx, p); err != nil {
		return nil, false, fmt.Errorf("%s was not started, as %w", p.name, err)
	}
	command, err := h.Sandbox(ctx)
	if err != nil {
		return nil, false, fmt.Errorf("%s was not started: %w", p.name, err)
	}
	s, err = h.Pool.launch(p, h.identity(p), h.Workspace, command)
	return s, true, err
}

func (pool *Pool) launch(p Program, identity string, ws *workspace.Workspace, command shell.Command) (*server, error) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	next, old := &slot{identity: identity, starts: 1}, pool.slots[p.name]
	isSame := old != nil && old.identity == identity
	switch {
	case pool.closed:
		return nil, errStopped
	case isSame && old.life.Err() == nil:
		return old.server, nil // Another call has started it meanwhile.
	case isSame && !old.hasAnswered.Load():
		if old.starts == maxStarts {
			return nil, context.Cause(old.life)
		}
		next.starts += old.starts
	}
	if old != nil {
		old.end()
	}
	next.server = newServer(p, ws)
	pool.running.Go(func() { next.run(command) })
	next.idle = time.AfterFunc(cmp.Or(pool.idleAfter, idleTimeout), func() { pool.remove(next) })
	if pool.slots == nil {
		pool.slots = map[string]*slot{}
	}
	pool.slots[p.name] = next
	return next.server, nil
}

var errStopped = errors.New("the language server was stopped")

func (s *slot) end() {
	s.idle.Stop()
	s.stop(errStopped)
}

func (pool *Pool) remove(s *slot) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	s.end()
	if pool.slots[s.name] == s {
		delete(pool.slots, s.name)
	}
}

// Close ends every server, and waits for that.
func (pool *Pool) Close() {
	pool.mu.Lock()
	pool.closed = true
	for _, s := range pool.slots {
		s.end()
	}
	pool.mu.Unlock()
	pool.running.Wait()
}
