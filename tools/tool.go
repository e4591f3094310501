// Package tools says what a tool is, and holds the built-in ones, a file each.
//
// A tool only says what it would do: preparing a call yields a Plan and has no side effect.
// The agent decides whether the plan may run, and applies its changes.
package tools

import (
	"context"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/store/history"
	"agent-ls/internal/workspace"
)

// Tool is one thing that a model or a client can call.
type Tool struct {
	name, title, description string
	category                 string
	tags                     []string
	risk                     agentproto.Risk
	params                   []param
	// schema is set instead of params by a tool that validates its own arguments.
	schema json.RawMessage
	// available is nil for a tool that needs only a workspace.
	available func(*Env) bool
	prepare   func(context.Context, *Env, args, *Plan) error
}

// Plan is what a call would do.
type Plan struct {
	// Tool is the tool's own name, however the caller spelled it.
	Tool    string
	Summary string
	Risk    agentproto.Risk
	// Warnings are for the user who is asked.
	Warnings []string
	// Paths are all that the call touches. Sensitive names the secret and protected ones.
	Paths     []workspace.Path
	Sensitive []string
	// Writes is set by every tool that changes files. Changes are applied by the caller, before Run.
	Writes  bool
	Changes []workspace.Change
	// Command is set where the call runs one.
	Command *Command
	// MustAsk says that no setting, rule or allowance covers the call.
	MustAsk bool
	// Run finishes the call.
	Run func(context.Context) (Result, error)
}

// Result is what a call gives the client, the model and the journal.
type Result struct {
	agentproto.ToolResult
	Images []llm.Image
	// Incomplete says that the model gets less than Content first held.
	Incomplete bool

	seen map[string]history.Seen
	read *reading
}

func success(message, content string, data map[string]any) Result {
	return Result{ToolResult: agentproto.ToolResult{OK: true, Message: oneLine(message), Content: content, Data: data}}
}

// reports is the Run of a plan whose changes are all that it does.
func reports(result Result) func(context.Context) (Result, error) {
	return func(context.Context) (Result, error) { return result, nil }
}

// Failure turns an error into a result. Lines after its first are only for the model.
func Failure(err error) Result {
	result := agentproto.ToolResult{Code: workspace.CodeOf(err)}
	if invalid, ok := asFaults(err); ok {
		result.Code, result.Errors = agentproto.CodeInvalidArguments, invalid
	}
	var more bool
	if result.Message, _, more = strings.Cut(err.Error(), "\n"); more {
		result.Content = err.Error()
	}
	result.Message = oneLine(result.Message)
	return Result{ToolResult: result}
}

func failed(format string, args ...any) error {
	return workspace.Errorf(agentproto.CodeFailed, format, args...)
}

func (t *Tool) isAvailable(env *Env) bool {
	if t.available != nil {
		return t.available(env)
	}
	return env.hasFolders()
}

func (t *Tool) inputSchema() json.RawMessage {
	if t.schema != nil {
		return t.schema
	}
	return schemaOf(t.params)
}
