package agent

// The model is offered the built-in tools, and those of MCP servers that its provider takes. No provider lists what it
// takes, so we learn that from its refusals, and remember it for as long as the servers' settings stay the same.

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/mcp"
	"agent-ls/internal/policy"
	"agent-ls/internal/workspace"
	"agent-ls/tools"
)

// suspectGroups is how many requests may go into finding a tool that the provider refuses without naming it.
const suspectGroups = 16

// toolLimits is what one model's provider has shown that it does not take.
type toolLimits struct {
	mu sync.Mutex
	// count is the most tools in a request, or 0 where no limit is known.
	count int
	// refused holds the warning for each refused definition. A tool whose server has changed it gets another try.
	refused map[definition]string
}

func (l *toolLimits) setCount(count int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count = count
}

type definition struct{ name, description, schema string }

func definitionOf(tool mcp.Tool) definition {
	return definition{tool.Name, tool.Description, string(tool.Schema)}
}

// offer is the MCP tools of a turn.
type offer struct {
	// available is all that the servers have, and sent is what the model gets.
	available, sent []mcp.Tool
	// onTrial is left out of the next request, to see whether it then passes.
	onTrial []mcp.Tool
}

func (t *turn) toolLimits() *toolLimits {
	limits, _ := t.setup.mcp.limitsByModel.LoadOrStore(t.model.ID, &toolLimits{refused: map[definition]string{}})
	return limits.(*toolLimits)
}

// refreshTools takes up the tools that servers have added or removed since the last step, or that a slow one has brought.
func (t *turn) refreshTools(ctx context.Context) {
	if len(t.setup.settings.MCP) == 0 {
		return
	}
	t.offerTools(t.setup.mcp.Refreshed(ctx))
	t.ensureSystemPrompt()
}

// offerTools sets the turn's tools, and tells the user of any that the provider does not take. ensureSystemPrompt must
// follow: other tools start a new prefix, without the signed reasoning that was bound to the old one.
func (t *turn) offerTools(available []mcp.Tool) {
	t.registry = tools.NewRegistry(t.setup.mcp.Pool, available)
	limits := t.toolLimits()
	limits.mu.Lock()
	count, refused := limits.count, maps.Clone(limits.refused)
	limits.mu.Unlock()

	var sent []mcp.Tool
	for _, tool := range available {
		isDenied := slices.ContainsFunc(t.setup.deny, func(rule policy.Rule) bool { return rule.Pattern == "" && rule.Names(tool.Name) })
		warning, isRefused := refused[definitionOf(tool)]
		if isRefused && !isDenied {
			t.warn(agentproto.NoticeMCP, warning)
		}
		if !isDenied && !isRefused && !hasTool(t.offer.onTrial, tool.Name) {
			sent = append(sent, tool)
		}
	}
	room := count - len(tools.NewRegistry(nil, nil).Offer(&t.env))
	if count > 0 && len(sent) > max(room, 0) {
		var leftOut []mcp.Tool
		sent, leftOut = shareOut(sent, room)
		t.warn(agentproto.NoticeMCP, fmt.Sprintf("%s takes at most %d tools, so these %d are left out: %s. "+
			"To make room for them, put the tools that you do not need in approval.deny.", t.model.ID, count, len(leftOut), namesByServer(leftOut)))
	}
	t.offeredTools = tools.NewRegistry(t.setup.mcp.Pool, sent).Offer(&t.env)
	// With no workspace, none of them is offered after all.
	t.offer.available, t.offer.sent = available, slices.DeleteFunc(sent, func(tool mcp.Tool) bool {
		return !slices.ContainsFunc(t.offeredTools, func(offered llm.Tool) bool { return offered.Name == tool.Name })
	})
}

func hasTool(list []mcp.Tool, name string) bool {
	return slices.ContainsFunc(list, func(tool mcp.Tool) bool { return tool.Name == name })
}

