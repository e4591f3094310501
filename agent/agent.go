// Package agent runs turns. A turn asks the model, takes each of its tool calls through the pipeline,
// and repeats until the model is done. All of it is stored, and reported as events.
//
// Start with Chat (chat.go), which sets up a turn, then loop (turn.go), then runCalls (pipeline.go).
package agent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/policy"
	"agent-ls/internal/shell/background"
	"agent-ls/internal/shell/snapshot"
	"agent-ls/internal/shell/survey"
	"agent-ls/internal/workspace"
	"agent-ls/tools"
)

// Options are fixed for the life of an Agent.
type Options struct {
	Workspace *workspace.Workspace
	Language  tools.Language
	// FilesChanged is told of every change of files, by a turn or an undo.
	FilesChanged func(turnID string, uris []string)
	// RefreshSettings, if set, is called before each decision about a call. It should call Configure where the
	// settings have changed, so that a new deny rule binds the turns that are already running.
	RefreshSettings func()
	// IsClosing, if set, reports whether the editor has gone, so that a turn which that ends does not count as stopped by the user.
	IsClosing func() bool
	// ShellJobs holds the background commands. If it is nil, the agent makes its own.
	ShellJobs *background.Table
	// Editor names the client, for the model.
	Editor   string
	StateDir string
	Environ  []string
	Getenv   func(string) string
}

// Agent is safe for concurrent use.
type Agent struct {
	opts    Options
	ws      *workspace.Workspace
	survey  survey.Survey
	tracker *snapshot.Tracker
	// commandSlot is held by the one command that may run at a time.
	commandSlot     chan struct{}
	turnsRunning    atomic.Int32
	languageServers ownServers

	mu      sync.Mutex
	setup   *setup
	running map[string]*runningTurn // by turn id
	// granted holds the allowances for a conversation that could not be stored, by its id.
	granted map[string][]policy.Allowance
	// declined holds the hooks and formatters of repositories that the user has said no to, so that they are asked only once.
	declined []policy.Allowance
}

// New does no I/O. Configure must be called before anything else.
func New(opts Options) *Agent {
	opts.ShellJobs = cmp.Or(opts.ShellJobs, &background.Table{})
	return &Agent{
		opts: opts, ws: opts.Workspace,
		tracker:     snapshot.New(filepath.Join(opts.StateDir, "scratch")),
		commandSlot: make(chan struct{}, 1),
		running:     map[string]*runningTurn{},
		granted:     map[string][]policy.Allowance{},
	}
}

// Close ends the background commands, the language servers and the MCP servers. Turns end with their contexts.
func (a *Agent) Close() {
	a.opts.ShellJobs.Close()
	a.languageServers.Close()
	current := a.current()
	current.mcp.Close()
	current.catalog.Close()
	_ = a.tracker.Close()
}

// Status describes the model and the sandbox, and lists the problems of both and of MCP servers.
func (a *Agent) Status(ctx context.Context, startMCP bool) agentproto.Status {
	current, release := a.hold()
	defer release()
	model, err := current.catalog.DefaultID(ctx)
	status := agentproto.Status{Model: model, Mode: current.modeFor(Request{}), Sandbox: agentproto.Sandbox(tools.Sandbox(a.ws))}
	status.RememberedMode, status.Efforts = current.rememberedMode(), current.catalog.Efforts(model)
	if err != nil {
		status.AddProblems(agentproto.TopicModel, err.Error())
	}
	status.AddProblems(agentproto.TopicFiles, a.fileProblems()...)
	a.describeServers(current, &status)
	registry := current.registry(ctx, startMCP)
	status.AddProblems(agentproto.TopicMCP, current.mcp.Problems()...)
	if startMCP {
		status.AddProblems(agentproto.TopicMCP, current.idleDenyRules(registry)...)
	}
	if _, err := current.approvals.read(); err != nil {
		status.AddProblems(agentproto.TopicSettings, err.Error())
	}
	return status
}

// Models lists the models of every provider that is set up.
func (a *Agent) Models(ctx context.Context) (result agentproto.ListModelsResult) {
	catalog := a.current().catalog
	listed, failures := catalog.List(ctx)
	for _, model := range listed {
		result.Models = append(result.Models, agentproto.Model{ID: model.ID, Default: model.Default, Efforts: catalog.Efforts(model.ID)})
	}
	result.ProblemsByProvider = map[string]string{}
	for _, provider := range slices.Sorted(maps.Keys(failures)) {
		result.Problems = append(result.Problems, failures[provider].Error())
		result.ProblemsByProvider[provider] = failures[provider].Error()
	}
	return result
}

// Tools describes every tool. It starts the MCP servers, and includes the tools of those that are ready in time.
func (a *Agent) Tools(ctx context.Context) []agentproto.Tool {
	current, release := a.hold()
	defer release()
	return current.registry(ctx, true).List(&tools.Env{Workspace: a.ws, Language: a.languageOffer(current)})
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
