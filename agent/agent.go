// Package agent runs turns: it asks the model, passes each tool call through the gate,
// applies and journals what is allowed, and reports all of it as events.
package agent

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/config"
	"agent-ls/internal/llm/models"
	"agent-ls/internal/mcp"
	"agent-ls/internal/shell/snapshot"
	"agent-ls/internal/store"
	"agent-ls/internal/store/history"
	"agent-ls/internal/store/journal"
	"agent-ls/internal/workspace"
	"agent-ls/tools"
)

// Options are fixed for the life of an Agent.
type Options struct {
	Workspace *workspace.Workspace
	Language  tools.Language
	// FilesChanged is told of every change of files, by a turn or an undo.
	FilesChanged func(turnID string, uris []string)
	// Editor names the client, for the model.
	Editor   string
	StateDir string
	Environ  []string
	Getenv   func(string) string
}

// Agent is safe for concurrent use.
type Agent struct {
	opts        Options
	ws          *workspace.Workspace
	tracker     *snapshot.Tracker
	commandTurn chan struct{}
	turns       atomic.Int32

	mu      sync.Mutex
	setup   *setup
	running map[string]*running // by turn
	// granted holds the allowances that last for a conversation, by its id.
	granted map[string][]allowance
	// warnedIn holds the conversation that last showed each warning.
	warnedIn map[string]string
}

// setup is what follows from the settings and the first folder. A turn keeps the one that it began with.
type setup struct {
	settings config.Settings
	catalog  *models.Catalog
	pool     *mcp.Pool
	*state
}

// state is a workspace's stored state.
type state struct {
	dir           string
	conversations *history.Store
	journal       *journal.Journal
	approvals     approvalFile
	pruned        time.Time // guarded by Agent.mu
}

// New does no I/O. Configure must be called before anything else.
func New(opts Options) *Agent {
	return &Agent{
		opts: opts, ws: opts.Workspace,
		tracker:     snapshot.New(filepath.Join(opts.StateDir, "scratch")),
		commandTurn: make(chan struct{}, 1),
		running:     map[string]*running{},
		granted:     map[string][]allowance{},
		warnedIn:    map[string]string{},
	}
}

// Configure takes up new settings or workspace folders. The function that it returns ends what
// they replaced, which can take a moment.
func (a *Agent) Configure(settings config.Settings) (retire func()) {
	a.ws.SetSecrets(settings.Secrets)
	first := ""
	if folders := a.ws.Folders(); len(folders) > 0 {
		first = folders[0].Real
	}
	dir := store.Dir(a.opts.StateDir, first)
	a.mu.Lock()
	defer a.mu.Unlock()
	old, next := a.setup, &setup{settings: settings, catalog: models.New(settings, a.opts.Getenv)}
	sameFolder := old != nil && old.dir == dir
	if sameFolder {
		next.state = old.state
	} else {
		next.state = &state{
			dir:           dir,
			conversations: history.NewStore(filepath.Join(dir, "conversations")),
			journal:       journal.New(filepath.Join(dir, "journal"), a.ws),
			approvals:     approvalFile(filepath.Join(dir, "approvals.jsonl")),
		}
	}
	if sameFolder && reflect.DeepEqual(old.settings.MCP, settings.MCP) {
		next.pool = old.pool
	} else if len(settings.MCP) > 0 {
		next.pool = mcp.NewPool(settings.MCP, first, a.environWithoutKeys(next.catalog))
	} else {
		next.pool = mcp.NewPool(nil, first, nil)
	}
	a.setup = next
	return func() {
		if old == nil {
			return
		}
		if old.catalog.Close(); old.pool != next.pool {
			old.pool.Close()
		}
	}
}

func (a *Agent) current() *setup {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.setup
}

func (a *Agent) environWithoutKeys(catalog *models.Catalog) []string {
	names := catalog.KeyVariables()
	return slices.DeleteFunc(slices.Clone(a.opts.Environ), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return catalog.Redact(value) != value || slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
	})
}

// Close ends the MCP servers. Turns end with their contexts.
func (a *Agent) Close() {
	current := a.current()
	current.pool.Close()
	current.catalog.Close()
	_ = a.tracker.Close()
}

// Status describes the model and the sandbox, and lists the problems of both and of MCP servers.
func (a *Agent) Status(ctx context.Context, startMCP bool) agentproto.Status {
	current := a.current()
	status := agentproto.Status{Sandbox: agentproto.Sandbox(tools.Sandbox(a.ws))}
	var err error
	if status.Model, err = current.catalog.DefaultID(ctx); err != nil {
		status.Problems = append(status.Problems, err.Error())
	}
	if startMCP {
		current.pool.Tools(ctx)
	}
	status.Problems = append(status.Problems, current.pool.Problems()...)
	if _, err := current.approvals.read(); err != nil {
		status.Problems = append(status.Problems, err.Error())
	}
	return status
}

// Models lists what the providers that are set up offer.
func (a *Agent) Models(ctx context.Context) (result agentproto.ListModelsResult) {
	listed, failures := a.current().catalog.List(ctx)
	for _, model := range listed {
		result.Models = append(result.Models, agentproto.Model(model))
	}
	for _, err := range failures {
		result.Problems = append(result.Problems, err.Error())
	}
	return result
}

// The reasons of an Error, beside those of llm.Reason.
const (
	reasonBusy     = "busy"
	reasonNotFound = "notFound"
	// ReasonInvalid is a request that makes no sense.
	ReasonInvalid = "invalid"
)

// Error is a failure whose message names the fix.
type Error struct {
	agentproto.Failure
	Message string
}

func (e *Error) Error() string { return e.Message }

func failure(reason, conversationID, format string, args ...any) error {
	return &Error{agentproto.Failure{Reason: reason, ConversationID: conversationID}, fmt.Sprintf(format, args...)}
}