// shareOut keeps room tools. The servers take turns, so that one with many tools does not push out the small ones.
func shareOut(all []mcp.Tool, room int) (kept, leftOut []mcp.Tool) {
	rank, counts := map[string]int{}, map[string]int{}
	for _, tool := range all {
		rank[tool.Name] = counts[tool.Server]
		counts[tool.Server]++
	}
	byRank := slices.SortedStableFunc(slices.Values(all), func(a, b mcp.Tool) int { return rank[a.Name] - rank[b.Name] })
	for _, tool := range all {
		if hasTool(byRank[:max(room, 0)], tool.Name) {
			kept = append(kept, tool)
		} else {
			leftOut = append(leftOut, tool)
		}
	}
	return kept, leftOut
}

func namesByServer(list []mcp.Tool) string {
	names := map[string][]string{}
	for _, tool := range list {
		names[tool.Server] = append(names[tool.Server], tool.Name)
	}
	var parts []string
	for _, server := range slices.Sorted(maps.Keys(names)) {
		parts = append(parts, fmt.Sprintf("%s of MCP server %q", workspace.ListNames(names[server]), server))
	}
	return strings.Join(parts, "; ")
}

// streamWithAcceptedTools makes a step's request. While the provider refuses the tools of MCP servers, it leaves those
// out and asks again. That ends, as each round either leaves out another tool or uses up a group of suspects.
func (t *turn) streamWithAcceptedTools(ctx context.Context) (llm.Reply, error) {
	var suspects [][]mcp.Tool
	var unexplained *llm.ToolsError
	for {
		reply, err := t.stream(ctx)
		refusal, blamesTools := errors.AsType[*llm.ToolsError](err)
		tried := t.offer.onTrial
		t.offer.onTrial = nil
		switch {
		case !blamesTools:
			if err == nil && tried != nil {
				t.refuse(tried, unexplained)
				t.offerTools(t.offer.available)
			}
			return reply, err
		case refusal.Limit > 0 || refusal.Refused != nil:
			if !t.learnLimits(refusal) {
				// No number of MCP tools would pass, so the next turn must not be held to this limit.
				t.toolLimits().setCount(0)
				return reply, err
			}
		default:
			if unexplained == nil {
				unexplained, suspects = refusal, groupsOf(t.offer.sent)
			}
			if len(suspects) == 0 {
				return reply, err
			}
			t.offer.onTrial, suspects = suspects[0], suspects[1:]
		}
		t.offerTools(t.offer.available)
		t.ensureSystemPrompt()
	}
}

// groupsOf splits tools into the groups to try a request without. The last is all of them, in case several are bad.
// A refused request costs nothing, so this is cheaper than halving, which needs requests that pass.
func groupsOf(all []mcp.Tool) [][]mcp.Tool {
	groups := slices.Collect(slices.Chunk(all, max(1, (len(all)+suspectGroups-1)/suspectGroups)))
	if len(groups) > 1 {
		groups = append(groups, all)
	}
	return groups
}

// learnLimits takes in a refusal that gives a limit or names tools, and reports whether the next request will differ.
func (t *turn) learnLimits(refusal *llm.ToolsError) bool {
	if refusal.Limit > 0 && len(t.offer.sent) > 0 {
		t.toolLimits().setCount(refusal.Limit)
		return true
	}
	named := slices.DeleteFunc(slices.Clone(t.offer.sent), func(tool mcp.Tool) bool { return !slices.Contains(refusal.Refused, tool.Name) })
	t.refuse(named, refusal)
	return len(named) > 0
}

func (t *turn) refuse(refused []mcp.Tool, refusal *llm.ToolsError) {
	warning := fmt.Sprintf("Going on without %s, as %s refused a tool's definition: %s", namesByServer(refused), t.model.ID, refusal.Said)
	limits := t.toolLimits()
	limits.mu.Lock()
	defer limits.mu.Unlock()
	for _, tool := range refused {
		limits.refused[definitionOf(tool)] = warning
	}
}

// serverInstructions is the part of the system prompt that MCP servers wrote. A server whose tools are all left out has no say.
func (t *turn) serverInstructions() (all []mcp.Instructions) {
	for _, instructions := range t.setup.mcp.Instructions() {
		isIts := func(tool mcp.Tool) bool { return tool.Server == instructions.Server }
		if slices.ContainsFunc(t.offer.sent, isIts) || !slices.ContainsFunc(t.offer.available, isIts) {
			all = append(all, instructions)
		}
	}
	return all
}
