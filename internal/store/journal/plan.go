package journal

import (
	"errors"
	"slices"

	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// plan is how to take one pick one way, as the files are now.
type plan struct {
	path    workspace.Path
	changes []workspace.Change
	// ids are settled once the changes land; they may need none.
	ids []string
	// conflict is why the rest of the pick is left as it is.
	conflict error
}

var (
	errSameLines = errors.New("the same lines were changed since, so that text stays")
	errChanged   = errors.New("it was changed since, so it stays as it is")
	errGone      = errors.New("it no longer exists")
	errInTheWay  = errors.New("something else is in its place")
	errNotEmpty  = errors.New("the folder holds other files, so it stays")
	errNoCopy    = errors.New("it was too large for the undo journal, or no regular file")
)

func (t *turn) plan(p pick, way Direction) plan {
	e := t.entries[p.entry]
	path, err := t.whereIs(p.entry)
	if err == nil && e.damaged {
		err = errDamaged
	}
	switch {
	case err != nil:
		return plan{path: path, conflict: err}
	case e.from != "":
		return t.planMove(e, path, way)
	}
	now, err := t.journal.ws.Load(path)
	switch {
	case err != nil:
		return plan{path: path, conflict: err}
	case len(e.hunks) > 0:
		return t.planHunks(e, p.parts, path, now, way)
	}
	return t.planWhole(e, path, now, way)
}

// sides returns what a path should hold now, and what it is to hold.
func (e *entry) sides(way Direction) (source, target workspace.Node) {
	if way == Redo {
		return e.before, e.after
	}
	return e.after, e.before
}

func (t *turn) planHunks(e *entry, parts []int, path workspace.Path, now workspace.Node, way Direction) plan {
	current, format, err := now.Text()
	if now.Kind == workspace.Absent {
		return plan{path: path, conflict: errGone}
	} else if now.Kind != workspace.File || !now.Loaded || err != nil {
		return plan{path: path, conflict: errChanged}
	}
	expected, toggles := t.standingHunks(e)
	var wanted, edits []text.Edit
	for _, part := range parts {
		wanted = append(wanted, toggles[part])
	}
	result := plan{path: path}
	for i, located := range locate(expected, current, wanted) {
		switch located.State {
		case text.Conflicts:
			result.conflict = errSameLines
			continue
		case text.Applies:
			edits = append(edits, located.Edit)
		}
		result.ids = append(result.ids, e.ids[parts[i]])
	}
	next, err := now.WithText(text.Apply(current, edits), format)
	if err != nil {
		return plan{path: path, conflict: err}
	}
	settled := among(result.ids)
	finishes := !slices.ContainsFunc(e.ids, func(id string) bool { return t.undone[id] == bool(way) && !settled(id) })
	if source, target := e.sides(way); e.changesMode() && finishes && now.Mode == source.Mode {
		next.Mode = target.Mode
	}
	if len(edits) > 0 || next.Mode != now.Mode {
		result.changes = []workspace.Change{{Path: path, Before: now, After: next, Edits: edits}}
	}
	return result
}

func (t *turn) planWhole(e *entry, path workspace.Path, now workspace.Node, way Direction) plan {
	source, target := e.sides(way)
	ws := t.journal.ws
	switch {
	case source.Kind == target.Kind && source.Same(target) && now.Kind == source.Kind:
		// Only the mode changed, which does not touch what was written since.
		mode := target.Mode
		target = now
		target.Mode = mode
	case now.Same(target):
		return plan{path: path, ids: e.ids}
	case target.Kind == workspace.Special, target.Kind == workspace.File && !target.Loaded:
		return plan{path: path, conflict: errNoCopy}
	case source.Kind == workspace.Absent && now.Kind != workspace.Absent:
		return plan{path: path, conflict: errInTheWay}
	case now.Kind == workspace.Absent && source.Kind != workspace.Absent:
		return plan{path: path, conflict: errGone}
	case !now.Same(source) && !sameText(now, source):
		return plan{path: path, conflict: errChanged}
	case now.Kind == workspace.Dir:
		if entries, _ := ws.Entries(path); len(entries) > 0 {
			return plan{path: path, conflict: errNotEmpty}
		}
	}
	return withParents(ws, e, workspace.Change{Path: path, Before: now, After: target})
}

// sameText allows for an editor that fixed line ends or the final newline when it saved.
func sameText(a, b workspace.Node) bool {
	first, second, isText := workspace.Change{Before: a, After: b}.Texts()
	return isText && a.Kind == b.Kind && text.Fingerprint(first) == text.Fingerprint(second)
}

func (t *turn) planMove(e *entry, newPath workspace.Path, way Direction) plan {
	ws := t.journal.ws
	oldPath, err := ws.ResolveRecorded(e.from)
	if err != nil {
		return plan{path: newPath, conflict: err}
	}
	from, to := newPath, oldPath
	if way == Redo {
		from, to = to, from
	}
	source, err := ws.Stat(from)
	occupied := ws.CheckVacant(from, to) != nil
	switch {
	case err != nil:
		return plan{path: from, conflict: err}
	case source.Kind == workspace.Absent && occupied:
		return plan{path: to, ids: e.ids}
	case source.Kind == workspace.Absent:
		return plan{path: from, conflict: errGone}
	case occupied:
		return plan{path: to, conflict: errInTheWay}
	}
	return withParents(ws, e, workspace.Change{Path: to, From: &from, Before: source})
}

func withParents(ws *workspace.Workspace, e *entry, c workspace.Change) plan {
	parents, err := ws.Parents(c.Path)
	if err == nil {
		err = ws.CheckChangeable(c.Path)
	}
	if err != nil {
		return plan{path: c.Path, conflict: err}
	}
	return plan{path: c.Path, changes: append(parents, c), ids: e.ids}
}
