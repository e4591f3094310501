package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/config"
	"agent-ls/internal/hook"
	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/shell"
	"agent-ls/internal/store/history"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// maxSendBacks is how often hooks may send the model back to work in one turn.
const maxSendBacks = 8

// hookState is what a turn remembers of its hooks and formatters.
type hookState struct {
	// halt is set once a hook has asked for the turn to end, and says so.
	halt      string
	sendBacks int
	// warnings have been shown in this turn.
	warnings []string

	// Notification hooks run beside the question that they announce. mu guards their failures.
	notifying            conc.WaitGroup
	mu                   sync.Mutex
	notificationFailures []string
}

// guard runs the hooks that come before a call. It returns an error if the call may not run.
func (r *runner) guard(ctx context.Context, c *call) error {
	for _, h := range r.setup.settings.Hooks.PreToolUse {
		for _, seen := range hook.Matches(h.Matcher, c.plan.Effects, c.Arguments) {
			verdict := r.runHook(ctx, h, hook.Input{Event: hook.PreToolUse, ToolName: seen.ToolName, ToolInput: seen.ToolInput, ToolUseID: c.ID})
			switch {
			case ctx.Err() != nil:
				return ctx.Err()
			case verdict.GaveNoAnswer:
				return denial("Not run, as the hook that guards it gave no answer",
					"Not run: the hook that guards this call "+verdict.Failure+"\nDo not work around it. Tell the user.")
			case verdict.Objection != "":
				firstLine, _, _ := strings.Cut(verdict.Objection, "\n")
				return denial("Refused by a hook: "+firstLine, "Not run: a hook refused this call. "+verdict.Objection)
			case verdict.Question != "":
				c.hookAsks = true
				c.plan.Warnings = append(c.plan.Warnings, "A hook asks: "+text.Printable(verdict.Question))
			}
			c.addHookRemarks(verdict.ForModel)
		}
	}
	if r.hooks.halt != "" {
		return denial("Not run, as a hook ended the turn", "Not run. "+r.hooks.halt)
	}
	return nil
}

// review runs the hooks that come after a call that succeeded, and adds all remarks to its result.
func (r *runner) review(ctx context.Context, c *call) {
	for _, h := range r.setup.settings.Hooks.PostToolUse {
		for _, seen := range hook.Matches(h.Matcher, c.plan.Effects, c.Arguments) {
			if c.result.OK && ctx.Err() == nil {
				verdict := r.runHook(ctx, h, hook.Input{
					Event: hook.PostToolUse, ToolName: seen.ToolName, ToolInput: seen.ToolInput, ToolUseID: c.ID, ToolResponse: c.result.ToolResult,
				})
				c.addHookRemarks(verdict.Objection, verdict.ForModel)
			}
		}
	}
	for _, remark := range c.remarks {
		r.redact(&remark)
		addNote(c.result, remark)
	}
}

func (c *call) addHookRemarks(remarks ...string) {
	for _, remark := range remarks {
		if remark != "" {
			c.remarks = append(c.remarks, "A hook says: "+remark)
		}
	}
}

// askStopHooks runs the hooks for a turn that would end now. It reports whether one has sent the model back to work.
func (t *turn) askStopHooks(ctx context.Context, lastMessage string) (sentBack bool) {
	var objections []string
	for _, h := range t.setup.settings.Hooks.Stop {
		verdict := t.runHook(ctx, h, hook.Input{Event: hook.Stop, StopHookActive: new(t.hooks.sendBacks > 0), LastMessage: lastMessage})
		if verdict.Objection != "" {
			objections = append(objections, verdict.Objection)
		}
	}
	reason := strings.Join(objections, "\n\n")
	switch {
	case t.hooks.halt != "":
		t.warnOnce(agentproto.NoticeHook, t.hooks.halt)
		return false
	case reason == "" || ctx.Err() != nil:
		return false
	case t.hooks.sendBacks == maxSendBacks:
		t.stopEarly(agentproto.NoticeHook,
			fmt.Sprintf("The turn ends, though a hook still objects after sending the model back %d times: %s", maxSendBacks, reason))
		return false
	}
	t.hooks.sendBacks++
	firstLine, _, _ := strings.Cut(reason, "\n")
	t.recordAndEmit(
		history.Record{Message: &llm.Message{Role: llm.RoleUser, Text: asNotes([]string{"A hook says that you are not done: " + reason})}},
		agentproto.Event{
			Type: agentproto.EventNotice, Level: agentproto.LevelInfo, Code: agentproto.NoticeHook,
			Message: "A hook sent the model back to work: " + firstLine,
		})
	return true
}

