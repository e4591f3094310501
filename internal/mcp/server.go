package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/sourcegraph/conc"

	"agent-ls/internal/config"
	"agent-ls/internal/mcp/oauth"
)

// server is one entry of the settings. When its program exits or its session is lost, the next use starts a new attempt.
type server struct {
	name     string
	settings config.MCPServer
	allNames []string // the names of the pool's servers
	dir      string
	env      []string
	limits   *limits
	poolCtx  context.Context
	tasks    conc.WaitGroup
	login    *oauth.Handler

	prompts   listing[Prompt]
	resources listing[Resource]
	// toolsChanged says that the tools have to be listed again before a model is offered them.
	toolsChanged atomic.Bool

	mu      sync.Mutex // guards the rest
	current *attempt
	// tools stay listed while a server that died starts again, so that the model's prompt does not change.
	tools         []listedTool
	leftOut       []string // a message for each tool that cannot be offered
	instructions  string
	relisting     relisting
	whyNotStarted string
	// refusedLogin is the stamp of the login, or of the lack of one, with which the server last refused to start.
	refusedLogin string
	failedAt     time.Time
	whyStopped   string
	noisy        bool // it wrote something other than MCP to its standard output
}

// An attempt is one run of a server's program, or one session at its URL.
type attempt struct {
	ctx   context.Context
	stop  context.CancelCauseFunc
	since time.Time
	// waitDeadline is how long a turn waits for it. Only a first start is waited for, so a broken server delays one turn.
	waitDeadline time.Time
	// ready closes once session or err is set.
	ready   chan struct{}
	session *sdk.ClientSession
	err     error
	// ended closes once the program or session is gone, and the server's fields say why.
	ended chan struct{}
}

// start returns the current attempt, or begins a new one if that has ended. After a failure to start it keeps
// returning the failed attempt until limits.retry has passed.
func (s *server) start() *attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a := s.current; a != nil {
		alive := a.ctx.Err() == nil || !isClosed(a.ready)
		if alive || time.Since(s.failedAt) < s.limits.retry && !s.hasNewLogin() {
			return a
		}
	}
	a := &attempt{since: time.Now(), ready: make(chan struct{}), ended: make(chan struct{})}
	a.ctx, a.stop = context.WithCancelCause(s.poolCtx)
	if s.poolCtx.Err() != nil {
		a.err = errors.New("agent-ls is shutting down")
		close(a.ready)
		return a
	}
	previous := s.current
	if previous == nil || s.hasNewLogin() {
		a.waitDeadline, s.whyNotStarted, s.whyStopped, s.refusedLogin = a.since.Add(s.limits.wait), "", "", ""
	} else {
		a.waitDeadline = previous.waitDeadline
	}
	s.current = a
	s.tasks.Go(func() {
		defer close(a.ended)
		if previous != nil {
			<-previous.ended // The old process may still hold a port or a lock.
		}
		s.run(a)
	})
	return a
}

// wait returns when all of the server's goroutines have ended. The pool's context must be cancelled first.
func (s *server) wait() {
	s.start() // With poolCtx cancelled this starts nothing, but it waits for a concurrent start to add its task.
	s.tasks.Wait()
}

// run connects, lists the tools and waits until the attempt is stopped. Then it records why it ended.
func (s *server) run(a *attempt) {
	late := time.AfterFunc(s.limits.start, func() { a.stop(fmt.Errorf("it did not answer within %v", s.limits.start)) })
	link, err := s.connect(a)
	if err == nil {
		s.prompts.changed.Store(true)
		s.resources.changed.Store(true)
		s.toolsChanged.Store(false)
		err = s.list(a.ctx, a.session)
	}
	late.Stop()

	started := err == nil
	var watcher conc.WaitGroup
	if started {
		close(a.ready)
		watcher.Go(func() { a.stop(errors.Join(errClosed, a.session.Wait())) })
		<-a.ctx.Done()
	}
	a.stop(err)
	why := s.clean(link.close(context.Cause(a.ctx)))
	needsLogin := link.needsLogin(context.Cause(a.ctx))
	if a.session != nil {
		_ = a.session.Close() // The server is gone or going.
	}
	watcher.Wait()

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.poolCtx.Err() != nil:
		s.tools = nil
	case needsLogin:
		if !started {
			s.tools, s.instructions, s.failedAt = nil, "", time.Now()
		}
		s.refusedLogin, s.whyStopped = s.login.Stamp(), ""
		s.whyNotStarted = s.report("needs you to sign in. Run `" + s.loginCommand() + "`, or put a valid token in its headers.")
	case started:
		s.whyStopped = s.report("stopped, and starts again when it is next used: " + why)
	default:
		s.tools, s.instructions, s.failedAt, s.refusedLogin = nil, "", time.Now(), ""
		s.whyNotStarted = s.report(fmt.Sprintf("did not start (check [mcp.%s] in the settings): %s", s.name, why))
	}
	if !started {
		a.err = errors.New(s.report("did not start: " + why))
		if needsLogin {
			a.err = errors.New(s.whyNotStarted)
		}
		close(a.ready)
	}
}

var errClosed = errors.New("the connection closed")

// newClient's handlers make the SDK subscribe to changes, which a server of the newest protocol sends only then.
func (s *server) newClient() *sdk.Client {
	return sdk.NewClient(&sdk.Implementation{Name: "agent-ls", Version: "1"}, &sdk.ClientOptions{
		Capabilities:               &sdk.ClientCapabilities{},
		ToolListChangedHandler:     func(context.Context, *sdk.ToolListChangedRequest) { s.toolsChanged.Store(true) },
		PromptListChangedHandler:   func(context.Context, *sdk.PromptListChangedRequest) { s.prompts.changed.Store(true) },
		ResourceListChangedHandler: func(context.Context, *sdk.ResourceListChangedRequest) { s.resources.changed.Store(true) },
	})
}

func (s *server) newMender() *mender {
	return &mender{notified: func(method string) {
		switch method {
		case "notifications/tools/list_changed":
			s.toolsChanged.Store(true)
		case "notifications/prompts/list_changed":
			s.prompts.changed.Store(true)
		case "notifications/resources/list_changed":
			s.resources.changed.Store(true)
		}
	}}
}

// runningSession returns nil unless the server has started, and has not stopped since.
func (s *server) runningSession() *sdk.ClientSession {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.current.isRunning() {
		return nil
	}
	return s.current.session
}

func (a *attempt) isRunning() bool { return a != nil && isClosed(a.ready) && a.ctx.Err() == nil }

func (s *server) offered() []listedTool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tools
}

func (s *server) problems() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hasNewLogin() {
		return nil
	}
	problems := []string{s.whyNotStarted, s.whyStopped, s.prompts.lastProblem(), s.resources.lastProblem()}
	a := s.current
	isSlow := a != nil && !isClosed(a.ready) && time.Since(a.since) > s.limits.wait/2
	if isSlow && s.whyNotStarted == "" && s.whyStopped == "" {
		problems = append(problems, s.report("is slow to start. Its tools are added when it answers; "+
			"if it is downloaded on each start, install it instead."))
	}
	if s.noisy {
		problems = append(problems, s.report("writes text that is not MCP to its standard output. "+
			"That text is skipped; have the server log to standard error."))
	}
	return append(slices.DeleteFunc(problems, func(p string) bool { return p == "" }), s.leftOut...)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
