package tools

import (
	"context"
	"maps"
	"path"
	"slices"
	"sync"

	"agent-ls/internal/config"
	"agent-ls/internal/shell"
	"agent-ls/internal/shell/background"
	"agent-ls/internal/shell/record"
	"agent-ls/internal/shell/snapshot"
	"agent-ls/internal/shell/survey"
	"agent-ls/internal/workspace"
)

// Shell is what commands run with.
type Shell struct {
	Settings config.Shell
	// Environ returns an environment with no provider's key.
	Environ func() []string
	// Journal keeps the originals of what a command changes.
	Journal record.Store
	// Jobs are the background commands that a call may see and start.
	Jobs background.Scope
	// Survey finds the files that the sandbox shields.
	Survey *survey.Survey
	// Tracker finds the changes of the commands that the sandbox cannot record.
	Tracker *snapshot.Tracker
	// Turn is held by the command that runs: of two at once, no one could say which changed a file.
	Turn chan struct{}
}

// Observed is what a command changed.
type Observed struct {
	Changes []workspace.Change
	// Lost names what the command destroyed with no copy kept.
	Lost []string
	// Taken names what the command wrote and someone else then changed or moved. It is not among the changes.
	Taken []string
	// Notes say what else undo cannot take back.
	Notes []string
	// Ignored names the new files and folders that are ignored, and so stay.
	Ignored []string
}

// Sandbox says what confines commands in a workspace.
func Sandbox(ws *workspace.Workspace) shell.Sandbox { return shell.Detect(realFolders(ws)...) }

func realFolders(ws *workspace.Workspace) (folders []string) {
	for _, folder := range ws.Folders() {
		folders = append(folders, folder.Real)
	}
	return folders
}

// A commandRun is one command on its way through the sandbox and into the journal.
type commandRun struct {
	*Shell
	ws      *workspace.Workspace
	command shell.Command
	// isRecorded says that the sandbox reports the command's own changes. Otherwise the workspace is compared.
	isRecorded bool
	// mayLose says that the user was told that undo cannot keep the originals.
	mayLose bool
	// onlyLooks says that the command runs with nothing writable. For such a command, and for an
	// unreviewed one, the sandbox enforces the deny rules that the two tests stand for.
	onlyLooks, unreviewed    bool
	unreadable, unchangeable func(name string) bool
	// recording, if set, lets others ask about the changes while the command runs.
	recording *record.Running
	// savedByOthers returns the files that the editor or another turn wrote while the command ran.
	savedByOthers func() map[string]bool
}

// whyNoUndo returns the reason why the originals of the command's changes cannot be kept, or nil if they can.
func (r *commandRun) whyNoUndo(ctx context.Context) error {
	if r.ws.Unconfined() {
		return nil
	}
	if err := record.CheckStore(r.Journal); err != nil || r.isRecorded {
		return err
	}
	return r.Tracker.Check(ctx, comparedTrees(r.ws))
}

// run waits for any other command to end, and runs this one. It says what changed even if it returns an error.
func (r *commandRun) run(ctx context.Context) (shell.Result, Observed, error) {
	if r.onlyLooks {
		result, err := r.look(ctx)
		return result, Observed{}, err
	}
	select {
	case r.Turn <- struct{}{}:
		defer func() { <-r.Turn }()
	case <-ctx.Done():
		return shell.Result{}, Observed{}, ctx.Err()
	}
	if r.ws.Unconfined() {
		// The workspace may be a whole machine, which is too large to survey or to compare.
		r.command.Policy = shell.Policy{Folders: realFolders(r.ws), Env: r.Environ()}
		result, err := shell.Run(ctx, r.command)
		return result, Observed{}, err
	}
	if err := r.setPolicy(ctx); err != nil {
		return shell.Result{}, Observed{}, err
	}
	if r.command.Console == nil {
		loopback, release := r.Jobs.Loopback()
		defer release()
		r.command.Loopback = loopback
	}
	r.savedByOthers = sync.OnceValue(r.ws.WatchWrites().Close)
	defer r.savedByOthers()
	r.command.SavedByUser = func(path string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(r.savedByOthers())), func(saved string) bool { return workspace.Within(path, saved) })
	}
	if r.isRecorded {
		return r.runAndRecord(ctx)
	}
	return r.runAndCompare(ctx)
}

func (r *commandRun) setPolicy(ctx context.Context) error {
	found, err := r.Survey.Run(ctx, r.ws)
	protected := slices.Concat(workspace.ProtectedNames, found.Protected)
	// A sandbox that records a command also refuses its calls on chat files. Any other must be given their paths.
	if !r.isRecorded {
		for _, chat := range found.Chats {
			if path.Dir(chat) == workspace.ChatsDir {
				chat = workspace.ChatsDir
			}
			protected = append(protected, chat)
		}
	}
	r.command.Policy = shell.Policy{
		Folders: realFolders(r.ws), Protected: protected, Repositories: found.Repositories, Secrets: found.Secrets,
		Private: r.ws.Private(), Writable: r.Settings.Writable, Readable: r.Settings.Readable, Home: r.ws.Home(),
		Env: shell.WithLoginPath(r.Environ()), ReadOnly: r.onlyLooks,
	}
	if err == nil && (r.onlyLooks || r.unreviewed) {
		err = r.enforceRules(ctx)
	}
	return err
}

func (r *commandRun) runAndRecord(ctx context.Context) (shell.Result, Observed, error) {
	recorder := record.New(r.ws, r.Journal)
	recorder.MayLose = r.mayLose
	r.command.Recorder = recorder
	if r.recording != nil {
		r.recording.Start(recorder)
		r.command.Recorder = r.recording
	}
	result, err := shell.Run(ctx, r.command)
	if r.recording != nil {
		r.recording.Start(nil)
	}
	if refusal := recorder.Refusal(); refusal != nil {
		result.Hint = "The sandbox refused a change, as undo cannot keep the original (" + refusal.Error() + "). " +
			"To do it without undo, ask again with unsandboxed: true. " + result.Hint
	}
	return result, Observed(recorder.Finish()), err
}

// RunForSettings runs, in the sandbox, a command that the settings name: a formatter, or a repository's hook.
// With readOnly it can change nothing, which needs a full sandbox.
func (e *Env) RunForSettings(ctx context.Context, command shell.Command, readOnly bool) (shell.Result, Observed, error) {
	run := &commandRun{
		Shell: e.Shell, ws: e.Workspace, command: command, isRecorded: shell.CanRecord(realFolders(e.Workspace)...),
		onlyLooks: readOnly, unreviewed: true, unreadable: e.Unreadable, unchangeable: e.Unchangeable,
	}
	return run.run(ctx)
}
