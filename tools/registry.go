package tools

import (
	"context"
	"slices"
	"strings"
	"sync"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/mcp"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

const maxSummaryBytes = 300

var builtIn = sync.OnceValue(func() []*Tool {
	return []*Tool{
		fileRead(), fileWrite(), fileEdit(), fileSearch(), fileFind(), fileMove(), fileDelete(),
		directoryList(), directoryCreate(), directoryDelete(),
		shellRun(), codeDiagnostics(), codeLookup(), codeRename(),
	}
})

// Registry is the built-in tools and those of MCP servers.
type Registry []*Tool

// NewRegistry adds some of a pool's tools to the built-in ones.
func NewRegistry(pool *mcp.Pool, remote []mcp.Tool) Registry {
	registry := slices.Clone(builtIn())
	for _, tool := range remote {
		registry = append(registry, mcpTool(pool, tool))
	}
	return registry
}

// List describes every tool to a client.
func (r Registry) List(env *Env) []agentproto.Tool {
	var list []agentproto.Tool
	for _, t := range r {
		list = append(list, agentproto.Tool{
			Name: t.name, Title: t.title, Description: t.description, Category: t.category, Tags: t.tags,
			InputSchema: t.inputSchema(), Risk: t.risk, Available: t.isAvailable(env),
		})
	}
	return list
}

// Offer describes the available tools to a model.
func (r Registry) Offer(env *Env) []llm.Tool {
	var offer []llm.Tool
	for _, t := range r {
		if t.isAvailable(env) {
			offer = append(offer, llm.Tool{Name: t.name, Description: t.description, Schema: t.inputSchema()})
		}
	}
	return offer
}

// CanonicalName undoes the other spellings that a caller may use.
func CanonicalName(name string) string {
	name = strings.NewReplacer(".", "_", "-", "_").Replace(strings.TrimSpace(name))
	if name == "file_list" {
		return "directory_list"
	}
	return name
}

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
	return t == nil || t.risk == agentproto.RiskSafe
}

// Prepare validates a call and plans it. Beside an error, the plan says as much as is known.
func (r Registry) Prepare(ctx context.Context, env *Env, name, arguments string) (*Plan, error) {
	t := r.find(name)
	if t == nil {
		var known []string
		for _, tool := range r.Offer(env) {
			known = append(known, tool.Name)
		}
		name = oneLine(text.Cut(name, 100))
		return &Plan{Tool: name, Summary: "Unknown tool '" + name + "'", Risk: agentproto.RiskSafe},
			failed("There is no tool %q. Use one of: %s.", name, strings.Join(known, ", "))
	}
	plan := &Plan{Tool: t.name, Summary: t.title, Risk: t.risk}
	if !t.isAvailable(env) {
		if env.hasFolders() {
			return plan, failed("%s needs the agent-ls plugin of this editor. Use the other tools.", t.name)
		}
		return plan, failed("%s needs a workspace. Ask the user to open a project's folder.", t.name)
	}
	parsed, err := parseArguments(t, arguments)
	if err == nil {
		err = t.prepare(ctx, env, parsed, plan)
	}
	if plan.Summary = oneLine(plan.Summary); len(plan.Summary) > maxSummaryBytes {
		plan.Summary = text.Cut(plan.Summary, maxSummaryBytes) + "..."
	}
	return plan, err
}

func oneLine(s string) string { return strings.ReplaceAll(text.Printable(s), "\n", `\n`) }

// reads notes a path that the call reads.
func (p *Plan) reads(ws *workspace.Workspace, path workspace.Path) {
	p.Paths = append(p.Paths, path)
	if ws.IsSecret(path) {
		p.flag(path.Name, " is a secret file.")
	}
}

// changes notes a path that the call changes, and refuses one that none may.
func (p *Plan) changes(ws *workspace.Workspace, path workspace.Path) error {
	p.Writes = true
	p.reads(ws, path)
	if workspace.IsProtected(path.Name) || workspace.IsProtected(path.Rel()) {
		p.flag(path.Name, " is a protected file: agent-ls, the editor or git acts on it unasked.")
	}
	return ws.CheckChangeable(path)
}

func (p *Plan) flag(name, why string) {
	const mostWarnings = 10
	p.raise(agentproto.RiskHigh)
	if p.Sensitive = append(p.Sensitive, name); len(p.Sensitive) <= mostWarnings {
		p.Warnings = append(p.Warnings, oneLine(name)+why)
	}
}

func (p *Plan) raise(risk agentproto.Risk) {
	if risk.Above(p.Risk) {
		p.Risk = risk
	}
}
