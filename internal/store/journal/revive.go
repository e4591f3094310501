package journal

import (
	"slices"
	"time"

	"agent-ls/internal/store"
	"agent-ls/internal/text"
)

// The editor's own undo can reverse ours, and nothing tells the server that it did. So before a turn is
// reviewed or undone, its undone hunks are looked for in the text, and those that are back are marked redone.

// loadCurrent is load, with the hunks that have come back marked as redone. A dry run does not store the marks.
func (j *Journal) loadCurrent(ref Ref, dryRun bool) (*turn, error) {
	t, err := j.load(ref)
	if err != nil {
		return nil, err
	}
	marker := &marker{turn: t, dryRun: dryRun}
	defer marker.close()
	for _, e := range t.lastUndoneEdits() {
		name, ids := t.hunksThatAreBack(e)
		if len(ids) > 0 && !j.otherTurnActedSince(ref, t.lastToggled(e)) {
			marker.mark(markRedone, ids, name)
		}
	}
	return t, nil
}

// lastUndoneEdits lists the entries with undone hunks. Where a file has several entries, only the one
// toggled last counts: undoing an entry that added a line looks like redoing a later one that removed it.
func (t *turn) lastUndoneEdits() (edits []*entry) {
	if !slices.ContainsFunc(t.marks, mark.isToggle) {
		return nil
	}
	latest := map[string]*entry{}
	for _, e := range t.entries {
		if e.implied || e.isMove() || t.lastToggled(e).IsZero() {
			continue
		}
		path, err := t.currentPath(e)
		if other := latest[path.Real]; err == nil && (other == nil || t.lastToggled(e).After(t.lastToggled(other))) {
			latest[path.Real] = e
		}
	}
	for _, e := range latest {
		if slices.ContainsFunc(e.hunks, func(h hunk) bool { return t.status[h.ID].undone }) {
			edits = append(edits, e)
		}
	}
	return edits
}

func (t *turn) lastToggled(e *entry) (last time.Time) {
	for _, id := range e.ids() {
		if at := t.status[id].toggledAt; at.After(last) {
			last = at
		}
	}
	return last
}

func (t *turn) hunksThatAreBack(e *entry) (name string, ids []string) {
	path, err := t.currentPath(e)
	if err != nil {
		return "", nil
	}
	now, err := t.files.Stat(path)
	if err != nil || !now.InBuffer && now.Modified.Before(t.lastToggled(e).Add(-fileTimeError)) {
		return "", nil
	}
	now, _ = t.files.Load(path)
	current, err := readText(now)
	if err != nil {
		return "", nil
	}
	redo, _, _ := t.placeHunks(e, current.content, Redo)
	for _, h := range redo {
		if t.status[h.id].started {
			continue // A redo is at work on it, and will record the outcome.
		}
		// Lines that the hunk removed can also be missing because the user deleted the code around them.
		if h.State == text.Done && (h.replacement != "" || h.isBetweenItsNeighbours(current.content)) {
			ids = append(ids, h.id)
		}
	}
	return path.Name, ids
}

// otherTurnActedSince reports whether another turn has changed files, or been undone or redone, since
// a time. Text that looks like an undone hunk may then be that turn's.
func (j *Journal) otherTurnActedSince(ref Ref, since time.Time) bool {
	return slices.ContainsFunc(j.refs(""), func(other Ref) bool {
		if other == ref || !j.writtenSince(other, since) {
			return false
		}
		log, err := j.readLog(other)
		if err != nil || len(log.steps) > 0 && store.TimeOf(other.Turn).After(since) {
			return true
		}
		return slices.ContainsFunc(log.marks, func(m mark) bool { return m.isToggle() && m.At.After(since) })
	})
}
