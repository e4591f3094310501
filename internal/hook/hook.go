// Package hook speaks the protocol of hooks that Claude Code and Codex share, so that people's scripts work as they are.
// A hook reads one JSON object, the Input, and answers with its exit code and what it prints, which make a Verdict.
//
// Start with Input and ReadVerdict. match.go says which calls a hook sees. agent/hooks.go runs the hooks.
package hook

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"agent-ls/internal/json"
	"agent-ls/internal/shell"
	"agent-ls/internal/text"
)

// The events.
const (
	PreToolUse   = "PreToolUse"
	PostToolUse  = "PostToolUse"
	Stop         = "Stop"
	Notification = "Notification"
)

const (
	// DefaultTimeout applies to a hook that sets none, and to formatters.
	DefaultTimeout = time.Minute
	// maxMessageBytes bounds what the model or the user is shown of one hook's words.
	maxMessageBytes = 10 << 10
)

// Input is what a hook reads. The fields after the first five belong to one event or another.
type Input struct {
	Event          string `json:"hook_event_name"`
	SessionID      string `json:"session_id"`
	TranscriptPath string `json:"transcript_path"`
	Dir            string `json:"cwd"`
	PermissionMode string `json:"permission_mode"`

	ToolName     string         `json:"tool_name,omitzero"`
	ToolUseID    string         `json:"tool_use_id,omitzero"`
	ToolInput    map[string]any `json:"tool_input,omitzero"`
	ToolResponse any            `json:"tool_response,omitzero"`

	// StopHookActive says that a hook has already sent the model back to work in this turn.
	StopHookActive *bool  `json:"stop_hook_active,omitzero"`
	LastMessage    string `json:"last_assistant_message,omitzero"`

	Message          string `json:"message,omitzero"`
	NotificationType string `json:"notification_type,omitzero"`
}

// Verdict is what a hook asked for. The zero Verdict changes nothing.
type Verdict struct {
	// Objection refuses a call that is about to run. After a call, or at the end of a turn, it is for the model to act on.
	Objection string
	// Question is the reason why the user must be asked about a call.
	Question string
	// Halt is the reason why the whole turn must end.
	Halt string
	// ForModel and ForUser are remarks.
	ForModel, ForUser string

	// Failure completes a sentence that starts with the hook's name. GaveNoAnswer says that the hook did not run to
	// its end, so that a call which it guards is unchecked.
	Failure      string
	GaveNoAnswer bool
}

// The exit codes with a meaning. The last two are bash's own.
const (
	exitObjects       = 2
	exitNotExecutable = 126
	exitNotFound      = 127
)

// output is the JSON that a hook may print.
type output struct {
	Decision      string `json:"decision"`
	Reason        string `json:"reason"`
	Continue      *bool  `json:"continue"`
	StopReason    string `json:"stopReason"`
	SystemMessage string `json:"systemMessage"`
	Specific      struct {
		Decision     string         `json:"permissionDecision"`
		Reason       string         `json:"permissionDecisionReason"`
		Context      string         `json:"additionalContext"`
		UpdatedInput map[string]any `json:"updatedInput"`
	} `json:"hookSpecificOutput"`
}

const noReason = "It gave no reason."

// ReadVerdict interprets how a hook's command ended.
func ReadVerdict(result shell.Result, err error) Verdict {
	if failure, gaveNoAnswer := Failure(result, err); result.ExitCode != exitObjects && failure != "" {
		return Verdict{Failure: failure, GaveNoAnswer: gaveNoAnswer}
	}
	printed := strings.TrimSpace(strings.TrimPrefix(result.Stdout, "\uFEFF"))
	if result.ExitCode == exitObjects {
		return Verdict{Objection: cmp.Or(shorten(result.Output), shorten(printed), noReason)}
	}
	if !strings.HasPrefix(printed, "{") {
		return Verdict{}
	}
	var out output
	if json.Unmarshal([]byte(printed), &out) != nil {
		return Verdict{Failure: "printed something that starts like JSON, but is not a valid answer"}
	}
	return out.verdict()
}

func (out output) verdict() Verdict {
	verdict := Verdict{ForModel: shorten(out.Specific.Context), ForUser: shorten(out.SystemMessage)}
	reason := cmp.Or(shorten(out.Specific.Reason), shorten(out.Reason), noReason)
	switch strings.ToLower(cmp.Or(out.Specific.Decision, out.Decision)) {
	case "deny", "block":
		verdict.Objection = reason
	case "ask":
		verdict.Question = reason
	}
	if out.Continue != nil && !*out.Continue {
		verdict.Halt = cmp.Or(shorten(out.StopReason), noReason)
	}
	if out.Specific.UpdatedInput != nil && verdict.Objection == "" {
		// The hook may have changed the call to make it safe, so the call must not run as it was.
		wanted, _ := json.Marshal(out.Specific.UpdatedInput)
		verdict.Objection = "It wants the call made with these arguments instead: " + shorten(string(wanted))
	}
	return verdict
}

// Failure says what went wrong with a hook or a formatter, as the end of a sentence that starts with its name.
// It is empty if the command exited with 0.
func Failure(result shell.Result, err error) (failure string, didNotFinish bool) {
	said := cmp.Or(shorten(result.Output), shorten(result.Stdout), "it printed nothing")
	switch {
	case err != nil:
		return "could not be started: " + err.Error(), true
	case result.TimedOut:
		return "timed out", true
	case result.ExitCode == exitNotExecutable || result.ExitCode == exitNotFound:
		return "could not be started: " + said, true
	case result.ExitCode != 0:
		return fmt.Sprintf("failed with exit code %d: %s", result.ExitCode, said), false
	}
	return "", false
}

func shorten(message string) string { return text.Cut(strings.TrimSpace(message), maxMessageBytes) }
