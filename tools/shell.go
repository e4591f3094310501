package tools

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"agent-ls/internal/config"
	"agent-ls/internal/shell"
	"agent-ls/internal/shell/snapshot"
	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/search"
)

// How long the look at a command's changes may take, which goes on after a cancel.
const observeTimeout = 30 * time.Second

// Shell is what commands run with.
type Shell struct {
	Settings config.Shell
	// Environ returns an environment with no provider's key.
	Environ func() []string
	Tracker *snapshot.Tracker
	// Turn is held by the command that runs: of two at once, no one could say which changed a file.
	Turn chan struct{}
}

// Observed is what a command changed.
type Observed struct {
	Changes []workspace.Change
	// Notes say what undo cannot take back.
	Notes []string
}

// Sandbox says what confines commands in a workspace.
func Sandbox(ws *workspace.Workspace) shell.Sandbox {
	var folders []string
	for _, folder := range ws.Folders() {
		folders = append(folders, folder.Real)
	}
	return shell.Detect(folders...)
}

func (s *Shell) run(ctx context.Context, ws *workspace.Workspace, command shell.Command, observed *Observed) (shell.Result, error) {
	select {
	case s.Turn <- struct{}{}:
		defer func() { <-s.Turn }()
	case <-ctx.Done():
		return shell.Result{}, ctx.Err()
	}
	command.Policy = shell.Policy{
		Protected: workspace.ProtectedNames, Private: ws.Private(),
		Writable: s.Settings.Writable, Readable: s.Settings.Readable, Home: ws.Home(), Env: s.Environ(),
	}
	var trees, watched []search.Tree
	found := newSensitive(ws)
	for _, folder := range ws.Folders() {
		command.Policy.Folders = append(command.Policy.Folders, folder.Real)
		tree := search.Tree{Dir: folder.Real, Start: ".", Hidden: ws.PrivateIn(folder)}
		trees, watched = append(trees, tree), append(watched, found.watch(tree))
	}
	writes := ws.WatchWrites()
	errBefore := s.Tracker.Before(ctx, watched)
	if !command.Unsandboxed {
		// The tracker's walk has shown all but the ignored folders, unless it failed or trees may overlap.
		unseen := trees
		if errBefore == nil && len(trees) == 1 {
			unseen = s.Tracker.Unentered()
		}
		found.walk(ctx, unseen)
	}
	found.addTo(&command.Policy)
	if ctx.Err() != nil {
		writes.Close()
		return shell.Result{}, ctx.Err()
	}
	heads := command.Policy.Heads()
	outcome, errRun := shell.Run(ctx, command)
	if errBefore == nil {
		looking, cancel := context.WithTimeout(context.WithoutCancel(ctx), observeTimeout)
		defer cancel()
		var changes []snapshot.Change
		var untracked []string
		changes, untracked, errBefore = s.Tracker.After(looking, trees)
		*observed = observe(ws, changes, untracked, writes.Close())
	} else {
		writes.Close()
	}
	if errBefore != nil {
		observed.Notes = append(observed.Notes, "What a command changed cannot be undone: "+errBefore.Error())
	}
	moved, gone := heads()
	if len(moved) > 0 {
		observed.Notes = append(observed.Notes, "A git commit or checkout remains: undo restores files, and never touches git.")
	}
	if len(gone) > 0 {
		observed.Notes = append(observed.Notes, "Undo does not bring back the .git of "+workspace.ListNames(gone))
	}
	return outcome, errRun
}

func observe(ws *workspace.Workspace, changes []snapshot.Change, untracked []string, writtenByOthers map[string]bool) (observed Observed) {
	node := func(n snapshot.Node) workspace.Node {
		kind := [...]workspace.Kind{snapshot.File: workspace.File, snapshot.Link: workspace.Link, snapshot.Dir: workspace.Dir}[n.Kind]
		return workspace.Node{Kind: kind, Mode: n.Mode, Data: n.Data, Size: int64(len(n.Data)), Loaded: kind == workspace.File || kind == workspace.Link}
	}
	// Another server's command, running or killed, leaves placeholders that come and go.
	placeholder := func(n, other snapshot.Node) bool {
		return n.Kind == snapshot.Dir && shell.IsPlaceholder(n.Mode) && other.Kind == snapshot.Absent
	}
	changes = slices.DeleteFunc(changes, func(c snapshot.Change) bool {
		return slices.Contains(workspace.ProtectedNames, filepath.Base(c.Path)) && (placeholder(c.Before, c.After) || placeholder(c.After, c.Before))
	})
	holdsChanges := map[string]bool{}
	for _, c := range changes {
		holdsChanges[filepath.Dir(c.Path)] = true
	}
	for _, c := range changes {
		if p, err := ws.ResolveRecorded(c.Path); err == nil && !writtenByOthers[c.Path] {
			isFolder := c.Before.Kind == snapshot.Absent && c.After.Kind == snapshot.Dir || c.Before.Kind == snapshot.Dir && c.After.Kind == snapshot.Absent
			observed.Changes = append(observed.Changes, workspace.Change{Path: p, Before: node(c.Before), After: node(c.After), Implied: isFolder && holdsChanges[c.Path]})
		}
	}
	var names []string
	for _, abs := range untracked {
		if p, err := ws.ResolveLink(abs); err == nil {
			names = append(names, p.Name)
		}
	}
	if len(names) > 0 {
		observed.Notes = append(observed.Notes, "These changed, but cannot be undone, as they are too large, unreadable or were ignored: "+workspace.ListNames(names))
	}
	return observed
}
