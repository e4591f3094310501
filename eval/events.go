package main

import (
	"bytes"
	"cmp"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
)

// The endings that are not a stop reason of the protocol.
const (
	endedByTimeout = "timeout"
	endedByCrash   = "crash"
)

// event holds what the report needs of one line of agent-ls run --json. It has its own usage, as the binary that is
// measured may be older or newer than this program.
type event struct {
	Type, CallID, Tool, StopReason string
	Arguments                      json.RawMessage
	Result                         agentproto.ToolResult
	Usage                          tokenUsage
}

// tokenUsage is the total of a turn. InputTokens includes CachedTokens.
type tokenUsage struct {
	InputTokens  int `json:"inputTokens"`
	CachedTokens int `json:"cachedTokens"`
	OutputTokens int `json:"outputTokens"`
	// Cost is in US dollars, and nil where agent-ls does not know the price.
	Cost *float64 `json:"cost,omitzero"`
}

// summarize counts what happened in a turn. It skips a line that is not JSON, which a killed process can leave.
func summarize(lines []byte) result {
	got := result{Ending: endedByCrash}
	calls := map[string]event{}
	for line := range bytes.Lines(lines) {
		var e event
		if json.Unmarshal(line, &e) != nil {
			continue
		}
		switch e.Type {
		case agentproto.EventUsage:
			// Each reply of the model is followed by the totals so far.
			got.Steps++
			if e.Usage.InputTokens > 0 {
				got.Usage = &e.Usage
			}
		case "question":
			got.Questions++
		case agentproto.EventToolCall:
			got.Calls++
			calls[e.CallID] = e
		case agentproto.EventToolResult:
			if call := calls[e.CallID]; !e.Result.OK {
				got.Failures = append(got.Failures, failure{causeOf(call.Tool, e.Result), call.Arguments, e.Result.Message})
			}
		case agentproto.EventDone:
			got.Ending = e.StopReason
		}
	}
	return got
}

// causesByPhrase tells apart the common failures that share the code FAILED.
var causesByPhrase = []struct{ phrase, cause string }{
	{"There is no tool", "no such tool"},
	{"old_text was not found", "old text not found"},
	{"add neighbouring lines", "old text not unique"},
	{"Cancelled by the user", "stopped"},
}

// causeOf names the kind of a failed call, such as "file_read: not found".
func causeOf(tool string, failed agentproto.ToolResult) string {
	cause := cmp.Or(failed.Code, agentproto.CodeFailed)
	if len(failed.Errors) > 0 {
		cause += " (" + failed.Errors[0].Code + ")"
	}
	for _, known := range causesByPhrase {
		if cause == agentproto.CodeFailed && strings.Contains(failed.Message, known.phrase) {
			cause = known.cause
		}
	}
	return tool + ": " + strings.ToLower(strings.ReplaceAll(cause, "_", " "))
}
