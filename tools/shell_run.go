package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/policy"
	"agent-ls/internal/shell"
	"agent-ls/internal/shell/cmdline"
	"agent-ls/internal/shell/snapshot"
	"agent-ls/internal/workspace"
)

// How long an allowed command waits for the user to save what the agent edited.
const saveWait = 10 * time.Minute

// The values of Command.Rule, which are those of policy.Reach.
const (
	RuleSandboxed   = "shell_run"
	RuleNetwork     = "shell_network"
	RuleUnsandboxed = "shell_unsandboxed"
)

// Command is the command line of a Plan.
type Command struct {
	Line string
	// Rule is the tool name of the narrowest rules that can allow it.
	Rule string
	// Unreviewed is set by the caller where neither the user nor a rule of theirs has allowed the command.
	// The sandbox then enforces the deny rules about files.
	Unreviewed bool
	// Observed is set once it has run, however it ended.
	Observed Observed
}

func shellRun() *Tool {
	return define(Tool{
		name:  "shell_run",
		title: "Run command",
		description: "Run a shell command, such as a build or tests. It has no terminal. Its sandbox writes " +
			"only the workspace (not .git) and has no network.",
		category: "shell",
		tags:     []string{"shell", "command"},
		action:   policy.Execute,
	}, prepareShell)
}

type shellArgs struct {
	Command     string `json:"command"`
	Dir         string `json:"cwd,omitzero"`
	Timeout     int    `json:"timeout,omitzero" min:"1" max:"86400" default:"120" jsonschema:"Seconds"`
	Network     bool   `json:"network,omitzero" jsonschema:"To install dependencies"`
	Unsandboxed bool   `json:"unsandboxed,omitzero" jsonschema:"To commit, or where the sandbox is in the way"`
	Background  bool   `json:"background,omitzero" jsonschema:"Keep it running, as for a server that later commands call"`
}

func prepareShell(ctx context.Context, env *Env, args shellArgs, plan *Plan) error {
	ws, line := env.Workspace, args.Command
	plan.Summary = fmt.Sprintf("Run '%s'%s", line, inPath(args.Dir))
	if args.Background {
		plan.Summary += " in the background"
	}
	if len(line) > cmdline.MaxLineBytes || strings.ContainsRune(line, 0) {
		return fault("command", faultValue, "holds a NUL, or has more than the limit of %s; write a script and run that",
			formatSize(cmdline.MaxLineBytes))
	}
	dir, err := ws.Resolve(args.Dir)
	if err == nil {
		err = env.requireDir(dir)
	}
	if err != nil {
		return err
	}
	if args.Dir != "" {
		plan.commandDir = dir.Real
	}
	network, unsandboxed := cmdline.Needs(line)
	command := shell.Command{
		Line: line, Dir: dir.Real, Timeout: time.Duration(args.Timeout) * time.Second,
		Network: network || args.Network, Unsandboxed: unsandboxed || args.Unsandboxed || ws.Unconfined(), Output: env.Output,
	}
	run := &commandRun{Shell: env.Shell, ws: ws, command: command, isRecorded: !command.Unsandboxed && shell.CanRecord(realFolders(ws)...)}
	plan.declareCommand(command, Sandbox(ws))
	run.unreadable, run.unchangeable = env.Unreadable, env.Unchangeable
	if declared := plan.Effects.Command; declared.Reach == policy.Sandboxed && !declared.PartialSandbox {
		run.declareReads(ctx, env, plan)
	}
	if args.Background {
		// A job takes input and goes on after the turn, so it does more than look.
		run.onlyLooks, plan.Effects.Command.ReadOnly = false, false
	}
	if !run.onlyLooks {
		run.declareLosses(ctx, plan)
	}
	if waiting := unsavedNames(ws, true); len(waiting) > 0 && !ws.CanSave() {
		plan.Effects.WaitsForSave = true
		plan.Warnings = append(plan.Warnings, "It would miss unsaved edits, so it starts once you have saved: "+oneLine(workspace.ListNames(waiting)))
	}
	plan.Run = func(ctx context.Context) (Result, error) {
		run.unreviewed = plan.Command.Unreviewed
		if err := saveEdited(ctx, env); err != nil {
			return Result{}, err
		}
		// The question may have waited long enough for the folder to become a link.
		if err := env.requireDir(dir); err != nil {
			return Result{}, err
		}
		unsaved := unsavedNames(ws, false)
		if args.Background {
			return run.startInBackground(ctx, env, unsaved)
		}
		log := env.Shell.Jobs.NewLog()
		run.command.Log = log
		outcome, observed, err := run.run(ctx)
		log.Close()
		plan.Command.Observed = observed
		output := printed{text: outcome.Output, isCut: outcome.Truncated, log: log}
		switch {
		case errors.Is(err, context.Canceled) && outcome.Output != "":
			return showStopped(env, output), nil
		case err != nil:
			return Result{}, err
		}
		return showOutcome(env, command, outcome, output, unsaved, observed), nil
	}
	return nil
}

