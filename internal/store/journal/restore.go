package journal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// maxAttempts is how often a file is planned again if the user types just as it is being restored.
const maxAttempts = 5

// restoration is the undo or redo of one turn, in progress.
type restoration struct {
	*turn
	request request
	guard   *guard
	marker  *marker
	report  *report
}

func (r *restoration) addTurnNotes(isRunning bool) {
	r.report.notes = append(r.report.notes, r.notes...)
	for _, l := range r.losses {
		if len(l.Names) > 0 {
			r.report.notes = append(r.report.notes, fmt.Sprintf("Undo cannot bring back %s, as no copy was kept.", workspace.ListNames(l.Names)))
		}
	}
	isRunning = isRunning || r.marker.dryRun && store.IsLocked(r.journal.path(r.ref, lockSuffix))
	if r.inCommand && !isRunning {
		r.report.notes = append(r.report.notes, "agent-ls was killed while a command ran, so what that command changed is unknown, and stays.")
	}
}

// cleanUpAfterCrash removes the temporary files of interrupted writes. Its mark also records that
// the turn's notes have been shown.
func (r *restoration) cleanUpAfterCrash() {
	var failed []int
	for _, e := range r.neverLanded {
		failed = append(failed, e.steps...)
		path, err := r.journal.ws.ResolveRecorded(e.path)
		if err == nil && e.after.Kind == workspace.File && !r.marker.dryRun {
			r.journal.ws.RemoveLeftovers(path)
		}
	}
	r.marker.append(line{Failed: failed, Mark: &mark{As: markUndone, At: time.Now().UTC()}})
}

func (r *restoration) decline(e *entry) {
	r.marker.mark(markDeclined, r.selectIDs(e, r.request), "")
	if path, err := r.currentPath(e); err == nil {
		r.report.declined = append(r.report.declined, e.changeAt(path))
	}
}

// restore undoes or redoes one entry, and records and reports the outcome.
func (r *restoration) restore(ctx context.Context, e *entry) {
	p := r.planAndApply(ctx, e)
	name := p.path.Name
	if e.implied {
		name = ""
	}
	if p.path.Real == "" {
		p.path = workspace.Path{Name: e.path, Real: e.path}
	}
	r.report.add(e, p, r.stateOnDisk(e, p))
	r.report.addAction(e, p, r.request.way)
	// A folder that is kept in place only by files that the turn did not record leaves nothing to undo later.
	if errors.Is(p.conflict, errNotEmpty) && r.request.way == Undo && !r.request.isPartial() && !r.report.leftAFile {
		p.ids, p.left, name = p.left, nil, ""
		r.report.addFolderThatStays(e, p.path)
	}
	r.marker.mark(r.request.way.mark(), p.ids, name)
	r.marker.mark(markConflict, slices.Concat(p.left, p.missing), "")
}

func (r *restoration) planAndApply(ctx context.Context, e *entry) plan {
	for attempt := 1; ; attempt++ {
		p := r.guard.plan(e)
		for _, s := range p.splits {
			r.marker.append(line{Split: &s})
		}
		e.hunks = r.withSplits(e.hunks)
		if len(p.changes) == 0 {
			return p
		}
		if err := r.marker.start(p); err != nil {
			return r.refuse(e, r.request, p.path, fmt.Errorf("it stays, as no copy of it could be kept: %w", err))
		}
		err := r.apply(ctx, p.changes)
		if err == nil {
			return p
		}
		if workspace.CodeOf(err) != agentproto.CodeConflict {
			// An edit that the editor did not confirm may still land. No id is left, so its start stays on record.
			return plan{path: p.path, conflict: err}
		}
		if attempt == maxAttempts {
			return r.refuse(e, r.request, p.path, err)
		}
	}
}

// apply makes a plan's changes. If the turn itself made their folder read-only, it is writable meanwhile.
func (r *restoration) apply(ctx context.Context, changes []workspace.Change) error {
	const ownerWrites = 0o200
	parent, hasParent := changes[0].Path.Parent()
	readOnly, _ := r.files.Stat(parent)
	if !hasParent || readOnly.Kind != workspace.Dir || readOnly.Mode&ownerWrites != 0 || !r.changed(parent) {
		return r.files.apply(ctx, changes)
	}
	writable := readOnly
	writable.Mode |= ownerWrites
	err := r.files.apply(ctx, slices.Insert(changes, 0, workspace.Change{Path: parent, Before: readOnly, After: writable}))
	_ = r.files.apply(context.WithoutCancel(ctx), []workspace.Change{{Path: parent, Before: writable, After: readOnly}})
	return err
}

func (t *turn) changed(path workspace.Path) bool {
	return slices.ContainsFunc(t.entries, func(e *entry) bool { return e.path == path.Real })
}

// diskState says how a file stands after its buffer has been restored.
type diskState int

const (
	diskIsRestored diskState = iota
	// diskNeedsSaving means that the file still has the other version.
	diskNeedsSaving
	// diskIsGone means that the buffer has outlived its file, as after a mv in a terminal.
	diskIsGone
)

func (r *restoration) stateOnDisk(e *entry, p plan) diskState {
	if len(p.changes) == 0 || e.isMove() || r.marker.dryRun {
		return diskIsRestored
	}
	ws := r.journal.ws
	now, err := ws.Stat(p.path)
	if err != nil || !now.InBuffer && !now.Unsaved {
		return diskIsRestored
	}
	saved, _ := ws.LoadSaved(p.path)
	switch {
	case len(e.hunks) > 0 && saved.Kind == workspace.Absent:
		return diskIsGone
	case !now.Unsaved:
		return diskIsRestored
	case len(e.hunks) == 0:
		return diskNeedsSaving
	}
	// If the agent's edit was never saved, the file on disk needs nothing.
	savedText, _ := readText(saved)
	onDisk, _, _ := r.placeHunks(e, savedText.content, r.request.way)
	if slices.ContainsFunc(onDisk, func(h placedHunk) bool { return h.State != text.Done && slices.Contains(p.ids, h.id) }) {
		return diskNeedsSaving
	}
	return diskIsRestored
}