// notify starts the hooks for a question. The question does not wait for them.
func (r *runner) notify(ctx context.Context, question agentproto.Question) {
	input := hook.Input{Event: hook.Notification, NotificationType: "permission_prompt", Message: "agent-ls asks: " + question.Summary}
	for _, h := range r.setup.settings.Hooks.Notification {
		if !hook.MatchesName(h.Matcher, input.NotificationType) {
			continue
		}
		command := r.commandOf(h, input)
		r.hooks.notifying.Go(func() {
			if failure, _ := hook.Failure(r.runUnsandboxed(ctx, command)); failure != "" && ctx.Err() == nil {
				r.hooks.mu.Lock()
				defer r.hooks.mu.Unlock()
				r.hooks.notificationFailures = append(r.hooks.notificationFailures, nameOfHook(h, input)+" "+failure)
			}
		})
	}
}

// awaitNotifications waits for the hooks that notify has started, and reports those that failed.
func (r *runner) awaitNotifications() {
	r.hooks.notifying.Wait()
	for _, failure := range r.hooks.notificationFailures {
		r.warnOnce(agentproto.NoticeHook, failure)
	}
}

// runHook runs one hook, and shows the user its failure or its remark. A hook that may not run gives the zero Verdict.
func (r *runner) runHook(ctx context.Context, h config.Hook, input hook.Input) (verdict hook.Verdict) {
	name, command := nameOfHook(h, input), r.commandOf(h, input)
	if h.Repository == "" {
		verdict = hook.ReadVerdict(r.runUnsandboxed(ctx, command))
	} else {
		what := input.Event + " hook"
		if h.Matcher != "" {
			what += fmt.Sprintf(" for %q", h.Matcher)
		}
		if err := r.checkTrust(ctx, repositoryCommand{what, h.Command, h.Repository}); err == nil {
			verdict = hook.ReadVerdict(r.runSandboxed(ctx, command, ""))
		} else {
			verdict.ForUser = "It was not run, as " + err.Error() + "."
		}
	}
	if ctx.Err() != nil {
		return hook.Verdict{}
	}
	r.redact(&verdict.Objection, &verdict.Question, &verdict.Halt, &verdict.Failure)
	if verdict.Failure != "" {
		r.warnOnce(agentproto.NoticeHook, name+" "+verdict.Failure)
	}
	if verdict.ForUser != "" {
		r.warnOnce(agentproto.NoticeHook, name+": "+verdict.ForUser)
	}
	if verdict.Halt != "" {
		r.hooks.halt = "A hook ended the turn: " + verdict.Halt
	}
	return verdict
}

func nameOfHook(h config.Hook, input hook.Input) string {
	command := strings.TrimSpace(h.Command)
	firstLine, _, _ := strings.Cut(command, "\n")
	shown := fmt.Sprintf("%.60s", firstLine)
	if shown != command {
		shown += "…"
	}
	return fmt.Sprintf("The %s hook '%s'", input.Event, shown)
}

// permissionModes has our modes under the names that hooks know.
var permissionModes = map[agentproto.Mode]string{
	agentproto.ModePlan: "plan", agentproto.ModeAutoEdit: "acceptEdits", agentproto.ModeAuto: "auto",
}

// commandOf completes a hook's input, and returns the command that reads it.
func (r *runner) commandOf(h config.Hook, input hook.Input) shell.Command {
	input.Dir = cmp.Or(h.Repository, firstFolder(r.agent.ws), r.agent.ws.Home())
	input.SessionID, input.PermissionMode = r.ref.Conversation, cmp.Or(permissionModes[r.mode()], "default")
	if r.ref.Conversation != "" {
		input.TranscriptPath = r.setup.conversations.FileOf(r.ref.Conversation)
	}
	encoded, _ := json.Marshal(input) // All of it came from JSON.
	return shell.Command{
		Line: h.Command, Dir: input.Dir, Timeout: cmp.Or(h.Timeout, hook.DefaultTimeout), SplitStdout: true,
		Input:  append([]byte(r.setup.catalog.Redact(string(encoded))), '\n'),
		AddEnv: []string{"AGENT_LS_PROJECT_DIR=" + input.Dir, "CLAUDE_PROJECT_DIR=" + input.Dir},
	}
}

func firstFolder(ws *workspace.Workspace) string {
	if folders := ws.Folders(); len(folders) > 0 {
		return folders[0].Real
	}
	return ""
}

// runUnsandboxed runs a hook of the user's own. It is their program and not the agent's work, so it is not journaled.
func (r *runner) runUnsandboxed(ctx context.Context, command shell.Command) (shell.Result, error) {
	command.Unsandboxed, command.Policy.Env = true, shell.WithLoginPath(r.env.Shell.Environ())
	return shell.Run(ctx, command)
}

// warnOnce shows a warning about a hook or a formatter, which would otherwise come again with each call of the turn.
func (r *runner) warnOnce(code, message string) {
	r.redact(&message)
	if !slices.Contains(r.hooks.warnings, message) {
		r.hooks.warnings = append(r.hooks.warnings, message)
		r.emit(warning(code, message))
	}
}
