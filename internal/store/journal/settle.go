package journal

import (
	"context"
	"errors"
	"slices"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/workspace"
)

// selection holds ids of unreviewed changes.
type selection map[string]bool

func (u *Unreviewed) selectBy(chosen agentproto.ReviewSelection) selection {
	named := newRequest(agentproto.ChangesParams{HunkIDs: chosen.HunkIDs}, Undo)
	paths := []string{workspace.RealOf(chosen.URI, false), workspace.RealOf(chosen.URI, true)}
	selected := selection{}
	for _, item := range slices.Backward(u.items) {
		if item.entry.implied || chosen.TurnID != "" && chosen.TurnID != item.turn.ref.Turn || chosen.URI != "" && !item.isAt(paths) {
			continue
		}
		if chosen.Range == nil {
			for _, id := range slices.DeleteFunc(slices.Clone(item.ids), func(id string) bool { return !named.covers(id) }) {
				selected[id] = true
			}
			continue
		}
		// A new file is one hunk, so a position within it means the file only where no later hunk is there.
		if len(item.entry.hunks) == 0 && len(selected) > 0 {
			continue
		}
		for _, h := range item.hunks {
			if h.rewrittenBy == nil && named.covers(h.ID) && h.isOn(chosen) {
				selected[h.ID] = true
			}
		}
	}
	return selected
}

// isOn also takes the line above lines that were removed from the end of a file, as no cursor can be below that.
func (h *reviewHunk) isOn(chosen agentproto.ReviewSelection) bool {
	lines := h.Range
	if h.NewText == "" && lines.Start.Line == h.item.lastLine {
		lines.Start.Line = max(lines.Start.Line-1, 0)
	}
	return shareLines(lines, *chosen.Range)
}

// parts groups a selection by turn, newest first.
func (u *Unreviewed) parts(selected selection) (parts []Part) {
	for _, item := range slices.Backward(u.items) {
		for _, id := range item.ids {
			if !selected[id] {
				continue
			}
			if len(parts) == 0 || parts[len(parts)-1].Ref != item.turn.ref {
				parts = append(parts, Part{Ref: item.turn.ref})
			}
			last := &parts[len(parts)-1]
			last.HunkIDs = append(last.HunkIDs, id)
		}
	}
	return parts
}

// Select returns what RestoreAll has to undo to revert a selection.
func (u *Unreviewed) Select(chosen agentproto.ReviewSelection) []Part {
	parts := u.parts(u.selectBy(chosen))
	if chosen.URI != "" || len(chosen.HunkIDs) > 0 {
		return parts
	}
	// Only the undo of a whole turn says what it cannot take back, such as a commit.
	for i, part := range parts {
		at := slices.IndexFunc(u.items, func(item *reviewItem) bool { return item.turn.ref == part.Ref })
		if !slices.ContainsFunc(u.items[at].turn.marks, func(m mark) bool { return m.As == markKept || m.As == markDeclined }) {
			parts[i].HunkIDs = nil
		}
	}
	return parts
}

// Keep marks a selection as reviewed, with the earlier hunks that it rewrote. It reports whether there was anything.
func (u *Unreviewed) Keep(chosen agentproto.ReviewSelection) (found bool, err error) {
	selected := u.selectBy(chosen)
	for _, item := range u.items {
		for _, h := range item.hunks {
			if h.rewrittenBy != nil && selected[h.rewrittenBy.ID] {
				selected[h.ID] = true
			}
		}
	}
	for _, part := range u.parts(selected) {
		err = errors.Join(err, u.journal.Keep(part.Ref, agentproto.ChangesParams{HunkIDs: part.HunkIDs}))
	}
	return len(selected) > 0, err
}

// Base returns a file's text as reverting its unreviewed changes would leave it, but at its present path.
func (u *Unreviewed) Base(ctx context.Context, uri string) (string, error) {
	path, err := u.journal.ws.ResolveDocument(uri)
	if err != nil {
		return "", err
	}
	selected := u.selectBy(agentproto.ReviewSelection{URI: uri})
	for _, item := range u.items {
		// The user's later typing does not make a new file any less new.
		if selected[item.entry.id] && item.change.Kind() == agentproto.ChangeCreate && item.isShown {
			return "", nil
		}
		if item.entry.isMove() {
			delete(selected, item.entry.id)
		}
	}
	run := u.journal.newRun(agentproto.ChangesParams{DryRun: true}, Undo, true)
	if err := run.restoreAll(ctx, u.parts(selected)); err != nil {
		return "", err
	}
	node, err := run.simulation.Load(path)
	base, _ := readText(node)
	return base.content, err
}
