package wire

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"agent-ls/internal/llm"
)

// commonToolLimit is what OpenAI, Groq and others take. It is the guess for a server that does not say.
const commonToolLimit = 128

// toolIndex matches a place in the list of tools: "tools.17", "tools[17]" or Gemini's "function_declarations[17]".
var toolIndex = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:tools|functions|function_?declarations)(?:\[|\.|/|', )(\d+)`)
})

// toolsError returns nil unless the server objects to the number of tools, or to the definition of one.
func (c *Client) toolsError(f *Failure, tools []llm.Tool) *llm.ToolsError {
	if len(tools) == 0 || f.kind != kindServerError || f.reason() != llm.ReasonProvider || f.Status > http.StatusInternalServerError {
		return nil
	}
	said := f.Message + " " + strings.Join(f.Codes, " ")
	words := strings.FieldsFunc(said, func(r rune) bool { return !isWordRune(r) })
	var named []string
	for _, tool := range tools {
		if slices.Contains(words, tool.Name) {
			named = append(named, tool.Name)
			said = strings.ReplaceAll(said, tool.Name, "tool") // A name such as get_schema says nothing of the cause.
		}
	}
	index := indexIn(said)
	if named == nil && 0 <= index && index < len(tools) {
		named = []string{tools[index].Name}
	}
	wording := &Failure{Message: said}
	failed := &llm.ToolsError{Err: c.explain(f, c.Model), Said: c.clean(f.Message)}
	switch {
	case wording.blamesCall():
		return nil
	case (named == nil || index == 0 && wording.Mentions("function_declarations:")) && wording.blamesToolCount():
		failed.Limit = limitIn(words, len(tools))
	case wording.blamesDefinition() || index >= 0:
		failed.Refused = named
	default:
		return nil
	}
	return failed
}

// indexIn returns the place of the tool that a message points to, or -1. Gemini has two lists, one of them of one item.
func indexIn(message string) int {
	index := -1
	firstLine, _, _ := strings.Cut(strings.TrimLeft(message[max(0, strings.Index(message, "tools")):], "\n"), "\n")
	for _, match := range toolIndex().FindAllStringSubmatch(firstLine, 2) {
		n, _ := strconv.Atoi(match[1])
		index = max(index, n)
	}
	return index
}

// blamesCall reports whether the fault is in a call that the model wrote, now or in the history, and not in the tool.
func (f *Failure) blamesCall() bool {
	return !f.Mentions("invalid schema", "input_schema") &&
		f.Mentions("tool_use", "tool call", "tool_call", "function call", "function_call", "functioncall", "schema_enforcement_failed",
			"did not match", "signature", "messages[", "messages.", "input[", "tool_choice", "tool choice")
}

func (f *Failure) blamesToolCount() bool {
	return f.Mentions("tools", "functions", "function declarations", "function_declarations", "tool count", "tool limit") &&
		f.Mentions("array_above_max_length", "array too long", "is too long", "too many", "maximum", "at most", "exceed", "more than", "limit") &&
		!f.Mentions("schema", "tokens", "characters")
}

func (f *Failure) blamesDefinition() bool {
	return f.Mentions("tool", "function") && f.Mentions("schema", "declaration", "definition", ".parameters", "'parameters'") ||
		f.Mentions("schema conversion", "specified schema", "schema is invalid", "invalid schema", "invalid json schema", "parse grammar")
}

// limitIn finds the limit among the words of a message: the largest number below the count that was sent.
func limitIn(words []string, sent int) int {
	limit := 0
	for _, word := range words {
		if n, err := strconv.Atoi(word); err == nil && n < sent && n != http.StatusBadRequest {
			limit = max(limit, n)
		}
	}
	switch {
	case limit > 1:
		return limit
	case sent > commonToolLimit:
		return commonToolLimit
	}
	return max(sent*3/4, 1)
}
