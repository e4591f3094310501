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
	"agent-ls/internal/shell/background"
	"agent-ls/internal/shell/cmdline"
	"agent-ls/internal/workspace"
)

// inputWait is how long a job may take to accept its input.
const inputWait = 5 * time.Second

func shellJob() *Tool {
	return define(Tool{
		name:        "shell_job",
		title:       "Use a background job",
		description: "Read a background job's new output, send it a line, or stop it.",
		category:    "shell",
		tags:        []string{"shell", "command", "background"},
		action:      policy.Execute,
	}, prepareShellJob)
}

type shellJobArgs struct {
	ID     string `json:"id"`
	Action string `json:"action" enum:"output,input,stop"`
	Text   string `json:"text,omitzero" blank:"ok"`
	Wait   int    `json:"wait,omitzero" max:"600" default:"2" jsonschema:"Seconds"`
}

func prepareShellJob(ctx context.Context, env *Env, args shellJobArgs, plan *Plan) error {
	job, err := findShellJob(env, args.ID)
	if err != nil {
		return err
	}
	switch args.Action {
	case "input":
		return planInput(ctx, env, job, args, plan)
	case "stop":
		plan.Summary, plan.Effects.Action = fmt.Sprintf("Stop %s, '%s'", job.ID, job.Line), policy.TendJob
		plan.Run = func(context.Context) (Result, error) {
			job.Stop()
			return showShellJob(env, job), nil
		}
	default:
		plan.Summary, plan.Effects.Action = fmt.Sprintf("Read the output of %s, '%s'", job.ID, job.Line), policy.TendJob
		plan.Run = func(ctx context.Context) (Result, error) { return awaitAndShow(ctx, env, job, args.Wait) }
	}
	return nil
}

// findShellJob finds a job of the call's own conversation.
func findShellJob(env *Env, id string) (*background.ShellJob, error) {
	own := env.Shell.Jobs.All()
	if job := background.Find(own, id); job != nil {
		return job, nil
	}
	advice := "Jobs end with agent-ls. Start one with shell_run and background: true."
	if len(own) > 0 {
		var ids []string
		for _, job := range slices.Backward(own) {
			ids = append(ids, job.ID)
		}
		advice = "Use one of: " + workspace.ListNames(ids)
	}
	return nil, workspace.Errorf(agentproto.CodeNotFound, "There is no job %.40q. %s", id, advice)
}

// planInput declares the text as a command that reaches as far as the job does, since the job may be a shell.
func planInput(ctx context.Context, env *Env, job *background.ShellJob, args shellJobArgs, plan *Plan) error {
	line := strings.TrimSuffix(args.Text, "\n")
	plan.Summary = fmt.Sprintf("Send '%s' to %s, '%s'", line, job.ID, job.Line)
	switch {
	case len(line) > cmdline.MaxLineBytes || strings.ContainsRune(line, 0):
		return fault("text", faultValue, "holds a NUL, or has more than the limit of %s; put it in a file", formatSize(cmdline.MaxLineBytes))
	case strings.HasSuffix(line, `\`):
		// The rules would see each half of a continued line alone.
		return fault("text", faultValue, "ends in a backslash; send the whole line at once")
	case !job.IsRunning():
		return failed("%s has ended, so it takes no input. Read its last output with action: output.", job.ID)
	}
	command := shell.Command{Line: line, Dir: job.Dir, Network: job.Network, Unsandboxed: job.Unsandboxed}
	plan.declareCommand(command, Sandbox(env.Workspace))
	if declared := plan.Effects.Command; declared.Reach == policy.Sandboxed && !declared.PartialSandbox {
		asCommand := &commandRun{Shell: env.Shell, ws: env.Workspace, command: command, unreadable: env.Unreadable}
		asCommand.declareReads(ctx, env, plan)
		declared.ReadOnly = false // The job can write, whatever the text says.
	}
	plan.Warnings = append(plan.Warnings, "It is input for '"+oneLine(job.Line)+"'.")
	plan.Run = func(ctx context.Context) (Result, error) {
		sending, cancel := context.WithTimeout(ctx, inputWait)
		defer cancel()
		switch err := job.Send(sending, line+"\n"); {
		case ctx.Err() != nil:
			return Result{}, ctx.Err()
		case errors.Is(err, context.DeadlineExceeded):
			return Result{}, failed("%s is not reading its input. It gets the text if it ever does.", job.ID)
		case err != nil:
			return Result{}, failed("%s did not get the text: %v.", job.ID, err)
		}
		return awaitAndShow(ctx, env, job, args.Wait)
	}
	return nil
}

func awaitAndShow(ctx context.Context, env *Env, job *background.ShellJob, seconds int) (Result, error) {
	job.Await(ctx, time.Duration(seconds)*time.Second)
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	return showShellJob(env, job), nil
}

// showShellJob gives a job's new output and its state, with any further notes.
func showShellJob(env *Env, job *background.ShellJob, further ...string) Result {
	ports := job.Ports()
	output, isCut, ending := job.Read()
	data := map[string]any{"jobId": job.ID, "running": ending == nil}
	var notes []string
	if ending == nil {
		data["ports"] = append([]int{}, ports...)
		// The time also keeps repeated reads of a quiet job from looking like a loop.
		notes = append(notes, fmt.Sprintf("%s has been running for %s%s", job.ID, time.Since(job.Started).Round(time.Second), listening(ports)))
	} else {
		notes = slices.Concat([]string{job.ID + " " + ending.String(), ending.Hint}, undoNotes(Observed(ending.Outcome)))
		data["exitCode"] = ending.ExitCode
		if len(ending.Changes) > 0 {
			data["turnId"] = job.Journal.TurnID()
			notes = append(notes, "It changed "+workspace.ListNames(workspace.FoldedNames(ending.Changes)))
		}
	}
	content := printed{text: output, isCut: isCut, log: job.Log}.show(env, append(notes, further...), data)
	return success(notes[0], content, data)
}

func listening(ports []int) string {
	if len(ports) == 0 {
		return ""
	}
	return ", and listens on port " + strings.ReplaceAll(strings.Trim(fmt.Sprint(ports), "[]"), " ", ", ")
}
