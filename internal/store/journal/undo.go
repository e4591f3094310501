package journal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store"
	"agent-ls/internal/workspace"
)

// How often a file is planned anew when the user types just as it is restored.
const attempts = 5

// Restore undoes or redoes what params covers of a turn. It fails with store.ErrBusy while
// the turn runs. Doing it again after an interruption finishes the work.
func (j *Journal) Restore(ctx context.Context, ref Ref, params agentproto.ChangesParams, way Direction) (agentproto.UndoResult, error) {
	result := agentproto.UndoResult{TurnID: ref.Turn}
	unlock, err := j.lock(ref)
	if errors.Is(err, store.ErrBusy) {
		return result, err
	} else if err == nil {
		defer unlock()
	}
	t, err := j.load(ref)
	if err != nil {
		return result, err
	}
	// A full disk must not keep the user from their files, so failing to note progress is only reported.
	marker := t.newMarker()
	defer marker.close()
	if way == Undo && !isPartial(params) {
		if result.Notes = t.notes; t.inCommand {
			result.Notes = append(result.Notes, "agent-ls was killed while a command ran, so what that command changed is unknown, and stays.")
		}
		t.tidyInterrupted(marker)
	}
	for _, p := range t.pick(params, way) {
		if err = ctx.Err(); err != nil {
			break
		}
		t.restore(ctx, p, way, isPartial(params), marker, &result)
	}
	listed := map[string]bool{}
	result.Restored = slices.DeleteFunc(result.Restored, func(uri string) (again bool) {
		again, listed[uri] = listed[uri], true
		return again
	})
	if marker.err != nil {
		result.Notes = append(result.Notes, "The undo journal could not be updated: "+marker.err.Error())
	}
	return result, err
}

func (t *turn) tidyInterrupted(marker *marker) {
	var failed []int
	for _, e := range t.neverLanded {
		failed = append(failed, e.step)
		if p, err := t.journal.ws.ResolveRecorded(e.path); err == nil && e.after.Kind == workspace.File {
			t.journal.ws.RemoveLeftovers(p)
		}
	}
	marker.append(line{Failed: failed, Mark: &mark{As: markUndone, At: time.Now().UTC()}})
}

func (t *turn) restore(ctx context.Context, p pick, way Direction, partial bool, marker *marker, result *agentproto.UndoResult) {
	e, ws := t.entries[p.entry], t.journal.ws
	var planned plan
	for attempt := 1; ; attempt++ {
		if planned = t.plan(p, way); len(planned.changes) == 0 {
			break
		}
		err := t.apply(ctx, planned.changes)
		if err == nil {
			break
		}
		if workspace.CodeOf(err) != agentproto.CodeConflict || attempt == attempts {
			planned.ids, planned.conflict = nil, err
			break
		}
	}
	uri, name := ws.URI(cmp.Or(planned.path.Real, e.path)), planned.path.Name
	if e.implied {
		name = ""
	} else if len(planned.ids) > 0 {
		result.Restored = append(result.Restored, uri)
	}
	// A folder that only the user's own files keep alive leaves nothing to undo.
	if errors.Is(planned.conflict, errNotEmpty) && way == Undo && !partial && len(result.Conflicts) == 0 {
		planned.ids, name = e.ids, ""
	}
	as := markUndone
	if way == Redo {
		as = markRedone
	}
	marker.mark(as, planned.ids, name)
	if planned.conflict != nil && !e.implied {
		result.Conflicts = append(result.Conflicts, agentproto.Conflict{URI: uri, Reason: planned.conflict.Error()})
		marker.mark(markConflict, slices.DeleteFunc(t.idsOf(p), among(planned.ids)), "")
	}
}

// apply makes a plan's changes. A read-only folder that the turn itself changed is opened meanwhile.
func (t *turn) apply(ctx context.Context, changes []workspace.Change) error {
	const ownerWrites = 0o200
	ws := t.journal.ws
	if parent, ok := changes[0].Path.Parent(); ok {
		sealed, _ := ws.Stat(parent)
		if sealed.Kind == workspace.Dir && sealed.Mode&ownerWrites == 0 && slices.ContainsFunc(t.entries, func(e *entry) bool { return e.path == parent.Real }) {
			opened := sealed
			opened.Mode |= ownerWrites
			changes = slices.Insert(changes, 0, workspace.Change{Path: parent, Before: sealed, After: opened})
			defer func() {
				_, _ = ws.Apply(context.WithoutCancel(ctx), []workspace.Change{{Path: parent, Before: opened, After: sealed}}, workspace.ApplyOptions{})
			}()
		}
	}
	_, err := ws.Apply(ctx, changes, workspace.ApplyOptions{})
	return err
}

func (t *turn) idsOf(p pick) (ids []string) {
	for _, part := range p.parts {
		ids = append(ids, t.entries[p.entry].ids[part])
	}
	return ids
}

// Keep marks what params covers as reviewed. It works while the turn runs.
func (j *Journal) Keep(ref Ref, params agentproto.ChangesParams) error {
	t, err := j.load(ref)
	if err != nil {
		return err
	}
	marker := t.newMarker()
	defer marker.close()
	var ids []string
	for _, p := range t.pick(params, Undo) {
		ids = append(ids, t.idsOf(p)...)
	}
	marker.mark(markKept, ids, "")
	return marker.err
}

// marker appends marks to a turn's log, and keeps the first error.
type marker struct {
	turn *turn
	log  *store.Log
	err  error
}

func (t *turn) newMarker() *marker {
	log, err := store.OpenLog(t.journal.path(t.ref, logSuffix), header)
	return &marker{t, log, err}
}

func (m *marker) mark(as string, ids []string, name string) {
	if len(ids) > 0 {
		m.append(line{Mark: &mark{As: as, IDs: ids, At: time.Now().UTC(), Name: name}})
	}
}

func (m *marker) append(l line) {
	m.turn.note(*l.Mark)
	if m.err == nil {
		m.err = m.log.Append(l)
	}
}

func (m *marker) close() {
	if m.log != nil {
		_ = m.log.Close()
	}
}
