package journal

import (
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// maxHunkBytes limits the text for which one request gets hunks. Files past it can still be undone whole.
const maxHunkBytes = 32 << 20

// Changes lists a turn's changes that have not been undone, one for each file or large folder.
// forReview adds each file's earlier text and its hunks.
func (j *Journal) Changes(ref Ref, params agentproto.ChangesParams, forReview bool) ([]agentproto.Change, error) {
	t, err := j.loadCurrent(ref, false)
	if err != nil {
		return nil, err
	}
	r := newRequest(params, Undo)
	entries, changes := t.remainingChanges(r)
	describer := j.ws.NewDescriber(forReview)
	var shown []agentproto.Change
	indexOf := map[string]int{} // By URI, the file's place in shown.
	room := int64(maxHunkBytes)
	for _, row := range workspace.Fold(changes) {
		e := entries[row.Index]
		if row.Files == 0 {
			row.Change = t.withTexts(e, row.Change)
		}
		view := describer.Describe(row)
		if !params.WithAfter {
			view.After = nil
		} else if view.Before != nil && row.Edits != nil {
			view.After = new(text.Apply(*view.Before, row.Edits))
		}
		if size := max(e.before.Size, 0) + max(e.after.Size, 0); forReview && size <= room && row.Files == 0 {
			view.Hunks, room = t.reviewHunks(e, row.Path, r), room-size
		}
		if forReview && view.Hunks == nil {
			view.Hunks = []agentproto.Hunk{}
		}
		// A file has several entries if the user changed the same lines between two of the agent's edits.
		if i, seen := indexOf[view.URI]; seen && view.Kind == agentproto.ChangeEdit && row.Files == 0 {
			shown[i].Diff, shown[i].After = shown[i].Diff+view.Diff, view.After
			shown[i].Observed = shown[i].Observed || view.Observed
			shown[i].Hunks = append(shown[i].Hunks, view.Hunks...)
			slices.SortStableFunc(shown[i].Hunks, func(a, b agentproto.Hunk) int { return a.Range.Start.Line - b.Range.Start.Line })
			continue
		}
		if view.Kind != agentproto.ChangeMove {
			indexOf[view.URI] = len(shown)
		}
		shown = append(shown, view)
	}
	return shown, nil
}

// remainingChanges returns the entries that an undo would take back, oldest first, and a change for each.
func (t *turn) remainingChanges(r request) (entries []*entry, changes []workspace.Change) {
	for _, e := range slices.Backward(t.selectEntries(r)) {
		path, err := t.currentPath(e)
		c := e.changeAt(path)
		if err == nil && e.isMove() {
			c.From = new(workspace.Path)
			*c.From, err = t.journal.ws.ResolveRecorded(e.from)
		}
		if err == nil {
			entries, changes = append(entries, e), append(changes, c)
		}
	}
	return entries, changes
}

func (e *entry) changeAt(path workspace.Path) workspace.Change {
	return workspace.Change{Path: path, Before: e.before, After: e.after, Implied: e.implied, Observed: e.observed}
}

// withTexts loads an edit's texts, and limits its diff to the hunks that are not undone.
func (t *turn) withTexts(e *entry, c workspace.Change) workspace.Change {
	if len(e.hunks) == 0 {
		return c
	}
	c.Before, _ = c.Before.LoadContent()
	c.After, _ = c.After.LoadContent()
	before, after, _ := c.Texts()
	end := 0
	for _, h := range e.hunks {
		if !t.status[h.ID].undone && h.Old.isWithin(end, len(before)) && h.New.isWithin(0, len(after)) {
			c.Edits, end = append(c.Edits, text.Edit{Start: h.Old.Start, End: h.Old.End, New: h.New.of(after)}), h.Old.End
		}
	}
	return c
}

// reviewHunks locates an entry's hunks in the current text. A created or deleted text file is one hunk.
func (t *turn) reviewHunks(e *entry, path workspace.Path, r request) (hunks []agentproto.Hunk) {
	if e.isMove() {
		return nil
	}
	now, _ := t.files.Load(path)
	current, _ := readText(now)
	rope := text.NewRope(current.content, false)
	for _, h := range t.placeForReview(e, current.content) {
		// A hunk is done if the user has taken it back by hand, or with the editor's own undo.
		if h.State != text.Done && r.covers(h.id) {
			hunks = append(hunks, t.describeHunk(h, rope))
		}
	}
	return hunks
}

func (t *turn) placeForReview(e *entry, current string) []placedHunk {
	if len(e.hunks) == 0 {
		return e.asOneHunk(current)
	}
	placed, _, _ := t.placeHunks(e, current, Undo)
	return placed
}

func (t *turn) describeHunk(h placedHunk, current text.Rope) agentproto.Hunk {
	unit := t.journal.ws.Unit()
	return agentproto.Hunk{
		ID: h.id, Range: text.Range{Start: current.Position(h.Start, unit), End: current.Position(h.End, unit)},
		// The texts are copied, so that the result does not keep both versions of each file in memory.
		OldText: strings.Clone(h.replacement), NewText: strings.Clone(h.expected),
		Kept: t.isKept(h.id), Conflict: h.State == text.Conflicts,
	}
}

func (e *entry) asOneHunk(current string) []placedHunk {
	c := e.changeAt(workspace.Path{})
	c.Before, _ = c.Before.LoadContent()
	c.After, _ = c.After.LoadContent()
	before, after, isText := c.Texts()
	if !isText || before == after || !c.Before.CanDiff() || !c.After.CanDiff() {
		return nil
	}
	h := placedHunk{id: e.id, expected: after, replacement: before}
	h.End = len(current)
	if current != after && withoutFormatting(current) != withoutFormatting(after) {
		h.State = text.Conflicts
	}
	return []placedHunk{h}
}

// isKept also looks at the hunk that id is a piece of, while their split is not stored yet.
func (t *turn) isKept(id string) bool {
	parents := parentsOf(id)
	return t.status[id].kept || len(parents) > 0 && t.splits[parents[0]] == nil && t.status[parents[0]].kept
}

// Keep marks the part of a turn that params selects as reviewed. It also works while the turn runs.
func (j *Journal) Keep(ref Ref, params agentproto.ChangesParams) error {
	if !store.IsLocked(j.path(ref, lockSuffix)) {
		if unlock, err := j.lock(ref); err == nil {
			j.summarize(ref)
			unlock()
		}
	}
	t, err := j.loadCurrent(ref, false)
	if err != nil {
		return err
	}
	r := newRequest(params, Undo)
	var ids []string
	for _, e := range t.selectEntries(r) {
		ids = append(ids, slices.DeleteFunc(t.selectIDs(e, r), func(id string) bool { return !r.covers(id) })...)
	}
	// Pieces of a hunk have ids before their split is stored.
	ids = append(ids, slices.DeleteFunc(slices.Clone(params.HunkIDs), func(id string) bool { return len(parentsOf(id)) == 0 })...)
	marker := &marker{turn: t}
	defer marker.close()
	marker.mark(markKept, ids, "")
	return marker.err
}