// declareLosses tells the policy and the user what undo could not bring back.
func (r *commandRun) declareLosses(ctx context.Context, plan *Plan) {
	if err := r.whyNoUndo(ctx); err != nil {
		r.mayLose, plan.Effects.Irreversible = true, true
		plan.Summary += ", which cannot be undone"
		plan.Warnings = append(plan.Warnings, "This cannot be undone, as the originals cannot be kept: "+oneLine(err.Error()))
	} else if !r.isRecorded {
		plan.Warnings = append(plan.Warnings, "Undo cannot bring back a .git, an ignored folder or a file over "+formatSize(snapshot.MaxFileSize)+".")
	}
}

// declareCommand tells the policy how far a command would reach, and warns the user of anything beyond a full sandbox.
func (p *Plan) declareCommand(command shell.Command, sandbox shell.Sandbox) {
	reach := policy.Sandboxed
	switch {
	case sandbox.Name == shell.None:
		reach = policy.Unsandboxed
		p.Warnings = append(p.Warnings, "This machine has no sandbox: the command can do all that you can.")
	case command.Unsandboxed:
		reach = policy.Unsandboxed
		p.Warnings = append(p.Warnings, "It runs unsandboxed: it can do all that you can.")
	case command.Network:
		reach = policy.Network
		p.Warnings = append(p.Warnings, "It may use the network.")
	}
	if !sandbox.Full && reach != policy.Unsandboxed {
		p.Warnings = append(p.Warnings, "The sandbox ("+sandbox.Name+") is partial. "+strings.Join(sandbox.Gaps, " "))
	}
	p.Effects.Command = &policy.Command{Line: command.Line, Reach: reach, PartialSandbox: !sandbox.Full}
	p.Command = &Command{Line: command.Line, Rule: string(reach)}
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

// saveEdited gets the buffers that the agent edited saved. A command reads the disk, so tests would otherwise run on old code.
func saveEdited(ctx context.Context, env *Env) error {
	ws := env.Workspace
	var uris []string
	for _, buffer := range ws.Unsaved() {
		if !buffer.EditedByAgent || workspace.IsChat(buffer.Path.Name) {
			continue
		}
		if buffer.State == workspace.Diverged && ws.CanSave() {
			return withSummary("Not run: save or reload "+buffer.Path.Name+", which also changed on disk", workspace.Errorf(agentproto.CodeConflict,
				"The command was not run: %s has your unsaved edits and also changed on disk. Ask the user to save or reload it.", buffer.Path.Name))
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
		names := workspace.ListNames(left)
		return withSummary("Not run: save "+names+" first",
			failed("The command was not run, as it would miss your unsaved edits. Ask the user to save %s.", names))
	}
	return ctx.Err()
}

func showOutcome(env *Env, command shell.Command, outcome shell.Result, output printed, unsaved []string, observed Observed) Result {
	message := fmt.Sprintf("Exit code %d", outcome.ExitCode)
	if outcome.TimedOut {
		message = fmt.Sprintf("Timed out after %s and was ended", command.Timeout)
	}
	notes := slices.Concat([]string{message, outcome.Hint}, undoNotes(observed), []string{unsavedNote(unsaved)})
	data := map[string]any{"exitCode": outcome.ExitCode, "timedOut": outcome.TimedOut, "sandboxed": outcome.Sandboxed, "unsavedFiles": unsaved}
	return success(message, output.show(env, notes, data), data)
}

// showStopped is the result of a command that the user stopped after it had printed something.
func showStopped(env *Env, output printed) Result {
	result := Failure(&workspace.Error{Code: agentproto.CodeFailed, Message: "Cancelled by the user before it finished.", Summary: "Stopped"})
	result.Data = map[string]any{}
	result.Content = output.show(env, []string{result.Message}, result.Data)
	return result
}

// undoNotes says what undo cannot take back of a command.
func undoNotes(observed Observed) []string {
	if lost := lostNames(observed); len(lost) > 0 {
		return append(slices.Clone(observed.Notes), "Undo cannot bring back "+workspace.ListNames(lost))
	}
	return observed.Notes
}

func unsavedNote(unsaved []string) string {
	if len(unsaved) == 0 {
		return ""
	}
	return "The command did not see the user's unsaved changes in " + workspace.ListNames(unsaved)
}

// lostNames names all that a command destroyed with no copy kept.
func lostNames(observed Observed) []string {
	names := slices.Clone(observed.Lost)
	for _, change := range observed.Changes {
		if change.Before.Kind == workspace.File && !change.Before.HasContent() {
			names = append(names, change.Path.Name)
		}
	}
	return names
}
