package tools

import (
	"context"
	"slices"
	"strings"
	"sync"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/mcp"
	"agent-ls/internal/policy"
	"agent-ls/internal/text"
)

var builtIn = sync.OnceValue(func() []*Tool {
	return []*Tool{
		fileRead(), fileWrite(), fileEdit(), applyPatch(), fileSearch(), fileFind(), fileMove(), fileDelete(),
		directoryList(), directoryCreate(), directoryDelete(),
		shellRun(), shellJob(), webFetch(), codeDiagnostics(), codeLookup(), codeRename(),
	}
})

// Registry is the built-in tools and those of MCP servers.
type Registry []*Tool

// NewRegistry returns the built-in tools and the given MCP tools, which it will call through the pool.
func NewRegistry(pool *mcp.Pool, remote []mcp.Tool) Registry {
	registry := slices.Clone(builtIn())
	for _, tool := range remote {
		registry = append(registry, mcpTool(pool, tool))
	}
	return registry
}

// Names lists the names of all the tools, available or not.
func (r Registry) Names() (names []string) {
	for _, t := range r {
		names = append(names, t.name)
	}
	return names
}

// List describes every tool to a client.
func (r Registry) List(env *Env) []agentproto.Tool {
	var list []agentproto.Tool
	for _, t := range r {
		list = append(list, agentproto.Tool{
			Name: t.name, Title: t.title, Description: t.description, Category: t.category, Tags: t.tags,
			InputSchema: t.schema(), Risk: policy.Effects{Action: t.action}.Risk(), Available: t.isAvailable(env),
		})
	}
	return list
}

// Offer describes the available tools to a model. It gets only one of the two edit tools, though it can call both.
func (r Registry) Offer(env *Env) []llm.Tool {
	var offer []llm.Tool
	for _, t := range r {
		isEditTool := t.name == "file_edit" || t.name == "apply_patch"
		if t.isAvailable(env) && (!isEditTool || t.name == env.Model.EditTool()) {
			offer = append(offer, llm.Tool{Name: t.name, Description: t.description, Schema: t.offered()})
		}
	}
	return offer
}

// CanonicalName turns the other accepted spellings of a tool's name, such as file.read, into its own.
func CanonicalName(name string) string { return policy.CanonicalName(name) }

func (r Registry) find(name string) *Tool {
	i := slices.IndexFunc(r, func(t *Tool) bool { return t.name == name })
	if i < 0 {
		i = slices.IndexFunc(r, func(t *Tool) bool { return CanonicalName(t.name) == CanonicalName(name) })
	}
	if i < 0 {
		return nil
	}
	return r[i]
}

// OnlyLooks reports whether calls of a tool change nothing, and so may run side by side.
func (r Registry) OnlyLooks(name string) bool {
	t := r.find(name)
	return t == nil || t.action.OnlyLooks()
}

// Prepare checks a call and plans it. It returns a plan even beside an error, with as much as it has found out.
func (r Registry) Prepare(ctx context.Context, env *Env, name, arguments string) (*Plan, error) {
	t := r.find(name)
	if t == nil {
		return r.planUnknown(env, name)
	}
	plan := &Plan{Tool: t.name, Summary: t.title, Effects: policy.Effects{Tool: t.name, Action: t.action}}
	defer plan.finish()
	switch {
	case t.isAvailable(env):
	case env.hasFolders():
		return plan, failed("%s needs a language server, and neither the editor's agent-ls plugin nor the PATH has one. Use the other tools.", t.name)
	default:
		return plan, failed("%s needs a workspace. Ask the user to open a project's folder.", t.name)
	}
	object, err := parseObject(arguments)
	if err != nil {
		return plan, err
	}
	return plan, t.prepare(ctx, env, object, plan)
}

func (r Registry) planUnknown(env *Env, name string) (*Plan, error) {
	var known []string
	for _, tool := range r.Offer(env) {
		known = append(known, tool.Name)
	}
	name = oneLine(text.Cut(name, 100))
	plan := &Plan{Tool: name, Summary: "Unknown tool '" + name + "'", Effects: policy.Effects{Tool: name}}
	plan.finish()
	return plan, failed("There is no tool %q. Use one of: %s.", name, strings.Join(known, ", "))
}
