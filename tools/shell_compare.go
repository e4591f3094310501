package tools

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"agent-ls/internal/shell"
	"agent-ls/internal/shell/cmdline"
	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/search"
)

// compareTimeout bounds the comparison after a command, which goes on even if the turn was cancelled.
const compareTimeout = 30 * time.Second

// runAndCompare runs a command that the sandbox cannot record, and compares the workspace before and after it.
func (r *commandRun) runAndCompare(ctx context.Context) (shell.Result, Observed, error) {
	trees := comparedTrees(r.ws)
	errCompare := r.Tracker.Before(ctx, trees)
	if errCompare != nil && !r.mayLose {
		return shell.Result{}, Observed{}, cmp.Or(ctx.Err(), failed("The command was not run, as undo cannot keep the originals (%v). "+
			"Call it again, and the user will be asked.", errCompare))
	}
	gitChanges := r.command.Policy.WatchGit()
	result, err := shell.Run(ctx, r.command)

	var observed Observed
	if errCompare == nil {
		observed, errCompare = r.compare(ctx, trees)
	}
	if errCompare != nil {
		observed.Notes = append(observed.Notes, "What a command changed cannot be undone: "+errCompare.Error())
	}
	r.addGitChanges(&observed, gitChanges())
	return result, observed, err
}

// comparedTrees returns the workspace folders, and the folders of chat files, which a walk would skip as ignored.
func comparedTrees(ws *workspace.Workspace) (trees []search.Tree) {
	for _, folder := range ws.Folders() {
		for _, start := range []string{".", workspace.ChatsDir} {
			trees = append(trees, search.Tree{Dir: folder.Real, Start: start, Hidden: ws.PrivateIn(folder)})
		}
	}
	return trees
}

// compare returns the changes, less those that are known to be someone else's.
func (r *commandRun) compare(ctx context.Context, trees []search.Tree) (Observed, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), compareTimeout)
	defer cancel()
	outcome, err := r.Tracker.After(ctx, trees, r.ws, r.Journal)
	var saved []string
	outcome.Changes = slices.DeleteFunc(outcome.Changes, func(change workspace.Change) bool {
		isChat := workspace.IsChat(change.Path.Name)
		switch {
		case isChat && change.After.Kind == workspace.Absent:
			return false // The chat of the running turn is written all the time, but that never deletes it.
		case r.savedByOthers()[change.Path.Real]:
			if !isChat {
				saved = append(saved, change.Path.Name)
			}
			return true
		}
		return isPlaceholder(change) || change.Before.Kind == workspace.Absent && workspace.Within(workspace.ChatsDir, change.Path.Rel())
	})
	if len(saved) > 0 {
		outcome.Notes = append(outcome.Notes, "Undo leaves what was saved while the command ran: "+workspace.ListNames(saved))
	}
	return Observed(outcome), err
}

// isPlaceholder recognizes the empty folders that come and go with another server's command, running or killed.
func isPlaceholder(change workspace.Change) bool {
	marked := func(node, other workspace.Node) bool {
		return node.Kind == workspace.Dir && shell.IsPlaceholder(node.Mode) && other.Kind == workspace.Absent
	}
	isProtected := slices.Contains(workspace.ProtectedNames, filepath.Base(change.Path.Real))
	return isProtected && (marked(change.Before, change.After) || marked(change.After, change.Before))
}

func (r *commandRun) addGitChanges(observed *Observed, git shell.GitChanges) {
	if git.HeadMoved {
		observed.Notes = append(observed.Notes, "A git commit or checkout remains: undo restores files, and never touches git.")
	}
	// In the reftable format the stash cannot be read, so there the command line has to tell.
	_, popsStash := cmdline.Denied(r.command.Line, []string{"git stash pop", "git stash branch"})
	if git.StashDropped || git.HeadMoved && popsStash {
		observed.Lost = append(observed.Lost, "a git stash entry")
	}
	for _, tree := range git.Removed {
		if p, err := r.ws.ResolveRecorded(tree); err == nil {
			tree = p.Name
		}
		observed.Lost = append(observed.Lost, "the .git of "+tree)
	}
}
