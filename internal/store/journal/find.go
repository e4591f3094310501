package journal

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store"
	"agent-ls/internal/workspace"
)

// Direction says whether a turn's changes are taken back or made again.
type Direction bool

// The directions. Listing and keeping changes cover what Undo would.
const (
	Undo Direction = false
	Redo Direction = true
)

func (way Direction) mark() string { return choose(way, markUndone, markRedone) }

func choose[T any](way Direction, forUndo, forRedo T) T {
	if way == Redo {
		return forRedo
	}
	return forUndo
}

// ErrNoTurn means that no turn has anything for the request.
var ErrNoTurn = errors.New("no turn has such changes")

// Find returns the turn that a request names, or else the latest turn that it applies to. For Redo
// that is the turn undone last, so that redos retrace undos.
func (j *Journal) Find(params agentproto.ChangesParams, way Direction) (Ref, error) {
	if params.TurnID != "" {
		refs := j.refs("")
		if i := slices.IndexFunc(refs, func(r Ref) bool { return r.Turn == params.TurnID }); i >= 0 {
			return refs[i], nil
		}
		return Ref{}, ErrNoTurn
	}
	refs := j.refs(params.ConversationID)
	if way == Redo {
		refs = j.byLastUndo(refs)
	}
	return j.firstWithWork(refs, params, way)
}

// CanRedo reports whether Find has a turn to redo. It stops at the first such turn, where Find reads them all.
func (j *Journal) CanRedo() bool {
	return slices.ContainsFunc(j.refs(""), func(ref Ref) bool {
		_, err := j.firstWithWork(j.byLastUndo([]Ref{ref}), agentproto.ChangesParams{}, Redo)
		return err == nil
	})
}

func (j *Journal) firstWithWork(refs []Ref, params agentproto.ChangesParams, way Direction) (Ref, error) {
	var stuck []Ref
	for _, ref := range refs {
		t, err := j.loadCurrent(ref, params.DryRun)
		if err != nil {
			return Ref{}, err
		}
		request := newRequest(params, way)
		entries := slices.DeleteFunc(t.selectEntries(request), func(e *entry) bool {
			return e.implied || !request.isPartial() && t.isDeclined(e)
		})
		switch {
		case len(entries) == 0 && (way == Redo || request.isPartial() || !t.hasSomethingToTell()):
		case len(entries) > 0 && t.isStuck(entries, request):
			// A conflict that the user already knows of must not block undoing earlier turns.
			stuck = append(stuck, ref)
		default:
			return ref, nil
		}
	}
	if len(stuck) > 0 {
		return stuck[0], nil
	}
	return Ref{}, ErrNoTurn
}

func (t *turn) isDeclined(e *entry) bool {
	return slices.ContainsFunc(e.ids(), func(id string) bool { return t.status[id].declined })
}

// hasSomethingToTell reports whether a first undo has a note to show or a crash to clean up after.
func (t *turn) hasSomethingToTell() bool {
	killedInCommand := t.inCommand && !store.IsLocked(t.journal.path(t.ref, lockSuffix))
	interrupted := slices.ContainsFunc(t.steps, func(s step) bool {
		_, ended := t.landed[s.Number]
		return !ended
	})
	return len(t.marks) == 0 && (killedInCommand || interrupted || len(t.notes)+len(t.losses) > 0)
}

// byLastUndo keeps the turns that have undone changes, the most recently undone first.
func (j *Journal) byLastUndo(refs []Ref) []Ref {
	undoneAt := map[Ref]time.Time{}
	for _, ref := range refs {
		log, err := j.readLog(ref)
		if err != nil {
			continue
		}
		for _, s := range log.status {
			if s.undone && s.toggledAt.After(undoneAt[ref]) {
				undoneAt[ref] = s.toggledAt
			}
		}
	}
	refs = slices.DeleteFunc(refs, func(ref Ref) bool { return undoneAt[ref].IsZero() })
	slices.SortStableFunc(refs, func(a, b Ref) int { return undoneAt[b].Compare(undoneAt[a]) })
	return refs
}

// isStuck reports whether the user has been told why each entry was left, and each would be left again.
func (t *turn) isStuck(entries []*entry, r request) bool {
	for _, e := range entries {
		if slices.ContainsFunc(t.selectIDs(e, r), func(id string) bool { return !t.status[id].reported }) {
			return false
		}
	}
	guard := t.newGuard(r)
	return !slices.ContainsFunc(entries, func(e *entry) bool { return len(guard.plan(e).ids) > 0 })
}

// request is agentproto.ChangesParams, prepared for lookups.
type request struct {
	way   Direction
	force bool
	paths []string
	// hunkIDs are the ids that were named. parentIDs are those of the hunks that they are pieces of.
	hunkIDs, parentIDs map[string]bool
}

// pieceSeparator joins the id of a split hunk and what tells its pieces apart.
const pieceSeparator = "/"

func newRequest(params agentproto.ChangesParams, way Direction) request {
	r := request{way: way, force: params.Force, hunkIDs: map[string]bool{}, parentIDs: map[string]bool{}}
	for _, uri := range params.URIs {
		r.paths = append(r.paths, workspace.RealOf(uri, false), workspace.RealOf(uri, true))
	}
	for _, id := range params.HunkIDs {
		r.hunkIDs[id] = true
		for _, parent := range parentsOf(id) {
			r.parentIDs[parent] = true
		}
	}
	return r
}

func parentsOf(id string) (parents []string) {
	for end := strings.LastIndex(id, pieceSeparator); end >= 0; end = strings.LastIndex(id[:end], pieceSeparator) {
		parents = append(parents, id[:end])
	}
	return parents
}

func (r request) isPartial() bool { return len(r.paths)+len(r.hunkIDs) > 0 }

// covers reports whether the request is for all of a hunk. Naming a split hunk names its pieces.
func (r request) covers(id string) bool {
	return len(r.hunkIDs) == 0 || r.hunkIDs[id] || slices.ContainsFunc(parentsOf(id), func(parent string) bool { return r.hunkIDs[parent] })
}

// selectIDs lists an entry's pending ids that a request covers, wholly or in part.
func (t *turn) selectIDs(e *entry, r request) []string {
	return slices.DeleteFunc(e.ids(), func(id string) bool { return !t.isPending(id, r.way) || !r.covers(id) && !r.parentIDs[id] })
}

// selectEntries lists the entries that a request has work for, in the order to do them.
func (t *turn) selectEntries(r request) []*entry {
	selected, foldersAbove := map[*entry]bool{}, map[string]bool{}
	for _, e := range t.entries {
		if len(t.selectIDs(e, r)) == 0 || len(r.paths) > 0 && !t.isAtOrBelow(e, r.paths) {
			continue
		}
		selected[e] = true
		for dir := filepath.Dir(e.path); !foldersAbove[dir]; dir = filepath.Dir(dir) {
			foldersAbove[dir] = true
		}
	}
	// A folder that was only created or removed for the sake of a selected file goes along with it.
	entries := slices.DeleteFunc(slices.Clone(t.entries), func(e *entry) bool {
		goesAlong := e.implied && foldersAbove[e.path] && t.isPending(e.id, r.way)
		return !selected[e] && !goesAlong
	})
	if r.way == Undo {
		slices.Reverse(entries)
	}
	return entries
}

func (t *turn) isAtOrBelow(e *entry, paths []string) bool {
	now, _ := t.currentPath(e)
	return slices.ContainsFunc(paths, func(path string) bool {
		return workspace.Within(path, e.path) || workspace.Within(path, e.from) || workspace.Within(path, now.Real)
	})
}
