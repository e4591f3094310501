package tools

import (
	"context"
	"runtime"
	"time"

	"agent-ls/internal/shell"
	"agent-ls/internal/shell/background"
	"agent-ls/internal/shell/record"
)

// firstOutputWait is how long shell_run waits for a new job to print something or to open a port.
const firstOutputWait = 5 * time.Second

// startInBackground runs the command as a job, which has a journal of its own as it goes on after the turn.
func (r *commandRun) startInBackground(ctx context.Context, env *Env, unsaved []string) (Result, error) {
	journal, log := r.Jobs.NewJournal(), r.Jobs.NewLog()
	own := *r.Shell
	own.Journal, own.Tracker, own.Turn = journal, r.Tracker.Another(), make(chan struct{}, 1)
	r.Shell, r.recording = &own, &record.Running{}
	r.command.Output, r.command.Log = nil, log

	job, err := r.Jobs.Table.Start(ctx, background.Spec{
		ConversationID: r.Jobs.ConversationID, Line: r.command.Line, Dir: r.command.Dir,
		Network: r.command.Network, Unsandboxed: r.command.Unsandboxed,
		Folders: realFolders(r.ws), OutlivesUs: r.ws.Unconfined() && runtime.GOOS == "linux",
		Journal: journal, Recording: r.recording, Log: log, Redactor: r.Jobs.NewRedactor(),
		Run: func(ctx context.Context, console *shell.Console, loopback *shell.Loopback) (shell.Result, record.Outcome, error) {
			defer func() { _ = own.Tracker.Close() }()
			r.command.Console, r.command.Loopback = console, loopback
			result, observed, err := r.run(ctx)
			return result, record.Outcome(observed), err
		},
	})
	if err != nil {
		return Result{}, err
	}
	job.Await(ctx, firstOutputWait)
	if ctx.Err() != nil {
		// The user stopped the call that was to tell the model of this job.
		job.Stop()
		output, isCut, _ := job.Read()
		return showStopped(env, printed{text: output, isCut: isCut, log: log}), nil
	}
	if ending := job.Ending(); ending != nil && ending.Err != nil {
		job.Read()
		return Result{}, ending.Err
	}
	return showShellJob(env, job, reachNote(job, Sandbox(r.ws)), unsavedNote(unsaved)), nil
}

// reachNote warns where an ordinary command would not reach a job's ports.
func reachNote(job *background.ShellJob, sandbox shell.Sandbox) string {
	switch {
	case !job.IsRunning() || job.OutlivesUs:
	case job.UnsharedErr() != nil:
		return "No other command can reach its ports (" + job.UnsharedErr().Error() + "). If one must, give both network: true"
	case (job.Network || job.Unsandboxed) && (sandbox.Name == shell.Bubblewrap || sandbox.Name == shell.Landlock):
		return "It is on the machine's own network, so a command needs network: true to reach it"
	}
	return ""
}
