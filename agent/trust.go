package agent

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/config"
	"agent-ls/internal/json"
	"agent-ls/internal/policy"
	"agent-ls/internal/shell"
	"agent-ls/internal/workspace"
	"agent-ls/tools"
)

// repositoryCommand is a hook or a formatter that a repository's settings file names.
type repositoryCommand struct {
	// what says when it runs, such as `formatter for "*.go"`. With line, it makes the text that the user approves.
	what, line string
	folder     string
}

// checkTrust returns why a repository's command may not run, or nil. It asks the user about a text that they have not seen.
func (r *runner) checkTrust(ctx context.Context, command repositoryCommand) error {
	sandbox := tools.Sandbox(r.agent.ws)
	allowance := policy.ForRepository(command.what + ": " + command.line)
	switch {
	case sandbox.Name == shell.None:
		return errors.New("this machine has no sandbox")
	case r.noCommands:
		return errors.New("this turn may run no command")
	case r.mode() == agentproto.ModePlan && !sandbox.Full:
		return errors.New("this machine's sandbox could not hold it to plan mode")
	case slices.Contains(r.allowances(), allowance):
		return nil
	case r.agent.ws.Unconfined() || r.agent.wasDeclined(allowance):
		return errNotApproved
	}
	question := command.question(r.ref.Conversation, allowance, sandbox)
	r.notify(ctx, question)
	answer, err := r.ask(ctx, question)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil && answer.Decision == agentproto.Allow:
		r.grant([]policy.Allowance{allowance}, true)
		return nil
	}
	r.agent.mu.Lock()
	defer r.agent.mu.Unlock()
	r.agent.declined = append(r.agent.declined, allowance)
	return errNotApproved
}

var errNotApproved = errors.New("you have not approved it")

func (a *Agent) wasDeclined(allowance policy.Allowance) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Contains(a.declined, allowance)
}

func (c repositoryCommand) question(conversationID string, allowance policy.Allowance, sandbox shell.Sandbox) agentproto.Question {
	where := "It runs in the sandbox, with no network."
	if !sandbox.Full {
		where = "It runs in the sandbox (" + sandbox.Name + "), which is partial on this machine."
	}
	return agentproto.Question{
		ConversationID: conversationID, CallID: "trust-" + allowance.ID(), Tool: allowance.Tool, Arguments: json.RawMessage("{}"),
		Summary: "Run the repository's " + c.what, Command: c.line, Risk: allowance.Risk, Kind: agentproto.KindExecute,
		Detail: fmt.Sprintf("It comes from %s. %s\nAllowing it lasts until its text changes. If you deny it, the turn goes on without it.",
			filepath.Join(filepath.Base(c.folder), config.WorkspaceFile), where),
		Decisions: []agentproto.Decision{agentproto.Deny, agentproto.Allow}, NeedsPerson: true,
	}
}

// runSandboxed runs a formatter or a repository's hook, and journals what it changes as part of the turn.
// Changes within the folder scratch, if there is one, are none of the user's concern.
func (r *runner) runSandboxed(ctx context.Context, command shell.Command, scratch string) (shell.Result, error) {
	commandEnded := r.recorder.Command()
	defer commandEnded()
	env := r.envUnderRules()
	result, observed, err := env.RunForSettings(ctx, command, r.mode() == agentproto.ModePlan)
	observed.Changes = slices.DeleteFunc(observed.Changes, func(c workspace.Change) bool {
		return scratch != "" && workspace.Within(scratch, c.Path.Real)
	})
	if errJournal := r.journalObserved(observed); errJournal != nil {
		r.warnOnce(agentproto.NoticeNotStored, "What '"+command.Line+"' changed cannot be undone: "+errJournal.Error())
	}
	if len(observed.Changes) > 0 {
		r.agent.opts.FilesChanged(r.ref.Turn, urisOf(r.agent.ws.Describe(observed.Changes, false)))
	}
	return result, err
}
