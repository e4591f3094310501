package journal

import (
	"slices"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// Past so much text, a file comes without hunks, and can be undone as a whole.
const maxHunkBytes = 32 << 20

// Changes shows what stands of a turn, a file each. forReview adds its text before and its hunks.
func (j *Journal) Changes(ref Ref, params agentproto.ChangesParams, forReview bool) ([]agentproto.Change, error) {
	t, err := j.load(ref)
	if err != nil {
		return nil, err
	}
	var changes []workspace.Change
	hunks, room := map[string][]agentproto.Hunk{}, maxHunkBytes
	for _, p := range slices.Backward(t.pick(params, Undo)) {
		c, err := t.standing(p)
		if err != nil || c.Implied {
			continue
		}
		changes = append(changes, c)
		if size := len(c.Before.Data) + len(c.After.Data); forReview && c.From == nil && size <= room {
			uri := j.ws.URI(c.Path.Real)
			hunks[uri], room = append(hunks[uri], t.hunksNow(p, c)...), room-size
		}
	}
	var shown []agentproto.Change
	first := map[string]int{}
	for _, view := range j.ws.Describe(changes, forReview) {
		// Edits stay apart in the journal where the user changed the same lines between them.
		if i, seen := first[view.URI]; seen && view.Kind == agentproto.ChangeEdit {
			shown[i].Diff += view.Diff
			continue
		}
		if view.After = nil; view.Kind != agentproto.ChangeMove {
			first[view.URI] = len(shown)
			view.Hunks = hunks[view.URI]
			delete(hunks, view.URI)
			slices.SortStableFunc(view.Hunks, func(a, b agentproto.Hunk) int { return a.Range.Start.Line - b.Range.Start.Line })
		}
		if forReview && view.Hunks == nil {
			view.Hunks = []agentproto.Hunk{}
		}
		shown = append(shown, view)
	}
	return shown, nil
}

// standing restates an entry without the hunks that are undone.
func (t *turn) standing(p pick) (workspace.Change, error) {
	e := t.entries[p.entry]
	path, err := t.whereIs(p.entry)
	c := workspace.Change{Path: path, Before: e.before, After: e.after, Implied: e.implied}
	if err == nil && e.from != "" {
		var from workspace.Path
		from, err = t.journal.ws.ResolveRecorded(e.from)
		c.From = &from
	}
	for i, h := range e.hunks {
		if !t.undone[e.ids[i]] {
			c.Edits = append(c.Edits, h)
		}
	}
	return c, err
}

func (t *turn) hunksNow(p pick, c workspace.Change) []agentproto.Hunk {
	e, ws := t.entries[p.entry], t.journal.ws
	before, after, isText := c.Texts()
	if !isText || before == after {
		return nil
	}
	now, _ := ws.Load(c.Path)
	current, _, _ := now.Text()
	rope := text.NewRope(current, false)
	hunk := func(id string, start, end int, oldText, newText string, conflict bool) agentproto.Hunk {
		where := text.Range{Start: rope.Position(start, ws.Unit()), End: rope.Position(end, ws.Unit())}
		return agentproto.Hunk{ID: id, Range: where, OldText: oldText, NewText: newText, Kept: t.kept[id], Conflict: conflict}
	}
	if len(e.hunks) == 0 {
		return []agentproto.Hunk{hunk(e.ids[0], 0, len(current), before, after, text.Fingerprint(current) != text.Fingerprint(after))}
	}
	expected, toggles := t.standingHunks(e)
	var undoing []text.Edit
	for _, part := range p.parts {
		undoing = append(undoing, toggles[part])
	}
	var hunks []agentproto.Hunk
	for i, located := range locate(expected, current, undoing) {
		// The user may have taken it back with the editor's own undo.
		if part := p.parts[i]; located.State != text.Done {
			hunks = append(hunks, hunk(e.ids[part], located.Start, located.End, undoing[i].New, e.hunks[part].New, located.State == text.Conflicts))
		}
	}
	return hunks
}
