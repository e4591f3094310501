package hook

import (
	"regexp"
	"strings"

	"agent-ls/internal/json"
	"agent-ls/internal/policy"
)

// Call is a tool call as one hook sees it.
type Call struct {
	ToolName  string
	ToolInput map[string]any
}

// peerNames has what Claude Code calls our tools. A hook that was written for it matches these, and tests for them.
var peerNames = map[string][]string{
	"file_read": {"Read"}, "file_write": {"Write"}, "file_edit": {"Edit", "MultiEdit"}, "code_rename": {"Edit"},
	"file_search": {"Grep"}, "file_find": {"Glob"}, "directory_list": {"LS"}, "web_fetch": {"WebFetch"},
}

// Matches returns what a hook with this matcher is to be shown of a call, which is nothing if it does not match.
// A patch matches as each of the edits that it is made of, so that a hook on Edit sees every file, or else as itself.
func Matches(matcher string, effects policy.Effects, arguments string) (calls []Call) {
	for _, part := range effects.Parts {
		calls = append(calls, Matches(matcher, part, arguments)...)
	}
	if name, found := matchingName(matcher, effects); found && len(calls) == 0 {
		return []Call{{name, toolInput(effects, arguments)}}
	}
	return calls
}

// matchingName returns the first of a call's names that the matcher matches in full. Our own name comes first.
func matchingName(matcher string, effects policy.Effects) (name string, found bool) {
	names := append([]string{effects.Tool}, peerNames[effects.Tool]...)
	if effects.Command != nil {
		// The input of a background job counts as a command, as the job may be a shell.
		names = append(names, "shell_run", "Bash")
	}
	for _, name := range names {
		// Other agents call an MCP tool mcp__server__tool, and we call it mcp_server_tool.
		if MatchesName(matcher, name) || MatchesName(strings.ReplaceAll(matcher, "__", "_"), name) {
			return name, true
		}
	}
	return "", false
}

// MatchesName reports whether a matcher matches the whole of a name. An empty one and "*" match every name.
func MatchesName(matcher, name string) bool {
	matches, _ := regexp.MatchString("^(?:"+matcher+")$", name) // The settings have checked the expression.
	return matches || matcher == "" || matcher == "*"
}

// toolInput is the call's arguments. The two that guards look at are set from the plan, so that they are what would really
// be run or touched, however the model spelled them.
func toolInput(effects policy.Effects, arguments string) map[string]any {
	var input map[string]any
	if json.Unmarshal([]byte(arguments), &input) != nil || input == nil {
		input = map[string]any{}
	}
	if effects.Command != nil {
		input["command"] = effects.Command.Line
	} else if len(effects.Paths) > 0 {
		input["file_path"] = effects.Paths[0].Real
	}
	return input
}
