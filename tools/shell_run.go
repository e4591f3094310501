package tools

import (
	"context"
	"fmt"
	"strings"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/shell"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// How long an allowed command waits for the user to save what the agent edited.
const saveWait = 10 * time.Minute

// The rules that can allow a command, by how far it reaches.
const (
	RuleSandboxed   = "shell_run"
	RuleNetwork     = "shell_network"
	RuleUnsandboxed = "shell_unsandboxed"
)

// Command is the command line of a Plan.
type Command struct {
	Line string
	// Rule names the rules that can allow it.
	Rule string
	// Observed is set once it has run, however it ended.
	Observed Observed
}

func shellRun() *Tool {
	return &Tool{
		name:  "shell_run",
		title: "Run command",
		description: "Run a shell command, such as a build or tests. It has no terminal. Its sandbox writes " +
			"only the workspace (not .git) and has no network. Background processes end with it.",
		category: "shell",
		tags:     []string{"shell", "command"},
		risk:     agentproto.RiskMedium,
		params: []param{
			{name: "command", kind: typeString, required: true},
			{name: "cwd", kind: typeString},
			{name: "timeout", kind: typeInteger, least: 1, most: 86_400, fallback: 120, description: "Seconds"},
			{name: "network", kind: typeBoolean, description: "To install dependencies"},
			{name: "unsandboxed", kind: typeBoolean, description: "To commit, or where the sandbox is in the way"},
		},
		prepare: prepareShell,
	}
}

func prepareShell(_ context.Context, env *Env, a args, plan *Plan) error {
	ws, line := env.Workspace, a.str("command")
	plan.Summary = fmt.Sprintf("Run '%s'%s", line, inPath(a.str("cwd")))
	if len(line) > shell.MaxLineBytes || strings.ContainsRune(line, 0) {
		return fault("command", faultValue, "holds a NUL, or has more than the limit of %s; write a script and run that", formatSize(shell.MaxLineBytes))
	}
	dir, err := ws.Resolve(a.str("cwd"))
	if err == nil {
		err = env.requireDir(dir)
	}
	if err != nil {
		return err
	}
	network, unsandboxed := shell.Needs(line)
	command := shell.Command{
		Line: line, Dir: dir.Real, Timeout: time.Duration(a.num("timeout")) * time.Second,
		Network: network || a.flag("network"), Unsandboxed: unsandboxed || a.flag("unsandboxed"), Output: env.Output,
	}
	plan.Command = &Command{Line: line}
	plan.weigh(command, Sandbox(ws))
	if waiting := unsavedNames(ws, true); len(waiting) > 0 && !ws.CanSave() {
		plan.MustAsk = true
		plan.Warnings = append(plan.Warnings, "It would miss unsaved edits, so it starts once you have saved: "+oneLine(workspace.ListNames(waiting)))
	}
	plan.Run = func(ctx context.Context) (Result, error) {
		if err := saveEdited(ctx, env); err != nil {
			return Result{}, err
		}
		// The question may have waited long enough for the folder to become a link.
		if err := env.requireDir(dir); err != nil {
			return Result{}, err
		}
		unsaved := unsavedNames(ws, false)
		outcome, err := env.Shell.run(ctx, ws, command, &plan.Command.Observed)
		if err != nil {
			return Result{}, err
		}
		return showOutcome(env, command, outcome, unsaved, plan.Command.Observed), nil
	}
	return nil
}

func (p *Plan) weigh(command shell.Command, sandbox shell.Sandbox) {
	p.Command.Rule = RuleSandboxed
	switch {
	case sandbox.Name == shell.None:
		p.Command.Rule = RuleUnsandboxed
		p.Warnings = append(p.Warnings, "This machine has no sandbox: the command can do all that you can.")
	case command.Unsandboxed:
		p.Command.Rule = RuleUnsandboxed
		p.Warnings = append(p.Warnings, "It runs unsandboxed: it can do all that you can.")
	case command.Network:
		p.Command.Rule = RuleNetwork
		p.Warnings = append(p.Warnings, "It may use the network.")
	}
	if !sandbox.Full && p.Command.Rule != RuleUnsandboxed {
		p.Warnings = append(p.Warnings, "The sandbox ("+sandbox.Name+") is partial. "+strings.Join(sandbox.Gaps, " "))
	}
	if !sandbox.Full || p.Command.Rule != RuleSandboxed {
		p.raise(agentproto.RiskHigh)
	}
}

func unsavedNames(ws *workspace.Workspace, onlyEditedByAgent bool) []string {
	names := []string{}
	for _, buffer := range ws.Unsaved() {
		if (buffer.EditedByAgent || !onlyEditedByAgent) && !workspace.IsChat(buffer.Path.Name) {
			names = append(names, buffer.Path.Name)
		}
	}
	return names
}

// saveEdited keeps tests from passing on stale code.
func saveEdited(ctx context.Context, env *Env) error {
	ws := env.Workspace
	var uris []string
	for _, buffer := range ws.Unsaved() {
		if !buffer.EditedByAgent || workspace.IsChat(buffer.Path.Name) {
			continue
		}
		if buffer.Diverged && ws.CanSave() {
			return workspace.Errorf(agentproto.CodeConflict,
				"The command was not run: %s has your unsaved edits and also changed on disk. Ask the user to save or reload it.", buffer.Path.Name)
		}
		uris = append(uris, buffer.URI)
	}
	switch {
	case len(uris) == 0:
		return nil
	case ws.CanSave():
		ws.Save(ctx, uris)
	default:
		env.Output("Waiting for you to save " + workspace.ListNames(unsavedNames(ws, true)) + "\n")
		allSaved := func() bool { return len(unsavedNames(ws, true)) == 0 }
		// Not every editor reports a save, so look at the disk now and then too.
		for deadline := time.Now().Add(saveWait); ctx.Err() == nil && time.Now().Before(deadline) && !allSaved(); {
			moment, cancel := context.WithTimeout(ctx, time.Second)
			ws.Await(moment, allSaved)
			cancel()
		}
	}
	if left := unsavedNames(ws, true); len(left) > 0 && ctx.Err() == nil {
		return failed("The command was not run, as it would miss your unsaved edits. Ask the user to save %s.", workspace.ListNames(left))
	}
	return ctx.Err()
}

func showOutcome(env *Env, command shell.Command, outcome shell.Result, unsaved []string, observed Observed) Result {
	message := fmt.Sprintf("Exit code %d", outcome.ExitCode)
	if outcome.TimedOut {
		message = fmt.Sprintf("Timed out after %s and was ended", command.Timeout)
	}
	notes := append([]string{message, outcome.Hint}, observed.Notes...)
	if len(unsaved) > 0 {
		notes = append(notes, "The command did not see the user's unsaved changes in "+workspace.ListNames(unsaved))
	}
	footer := ""
	for _, note := range notes {
		if note != "" {
			footer += "\n[" + note + "]"
		}
	}
	output := strings.TrimRight(outcome.Output, "\n")
	if room := env.room(2*shell.MaxOutputBytes) - len(footer); len(output) > room {
		room = max(room, 0)
		output = text.Cut(output, room/3) + "\n[... cut; send the output to a file to read all of it ...]\n" + strings.ToValidUTF8(output[len(output)-room*2/3:], "")
		outcome.Truncated = true
	}
	return success(message, strings.TrimPrefix(output+footer, "\n"), map[string]any{
		"exitCode": outcome.ExitCode, "timedOut": outcome.TimedOut, "sandboxed": outcome.Sandboxed,
		"wasTruncated": outcome.Truncated, "unsavedFiles": unsaved,
	})
}
