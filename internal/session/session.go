// Package session is everything that a front end can do: run, steer and stop turns, ask and answer questions, review
// and undo changes, list conversations, and report settings and status. It knows no protocol.
//
// A front end implements Frontend, calls New, and gives the session its folders with SetFolders (settings.go).
// To run a turn it starts a Job (jobs.go) and calls its Chat (turns.go).
package session

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/panics"

	"agent-ls/agent"
	"agent-ls/internal/agentproto"
	"agent-ls/internal/config"
	"agent-ls/internal/language"
	"agent-ls/internal/shell/background"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// Level is how serious a message to the user is.
type Level int

// The levels.
const (
	LevelInfo Level = iota
	LevelWarning
	LevelError
)

// Frontend is how a session reaches the user. Any goroutine may call its methods.
type Frontend interface {
	// Tell shows a short message. It must not wait for the user.
	Tell(level Level, message string)
	// Ask waits for the answer to a question. A front end that has no reliable prompt calls Session.AskPending.
	Ask(ctx context.Context, question agentproto.Question) (agentproto.Answer, error)
	// Offer prompts for the answer to a pending question. It may return without one, and ctx ends once there is one.
	Offer(ctx context.Context, question *Question)
	// NewProgress starts to show a job.
	NewProgress() Progress
	// FilesChanged says that a turn, an undo or a redo has changed files.
	FilesChanged(turnID string, uris []string)
	// StateChanged says that the pending questions, the findings, or what can be undone, may have changed.
	StateChanged()
}

// Options are fixed for the life of a Session.
type Options struct {
	Frontend Frontend
	// Buffers and Language may be nil, where the editor shares no documents and lends no language servers.
	Buffers  workspace.Buffers
	Language language.Servers
	// ReviewChanged is set by a front end that draws unreviewed changes, and gets each new list of them. It must not block.
	ReviewChanged func(agentproto.Review)
	// IsGone, if set, reports whether the connection to the editor has ended.
	IsGone func() bool
	// Unit is what the editor's columns count.
	Unit text.Unit
	// Version is that of agent-ls. Editor is the client's name, which the model is told.
	Version, Editor string
	Environ         []string
	// Unconfined allows any path, runs commands with no sandbox, and asks nothing. Only a flag may set it.
	Unconfined bool
}

// Session serves one editor window or terminal. It is safe for concurrent use.
type Session struct {
	opts     Options
	frontend Frontend
	ws       *workspace.Workspace
	agent    *agent.Agent
	// life ends with Stop, and all work ends with it.
	life context.Context
	stop context.CancelFunc

	settings  settings
	jobs      jobs
	shellJobs background.Table
	questions questions
	undo      undoState
	review    review
	findings  findings
	paths     pathCache
	// models is the last list that Models returned, or nil.
	models      atomic.Pointer[[]agentproto.Model]
	suggestions suggestions
	// shownNotices holds the lasting warnings that Tell has shown, for turns whose events nobody watches.
	shownNotices sync.Map

	mu         sync.Mutex // guards closed, and starting work in background
	closed     bool
	background conc.WaitGroup
}

// Error is a failure whose message names the fix.
type Error = agent.Error

// ReasonInvalid is the reason of an Error for a request that makes no sense.
const ReasonInvalid = agent.ReasonInvalid

// New makes a session that lasts until ctx ends or Stop is called. Call SetFolders next.
func New(ctx context.Context, opts Options) (*Session, error) {
	s := &Session{opts: opts, frontend: opts.Frontend}
	stateDir := config.StateDir(s.getenv)
	if stateDir == "" {
		return nil, &Error{Message: "agent-ls has nowhere to keep its state. Set HOME or XDG_STATE_HOME."}
	}
	own := []string{stateDir}
	if settingsFile := config.UserFile(s.getenv); settingsFile != "" {
		// The file is named apart from its folder, as it may be a link into a repository of dotfiles.
		own = append(own, filepath.Dir(settingsFile), settingsFile)
	}
	if opts.Language == nil {
		opts.Language = language.Borrowed{}
	}
	s.life, s.stop = context.WithCancel(ctx)
	s.ws = workspace.New(workspace.Options{
		Buffers: opts.Buffers, Unit: opts.Unit, Home: config.Home(s.getenv), Own: own, Unconfined: opts.Unconfined,
	})
	s.agent = agent.New(agent.Options{
		Workspace: s.ws, Language: opts.Language, FilesChanged: s.filesChanged, RefreshSettings: s.refreshSettings,
		ShellJobs: &s.shellJobs, Editor: opts.Editor, StateDir: stateDir, Environ: opts.Environ, Getenv: s.getenv,
		IsClosing: func() bool { return s.life.Err() != nil || opts.IsGone != nil && opts.IsGone() },
	})
	return s, nil
}

// Workspace is the user's files as the editor sees them.
func (s *Session) Workspace() *workspace.Workspace { return s.ws }

// Context ends when the session stops.
func (s *Session) Context() context.Context { return s.life }

// Tell shows the user a short message.
func (s *Session) Tell(level Level, message string) { s.frontend.Tell(level, message) }

// Go runs work that no request waits for. The work must end with Context, as Close waits for it.
func (s *Session) Go(work func()) {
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

// GoAndReport is Go for work that the user asked for. If the work fails, they are told.
func (s *Session) GoAndReport(work func() error) {
	s.Go(func() {
		s.refreshSettings()
		if err := work(); err != nil && !errors.Is(err, context.Canceled) {
			s.Tell(LevelError, err.Error())
		}
	})
}

// Stop cancels all work, and returns at once.
func (s *Session) Stop() { s.stop() }

// Close stops the session, waits for its background work, and ends its shell jobs and MCP servers.
func (s *Session) Close() {
	s.stop()
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.background.Wait()
	s.agent.Close()
}

// bound returns a context that ends with ctx or with the session, whichever is first.
func (s *Session) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	unhook := context.AfterFunc(s.life, cancel)
	return ctx, func() {
		unhook()
		cancel()
	}
}

func (s *Session) getenv(name string) string {
	for _, entry := range slices.Backward(s.opts.Environ) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}
