package journal

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/workspace"
)

// report collects what an undo or redo did, and words it for the user.
type report struct {
	// These lists include implied folders, so that a message can name a large folder instead of its files.
	restored, observed, declined, missing, unsaved, onlyInBuffer []workspace.Change

	// stayingFolders are implied folders that hold other files, without those inside one another.
	stayingFolders []workspace.Change

	// actions holds the net effect on each path, and actionAt its index by path.
	actions  []workspace.Change
	actionAt map[string]int

	conflicts []plan
	// leftAFile is set once a change other than a folder's has been left, or found missing.
	leftAFile bool
	notes     []string
}

func (r *report) add(e *entry, p plan, onDisk diskState) {
	c := e.changeAt(p.path)
	if len(p.ids) > 0 {
		r.restored = append(r.restored, c)
		if e.observed {
			r.observed = append(r.observed, c)
		}
	}
	if len(p.missing) > 0 {
		r.missing = append(r.missing, c)
	}
	if e.implied {
		return
	}
	switch onDisk {
	case diskNeedsSaving:
		r.unsaved = append(r.unsaved, c)
	case diskIsGone:
		r.onlyInBuffer = append(r.onlyInBuffer, c)
	case diskIsRestored:
	}
	if p.conflict != nil {
		r.conflicts = append(r.conflicts, plan{path: p.path, left: p.left, conflict: p.conflict})
	}
	r.leftAFile = r.leftAFile || len(p.missing) > 0 || p.conflict != nil && !errors.Is(p.conflict, errNotEmpty)
}

func (r *report) addAction(e *entry, p plan, way Direction) {
	if len(p.ids) == 0 || len(p.changes) == 0 {
		return
	}
	source, target := e.sides(way)
	if i, found := r.actionAt[p.path.Real]; found && !e.isMove() {
		r.actions[i].After = target
		return
	}
	if r.actionAt == nil {
		r.actionAt = map[string]int{}
	}
	r.actionAt[p.path.Real] = len(r.actions)
	r.actions = append(r.actions, workspace.Change{
		Path: p.path, From: p.changes[len(p.changes)-1].From, Before: source, After: target, Implied: e.implied, Observed: e.observed,
	})
}

func (r *report) files(ws *workspace.Workspace) (files []agentproto.RestoredFile) {
	for _, row := range workspace.Fold(r.actions) {
		// A file that one turn made and a later one deleted comes and goes again.
		if row.From != nil || row.Before.Kind != workspace.Absent || row.After.Kind != workspace.Absent {
			files = append(files, agentproto.RestoredFile{
				URI: ws.URI(row.Path.Real), Name: ws.LabelOf(row.Path), Action: row.Kind(), Observed: row.Observed,
			})
		}
	}
	return files
}

// addFolderThatStays is called for inner folders first. A folder that is not implied is reported as a conflict.
func (r *report) addFolderThatStays(e *entry, path workspace.Path) {
	if !e.implied {
		return
	}
	r.restored = append(r.restored, e.changeAt(path))
	r.stayingFolders = slices.DeleteFunc(r.stayingFolders, func(c workspace.Change) bool { return workspace.Within(path.Real, c.Path.Real) })
	r.stayingFolders = append(r.stayingFolders, workspace.Change{Path: path})
}

func (r *report) result(ws *workspace.Workspace, ref Ref, way Direction, dryRun bool) agentproto.UndoResult {
	result := agentproto.UndoResult{
		TurnID: ref.Turn, Restored: urisOf(ws, r.restored), Observed: urisOf(ws, r.observed), Unsaved: urisOf(ws, r.unsaved), Notes: r.notes,
		Files: r.files(ws),
	}
	note := func(changes []workspace.Change, format string) {
		if names := namesOf(changes); names != "" {
			result.Notes = append(result.Notes, fmt.Sprintf(format, names))
		}
	}
	note(r.missing, "The changes to %s are not in the files now. If they are stashed or on another branch, undo again once they are back.")
	note(r.stayingFolders, "Left the folder %s, which holds other files, such as yours or ignored ones.")
	note(r.declined, "Kept the observed changes to %s.")
	if way == Undo {
		note(r.observed, "The changes to %s were only observed while a command ran, and may not be the agent's.")
	}
	note(r.unsaved, "%s needs saving: the buffer is restored, but the file on disk is not.")
	note(r.onlyInBuffer, "%s is restored in the editor only, as its file is gone. If that was moved, the moved file is not restored.")

	var sentences []string
	if len(result.Restored) > 0 {
		verb := choose(way, "Undid", "Redid")
		if dryRun {
			verb = choose(way, "Would undo", "Would redo")
		}
		sentences = append(sentences, fmt.Sprintf("%s %s to %s.", verb, r.extent(), namesOf(r.restored)))
	}
	for _, p := range r.conflicts {
		_, canForce := errors.AsType[forceable](p.conflict)
		result.Conflicts = append(result.Conflicts, agentproto.Conflict{
			URI: ws.URI(p.path.Real), Reason: p.reason(), HunkIDs: p.left, CanForce: canForce,
		})
	}
	sentences = append(sentences, r.conflictSentences()...)
	result.Message = strings.Join(append(sentences, result.Notes...), " ")
	return result
}

func (p plan) reason() string {
	if worded, ok := errors.AsType[*workspace.Error](p.conflict); ok && worded.Summary != "" {
		return worded.Summary // The message itself is meant for the model.
	}
	return strings.TrimSuffix(p.conflict.Error(), ".")
}

// conflictSentences returns one sentence for each reason, however many files share it.
func (r *report) conflictSentences() (sentences []string) {
	var reasons []string
	names := map[string][]string{}
	for _, p := range r.conflicts {
		if names[p.reason()] == nil {
			reasons = append(reasons, p.reason())
		}
		names[p.reason()] = append(names[p.reason()], p.path.Name)
	}
	for _, reason := range reasons {
		sentences = append(sentences, fmt.Sprintf("%s: %s.", workspace.ListNames(names[reason]), reason))
	}
	return sentences
}

// extent avoids claiming "the changes" where a restored file still has some of them.
func (r *report) extent() string {
	left := map[string]bool{}
	for _, p := range r.conflicts {
		left[p.path.Real] = true
	}
	for _, c := range slices.Concat(r.missing, r.declined) {
		left[c.Path.Real] = true
	}
	if slices.ContainsFunc(r.restored, func(c workspace.Change) bool { return left[c.Path.Real] }) {
		return "some of the changes"
	}
	return "the changes"
}

func namesOf(changes []workspace.Change) string {
	names := workspace.FoldedNames(changes)
	slices.Sort(names)
	return workspace.ListNames(slices.Compact(names))
}

// urisOf lists each changed path once.
func urisOf(ws *workspace.Workspace, changes []workspace.Change) (uris []string) {
	listed := map[string]bool{}
	for _, c := range changes {
		if !c.Implied && !listed[c.Path.Real] {
			uris = append(uris, ws.URI(c.Path.Real))
			listed[c.Path.Real] = true
		}
	}
	return uris
}
