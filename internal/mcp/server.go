package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/sourcegraph/conc"

	"agent-ls/internal/config"
)

// A server outlives its attempts: when one ends, the next use makes another.
type server struct {
	name     string
	settings config.MCPServer
	all      []string // the names of the pool's servers
	dir      string
	env      []string
	limits   *limits
	life     context.Context
	tasks    conc.WaitGroup

	mu      sync.Mutex // guards the rest
	current *attempt
	// tools stay listed while a server that died starts again, so that the model's prompt does not change.
	tools    []listedTool
	leftOut  []string
	failure  string // why it last did not start
	failedAt time.Time
	death    string // why it last stopped
	noisy    bool
}

// An attempt is one run of a server's program, or one session at its URL.
type attempt struct {
	ctx   context.Context
	stop  context.CancelCauseFunc
	since time.Time
	// settled closes once session or err is set.
	settled chan struct{}
	session *sdk.ClientSession
	err     error
	// ended closes once all is cleaned up and reported.
	ended chan struct{}
}

// start returns the current attempt, or makes a new one where that has ended.
func (s *server) start() *attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a := s.current; a != nil && (a.ctx.Err() == nil || !closed(a.settled) || time.Since(s.failedAt) < s.limits.retry) {
		return a
	}
	a := &attempt{since: time.Now(), settled: make(chan struct{}), ended: make(chan struct{})}
	a.ctx, a.stop = context.WithCancelCause(s.life)
	if s.life.Err() != nil {
		a.err = errors.New("agent-ls is shutting down")
		close(a.settled)
		return a
	}
	previous := s.current
	s.current = a
	s.tasks.Go(func() {
		defer close(a.ended)
		if previous != nil {
			<-previous.ended // It may hold a port or a lock.
		}
		s.run(a)
	})
	return a
}

// wait returns when everything has ended, once life is cancelled.
func (s *server) wait() {
	s.start() // It starts nothing now, but lets a start that is under way finish first.
	s.tasks.Wait()
}

func (s *server) run(a *attempt) {
	changed := make(chan struct{}, 1)
	late := time.AfterFunc(s.limits.start, func() { a.stop(fmt.Errorf("it did not answer within %v", s.limits.start)) })
	link, err := s.connect(a, changed)
	if err == nil {
		err = s.list(a.ctx, a.session)
	}
	late.Stop()

	started := err == nil
	var watcher conc.WaitGroup
	if started {
		close(a.settled)
		watcher.Go(func() { a.stop(errors.Join(errLost, a.session.Wait())) })
		s.follow(a, changed)
	}
	a.stop(err)
	why := s.clean(link.close(context.Cause(a.ctx)))
	if a.session != nil {
		_ = a.session.Close() // The server is gone or going.
	}
	watcher.Wait()

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.life.Err() != nil:
		s.tools = nil
	case started:
		s.death = s.report("stopped, and starts again when it is next used: " + why)
	default:
		s.tools, s.failedAt = nil, time.Now()
		s.failure = s.report(fmt.Sprintf("did not start (check [mcp.%s] in the settings): %s", s.name, why))
	}
	if !started {
		a.err = errors.New(s.report("did not start: " + why))
		close(a.settled)
	}
}

var errLost = errors.New("the connection closed")

func newClient(changed chan<- struct{}) *sdk.Client {
	return sdk.NewClient(&sdk.Implementation{Name: "agent-ls", Version: "1"}, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) {
			select {
			case changed <- struct{}{}:
			default:
			}
		},
	})
}

// follow keeps the tools up to date until the attempt ends.
func (s *server) follow(a *attempt, changed <-chan struct{}) {
	for {
		select {
		case <-a.ctx.Done():
			return
		case <-changed:
			ctx, cancel := context.WithTimeout(a.ctx, s.limits.start)
			_ = s.list(ctx, a.session) // The old list stays, and a lost connection is reported anyway.
			cancel()
		}
	}
}

func (s *server) offered() []listedTool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tools
}

func (s *server) problems() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	problems := []string{s.failure, s.death}
	if a := s.current; a != nil && s.failure == "" && s.death == "" && !closed(a.settled) && time.Since(a.since) > s.limits.wait/2 {
		problems = append(problems, s.report("is slow to start. Its tools are added when it answers; if it is downloaded on each start, install it instead."))
	}
	if s.noisy {
		problems = append(problems, s.report("writes text that is not MCP to its standard output. That text is skipped; have the server log to standard error."))
	}
	return append(slices.DeleteFunc(problems, func(p string) bool { return p == "" }), s.leftOut...)
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
