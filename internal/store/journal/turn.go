package journal

import (
	"slices"
	"sync"

	"agent-ls/internal/workspace"
)

// turn is a turn's journal, loaded for one request.
type turn struct {
	*turnLog
	journal *Journal
	ref     Ref
	// files is the workspace, or a simulation of it during a dry run.
	files files

	// merged holds every net change, as the summary stores it.
	merged []*entry
	// entries are the net changes that had an effect.
	entries []*entry
	// neverLanded are the interrupted changes whose files show no sign of them.
	neverLanded []*entry
	// moves are the entries that are moves.
	moves []*entry
	// laterMoves lists the moves of later turns that have not been undone, oldest first.
	laterMoves func() []step
}

func (j *Journal) load(ref Ref) (*turn, error) {
	log, err := j.readLog(ref)
	if err != nil {
		return nil, err
	}
	t := &turn{turnLog: log, journal: j, ref: ref, files: realFiles{j.ws}}
	t.laterMoves = sync.OnceValue(func() []step { return j.movesAfter(ref) })
	t.merged = t.mergedEntries()
	for _, e := range t.merged {
		e.hunks = t.withSplits(e.hunks)
		t.adoptLateCopy(e)
		switch {
		case e.isNoChange():
		case e.interrupted && !slices.ContainsFunc(e.ids(), t.wasTouched) && t.showsNoSignOf(e):
			t.neverLanded = append(t.neverLanded, e)
		case e.isMove():
			t.moves = append(t.moves, e)
			fallthrough
		default:
			t.entries = append(t.entries, e)
		}
	}
	return t, nil
}

func (t *turn) dataPath() string { return t.journal.path(t.ref, dataSuffix) }

func (t *turn) wasTouched(id string) bool { return t.status[id].undone || t.status[id].started }

// withSplits replaces each hunk that was split by its pieces.
func (t *turn) withSplits(hunks []hunk) (all []hunk) {
	for _, h := range hunks {
		pieces := t.splits[h.ID]
		// Requiring longer ids keeps a damaged log from sending this into a loop.
		if len(pieces) == 0 || slices.ContainsFunc(pieces, func(piece hunk) bool { return len(piece.ID) <= len(h.ID) }) {
			all = append(all, h)
		} else {
			all = append(all, t.withSplits(pieces)...)
		}
	}
	return all
}

// adoptLateCopy gives content to a command's result that was too large to copy at once, if an undo has copied
// it since. Its modification time, which identified it until then, does not survive a redo.
func (t *turn) adoptLateCopy(e *entry) {
	if e.after.Kind != workspace.File || e.after.HasContent() {
		return
	}
	for _, stored := range t.copies[e.id] {
		if node, err := stored.node(t.dataPath()); err == nil && node.Same(e.after) {
			e.after = node
			return
		}
	}
}

// showsNoSignOf reports whether a path is still as it was before an interrupted change.
func (t *turn) showsNoSignOf(e *entry) bool {
	name := e.path
	if e.isMove() {
		name = e.from
	}
	path, err := t.journal.ws.ResolveRecorded(name)
	if err != nil {
		return false
	}
	now, err := t.files.Load(path)
	if e.isMove() || !e.before.HasContent() {
		return err == nil && now.Kind == e.before.Kind
	}
	return err == nil && t.holds(path, now, e.before)
}

// currentPath follows an entry's file through the moves that have been made or undone since.
func (t *turn) currentPath(e *entry) (workspace.Path, error) {
	name, ws := e.path, t.journal.ws
	if e.isMove() {
		return ws.ResolveRecorded(name)
	}
	lastStep := e.steps[len(e.steps)-1]
	for _, move := range slices.Backward(t.moves) {
		if move.steps[0] < lastStep && t.status[move.id].undone {
			name = moved(name, move.path, move.from)
		}
	}
	for _, move := range t.moves {
		if move.steps[0] > lastStep && !t.status[move.id].undone {
			name = moved(name, move.from, move.path)
		}
	}
	path, err := ws.ResolveRecorded(name)
	if err != nil || len(e.hunks) == 0 {
		return path, err
	}
	if node, err := t.files.Stat(path); err != nil || node.Kind != workspace.Absent {
		return path, err
	}
	for _, s := range t.laterMoves() {
		name = moved(name, s.From.String(), s.Path.String())
	}
	return ws.ResolveRecorded(name)
}

// moved returns where a path is after a move of itself or of a folder above it.
func moved(path, from, to string) string {
	if workspace.Within(from, path) {
		return to + path[len(from):]
	}
	return path
}

func (j *Journal) movesAfter(ref Ref) (moves []step) {
	for _, later := range slices.Backward(j.refs("")) {
		if later.Turn <= ref.Turn {
			continue
		}
		log, err := j.readLog(later)
		if err != nil {
			continue
		}
		for _, s := range log.steps {
			if s.From.String() != "" && log.landed[s.Number] && !log.status[changeID(later, s.Number, "", "")].undone {
				moves = append(moves, s)
			}
		}
	}
	return moves
}
