package agent

import (
	"fmt"
	"strings"

	"agent-ls/internal/llm"
)

// describeContext answers /context. The parts are estimated from their sizes, and scaled to the provider's last count.
func (t *turn) describeContext() string {
	system := t.known.Prefix.System
	// Only a file that the prompt still has word for word can be told from the rest of it.
	inPrompt := func(part string) int {
		part = strings.TrimSpace(part)
		if !strings.Contains(system, part) {
			return 0
		}
		return tokensIn(len(part))
	}
	var instructions, builtIn, fromServers, users, replies, results int
	files, _ := t.agent.finder().AtTop()
	var names []string
	for _, file := range files {
		if tokens := inPrompt(file.Text); tokens > 0 {
			instructions, names = instructions+tokens, append(names, file.Name)
		}
	}
	skills := inPrompt(t.agent.finder().Library().SkillList())
	for _, tool := range t.offeredTools {
		if tokens := tokensIn(len(tool.Description) + len(tool.Schema)); strings.HasPrefix(tool.Name, "mcp_") {
			fromServers += tokens
		} else {
			builtIn += tokens
		}
	}
	for i, message := range t.known.Messages {
		switch tokens := tokensOf(t.known.Messages[i : i+1]); message.Role {
		case llm.RoleUser:
			users += tokens
		case llm.RoleAssistant:
			replies += tokens
		default:
			results += tokens
		}
	}
	report := formatContext(t.model.ID, t.estimate(), t.window, []contextPart{
		{"System prompt", max(tokensIn(len(system))-instructions-skills, 0)},
		{"Instruction files", instructions},
		{"List of skills", skills},
		{"Built-in tools", builtIn},
		{"MCP tools", fromServers},
		{"Your messages and attachments", users},
		{"The model's replies", replies},
		{"Tool results", results},
	})
	if len(names) > 0 {
		report += "\n\nThe instruction files are " + strings.Join(names, ", ") + "."
	}
	return report
}

type contextPart struct {
	name   string
	tokens int
}

func formatContext(model string, used, window int, parts []contextPart) string {
	estimated := 0
	for _, part := range parts {
		estimated += part.tokens
	}
	var out strings.Builder
	fmt.Fprintf(&out, "About %d of the %d tokens of %s are in use. At 80%%, the conversation is compacted.\n\n```text\n", used, window, model)
	row := func(name string, tokens int) {
		fmt.Fprintf(&out, "%-30s %7d %3d%%\n", name, tokens, (tokens*100+window/2)/window)
	}
	for _, part := range parts {
		if part.tokens > 0 {
			row(part.name, part.tokens*used/estimated)
		}
	}
	row("Free", max(window-used, 0))
	return out.String() + "```"
}
