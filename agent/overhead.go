package agent

// Every request repeats the tools and the instructions, and no compaction makes them smaller. Where they are what
// fills the context window, advice to attach less or to start a new conversation would not help.

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/workspace"
)

// overhead is a part of every request that the user can make smaller.
type overhead struct {
	what, fix string
	bytes     int
}

// overheads lists those parts, largest first.
func (t *turn) overheads() (parts []overhead) {
	bytes, counts := map[string]int{}, map[string]int{}
	for _, tool := range t.offer.sent {
		bytes[tool.Server] += len(tool.Name) + len(tool.Description) + len(tool.Schema)
		counts[tool.Server]++
	}
	for _, server := range slices.Sorted(maps.Keys(bytes)) {
		parts = append(parts, overhead{
			fmt.Sprintf("the tools of MCP server %q (%d of them)", server, counts[server]),
			"Put the MCP tools that you do not need in approval.deny", bytes[server],
		})
	}
	for _, instructions := range t.serverInstructions() {
		parts = append(parts, overhead{
			fmt.Sprintf("the instructions of MCP server %q", instructions.Server),
			"Remove that server from the settings", len(instructions.Text),
		})
	}
	settings := t.setup.settings.Prompt
	if !slices.Contains(settings.Omit, "instructions") {
		parts = append(parts, overhead{"the instructions in prompt.instructions", "Shorten them", len(settings.Instructions)})
		files, _ := t.agent.finder().AtTop()
		for _, file := range files {
			parts = append(parts, overhead{"the instructions in " + file.Name, "Shorten " + file.Name, len(file.Text)})
		}
	}
	slices.SortStableFunc(parts, func(a, b overhead) int { return b.bytes - a.bytes })
	return parts
}

// describeOverhead names the parts that matter, and how to shrink the largest. It returns "" unless together they
// have more than so many tokens.
func (t *turn) describeOverhead(moreThan int) (causes, fix string) {
	if tokensIn(t.prefixBytes()) <= moreThan {
		return "", "" // This spares most turns the reading of instruction files.
	}
	parts, total := t.overheads(), 0
	var named []string
	for _, part := range parts {
		total += part.bytes
		if part.bytes > parts[0].bytes/10 {
			named = append(named, fmt.Sprintf("%s take about %d tokens", part.what, tokensIn(part.bytes)))
		}
	}
	if tokensIn(total) <= moreThan {
		return "", ""
	}
	return "In every request, " + workspace.ListNames(named) + ".", parts[0].fix + ", or choose a model with a larger context window."
}

// warnOfOverhead speaks up before any request fails, as some servers cut a request that is too long in silence.
func (t *turn) warnOfOverhead() {
	if causes, fix := t.describeOverhead(t.window / 2); causes != "" {
		t.warn(agentproto.NoticeModel, fmt.Sprintf("Little of the context window of %d tokens is left to work in. %s %s", t.window, causes, fix))
	}
}

// explainOverflow rewords an overflow that the tools or the instructions caused, and returns any other error as it is.
func (t *turn) explainOverflow(err error) error {
	if failed, ok := errors.AsType[*llm.Error](err); !ok || failed.Reason != llm.ReasonContextOverflow {
		return err
	}
	messages := tokensOf(t.known.Messages)
	causes, fix := t.describeOverhead(max(messages, tokensIn(t.prefixBytes())/5))
	switch {
	case causes != "":
	case messages < tokensIn(t.prefixBytes())/5:
		causes = fmt.Sprintf("The system prompt and the tools alone take about %d tokens.", tokensIn(t.prefixBytes()))
		fix = "Give the model a larger context window, or choose another."
	default:
		return err
	}
	message := strings.Join([]string{"The request is too long for " + t.model.ID + ".", causes, fix}, " ")
	return &llm.Error{Reason: llm.ReasonContextOverflow, Message: message}
}
