package journal

import (
	"errors"
	"fmt"
	"slices"

	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// plan says how to undo or redo one entry, given the files as they are now. Making it changes nothing.
type plan struct {
	path    workspace.Path
	changes []workspace.Change
	// ids are undone or redone once the changes land. There may be ids and no changes.
	ids []string
	// displaced is what the changes replace that the journal has no copy of, by id.
	displaced map[string]workspace.Node
	// splits are the hunks that were divided to make this plan.
	splits []split
	// missing are the ids of changes that are not in the file, though no undo took them out.
	missing []string
	// left are the ids that stay as they are, and conflict says why.
	left     []string
	conflict error
}

// forceable is a conflict that a request with force overrides.
type forceable string

func (f forceable) Error() string { return string(f) }

const (
	errChanged  forceable = "it was changed since, so it stays as it is"
	errGone     forceable = "it no longer exists"
	errInTheWay forceable = "something else is in its place"
)

var (
	errNotText  = errors.New("it is no longer a text file that can be edited")
	errNotEmpty = errors.New("the folder holds other files, so it stays")
	errNoCopy   = errors.New("the undo journal has no copy of it, as it was too large or not a regular file")
	// Force cannot override these two: there is nothing to edit or move, or it would take a second change to make room.
	errMovedAway = errors.New("it no longer exists")
	errOccupied  = errors.New("something else is in its place")
)

func (t *turn) plan(e *entry, r request) plan {
	path, err := t.currentPath(e)
	var now workspace.Node
	switch {
	case err != nil:
	case e.damaged:
		err = errDamaged
	case e.isMove():
		return t.planMove(e, path, r)
	default:
		now, err = t.files.Load(path)
	}
	switch {
	case err != nil:
		return t.refuse(e, r, path, err)
	case len(e.hunks) > 0:
		return t.planHunks(e, r, path, now)
	}
	return t.planWhole(e, r, path, now)
}

// refuse returns the plan that leaves an entry as it is.
func (t *turn) refuse(e *entry, r request, path workspace.Path, reason error) plan {
	if len(e.hunks) == 0 {
		return plan{path: path, left: e.ids(), conflict: reason}
	}
	return plan{path: path, left: t.selectIDs(e, r), conflict: reason}
}

// alreadyThere plans for a change whose file already has the wanted result. If no undo of ours did that,
// the change may be stashed or on another branch. It then stays undoable for when it is back.
func (t *turn) alreadyThere(p *plan, id string, way Direction) {
	if way == Redo || t.status[id].started {
		p.ids = append(p.ids, id)
	} else {
		p.missing = append(p.missing, id)
	}
}

// sides returns what a path should hold now, and what it is to hold afterwards.
func (e *entry) sides(way Direction) (source, target workspace.Node) {
	return choose(way, e.after, e.before), choose(way, e.before, e.after)
}

func (t *turn) planHunks(e *entry, r request, path workspace.Path, now workspace.Node) plan {
	current, err := readText(now)
	if now.Kind == workspace.Absent {
		return t.refuse(e, r, path, errMovedAway)
	} else if err != nil {
		return t.refuse(e, r, path, errNotText)
	}
	placed, splits, err := t.placeHunks(e, current.content, r.way)
	if err != nil {
		return t.refuse(e, r, path, err)
	}
	p := plan{path: path, splits: splits, displaced: map[string]workspace.Node{}}
	var edits []text.Edit
	var leftAt []int // Offsets in the text as it will be after the edits.
	growth := 0
	for _, h := range placed {
		switch {
		case !r.covers(h.id):
		case h.State == text.Done:
			t.alreadyThere(&p, h.id, r.way)
		case h.State == text.Conflicts && !r.force:
			p.left, leftAt = append(p.left, h.id), append(leftAt, h.Start+growth)
		default:
			p.ids, edits = append(p.ids, h.id), append(edits, h.Edit)
			found := current.content[h.Start:h.End]
			growth += len(h.New) - len(found)
			if !h.widened && text.Fingerprint(found) != text.Fingerprint(h.expected) {
				p.displaced[h.id] = workspace.NewFile(found)
			}
		}
	}
	result := text.Apply(current.content, edits)
	if len(leftAt) > 0 {
		p.conflict = forceable(fmt.Sprintf("the same lines were changed since, so the text at %s stays", lineList(result, leftAt)))
	}
	next, err := now.WithText(result, current.format)
	if err != nil {
		return t.refuse(e, r, path, err)
	}
	// The mode changes back together with the last hunk.
	source, target := e.sides(r.way)
	if e.changesMode() && len(p.ids) == len(placed) && now.Mode == source.Mode {
		next.Mode = target.Mode
	}
	if len(edits) > 0 || next.Mode != now.Mode {
		p.changes = []workspace.Change{{Path: path, Before: now, After: next, Edits: edits}}
	}
	return p
}

// planWhole plans for a change that has no hunks: a creation, a deletion, or a change of binary content or mode.
func (t *turn) planWhole(e *entry, r request, path workspace.Path, now workspace.Node) plan {
	source, target := e.sides(r.way)
	if displaced := t.status[e.id].displaced; displaced != nil {
		var err error
		target, err = displaced.node(t.dataPath())
		if err != nil {
			return t.refuse(e, r, path, err)
		}
	}
	p := plan{path: path}
	switch {
	case sameStored(source, target) && now.Kind == source.Kind:
		// Only the mode changed, and that can be restored whatever was written to the file since.
		mode := target.Mode
		target = now
		target.Mode = mode
		return t.withChange(e, r, p, workspace.Change{Path: path, Before: now, After: target})
	case target.Kind == workspace.Dir && now.Kind == workspace.Dir:
		return plan{path: path, ids: e.ids()}
	case t.holds(path, now, target):
		t.alreadyThere(&p, e.id, r.way)
		return p
	case target.Kind == workspace.Special, target.Kind == workspace.File && !target.HasContent():
		return t.refuse(e, r, path, errNoCopy)
	case now.Kind == workspace.Dir && !t.files.isEmpty(path):
		return t.refuse(e, r, path, errNotEmpty)
	}
	isUntouched := t.holds(path, now, source)
	if conflict := conflictOf(now, source); !isUntouched && conflict != nil && (!r.force || now.Kind == workspace.Special) {
		return t.refuse(e, r, path, conflict)
	}
	if !isUntouched || now.Kind == workspace.File && !source.HasContent() {
		p.displaced = map[string]workspace.Node{e.id: now}
	}
	target, err := target.LoadContent()
	if err != nil {
		return t.refuse(e, r, path, err)
	}
	return t.withChange(e, r, p, workspace.Change{Path: path, Before: now, After: target})
}

// conflictOf says why a path that does not hold exactly what was expected cannot be replaced.
// It returns nil for a text that was only reformatted.
func conflictOf(now, expected workspace.Node) error {
	switch {
	case expected.Kind == workspace.Absent:
		return errInTheWay
	case now.Kind == workspace.Absent:
		return errGone
	}
	is, errNow := readText(now)
	was, errExpected := readText(expected)
	if errNow != nil || errExpected != nil || withoutFormatting(is.content) != withoutFormatting(was.content) {
		return errChanged
	}
	return nil
}

// holds reports whether now, the node at path, is the same as a node from the journal.
func (t *turn) holds(path workspace.Path, now, stored workspace.Node) bool {
	if now.Kind != workspace.File || now.HasContent() || !stored.HasContent() || now.Size != stored.Size {
		return now.Same(stored)
	}
	file, err := t.files.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return stored.HasSameContent(file)
}

func (t *turn) planMove(e *entry, newPath workspace.Path, r request) plan {
	oldPath, err := t.journal.ws.ResolveRecorded(e.from)
	if err != nil {
		return t.refuse(e, r, newPath, err)
	}
	from, to := choose(r.way, newPath, oldPath), choose(r.way, oldPath, newPath)
	source, err := t.files.Stat(from)
	occupied := !t.files.canMove(from, to)
	p := plan{path: to}
	switch {
	case err != nil:
		return t.refuse(e, r, from, err)
	case source.Kind == workspace.Absent && occupied:
		t.alreadyThere(&p, e.id, r.way)
		return p
	case source.Kind == workspace.Absent:
		return t.refuse(e, r, from, errMovedAway)
	case occupied:
		return t.refuse(e, r, to, errOccupied)
	}
	return t.withChange(e, r, p, workspace.Change{Path: to, From: &from, Before: source})
}

// withChange completes a plan with its one change, after any folders that the change needs.
func (t *turn) withChange(e *entry, r request, p plan, c workspace.Change) plan {
	parents, err := t.files.Parents(c.Path)
	if err == nil && nestedRepository(c.Path) == "" {
		err = t.journal.ws.CheckChangeable(c.Path)
	}
	if err != nil {
		return t.refuse(e, r, c.Path, err)
	}
	p.changes, p.ids = slices.Concat(parents, []workspace.Change{c}), e.ids()
	return p
}
