package journal

import (
	"errors"
	"path/filepath"
	"slices"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store"
	"agent-ls/internal/workspace"
)

// Direction is which way a turn's changes are taken.
type Direction bool

// The directions. Listing and keeping changes look at what Undo would.
const (
	Undo Direction = false
	Redo Direction = true
)

// ErrNoTurn says that no turn has anything for the request.
var ErrNoTurn = errors.New("no turn has such changes")

// Find returns the turn that a request means: the one that it names, else the latest that it
// applies to. For Redo that is the one undone last, so that redos retrace undos.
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
	return j.firstOf(refs, params, way)
}

// CanRedo is whether Find has a turn to redo. It stops at the first, where Find must read them all.
func (j *Journal) CanRedo() bool {
	return slices.ContainsFunc(j.refs(""), func(ref Ref) bool {
		_, err := j.firstOf(j.byLastUndo([]Ref{ref}), agentproto.ChangesParams{}, Redo)
		return err == nil
	})
}

func (j *Journal) firstOf(refs []Ref, params agentproto.ChangesParams, way Direction) (Ref, error) {
	var stuck []Ref
	for _, ref := range refs {
		t, err := j.load(ref)
		if err != nil {
			return Ref{}, err
		}
		picks := slices.DeleteFunc(t.pick(params, way), func(p pick) bool { return t.entries[p.entry].implied })
		switch {
		case len(picks) == 0 && (way == Redo || !t.hasUnseenTraces() || isPartial(params)):
		case len(picks) > 0 && t.onlyKnownConflicts(picks, way):
			// A conflict that the user has been told of must not bar the way to earlier turns.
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

// hasUnseenTraces reports whether an undo has something to say or tidy, though no file to restore.
func (t *turn) hasUnseenTraces() bool {
	killedInCommand := t.inCommand && !store.IsLocked(t.journal.path(t.ref, lockSuffix))
	return len(t.marks) == 0 && (killedInCommand || len(t.notes) > 0 || slices.ContainsFunc(t.steps, func(s step) bool {
		_, settled := t.landed[s.Number]
		return !settled
	}))
}

func (j *Journal) byLastUndo(refs []Ref) []Ref {
	undoneAt := map[Ref]time.Time{}
	for _, ref := range refs {
		if log, err := j.readLog(ref); err == nil && len(log.undone) > 0 {
			for _, m := range log.marks {
				if m.As == markUndone {
					undoneAt[ref] = m.At
				}
			}
		}
	}
	refs = slices.DeleteFunc(refs, func(ref Ref) bool { return undoneAt[ref].IsZero() })
	slices.SortStableFunc(refs, func(a, b Ref) int { return undoneAt[b].Compare(undoneAt[a]) })
	return refs
}

func (t *turn) onlyKnownConflicts(picks []pick, way Direction) bool {
	return !slices.ContainsFunc(picks, func(p pick) bool {
		ids := t.entries[p.entry].ids
		return slices.ContainsFunc(p.parts, func(part int) bool { return !t.conflicted[ids[part]] }) || len(t.plan(p, way).ids) > 0
	})
}

// pick is an entry, and those of its ids that a request covers.
type pick struct {
	entry int
	parts []int
}

func isPartial(params agentproto.ChangesParams) bool {
	return len(params.URIs) > 0 || len(params.HunkIDs) > 0
}

// pick lists what a request covers and can take that way, in the order to take it.
func (t *turn) pick(params agentproto.ChangesParams, way Direction) []pick {
	var wanted []string
	for _, uri := range params.URIs {
		wanted = append(wanted, workspace.RealOf(uri, false), workspace.RealOf(uri, true))
	}
	isNamed := among(params.HunkIDs)
	var picks, folders []pick
	for i, e := range t.entries {
		p := pick{entry: i}
		for part, id := range e.ids {
			if t.undone[id] == bool(way) {
				p.parts = append(p.parts, part)
			}
		}
		if len(p.parts) == 0 {
			continue
		}
		if e.implied {
			folders = append(folders, p)
		}
		if len(params.HunkIDs) > 0 {
			p.parts = slices.DeleteFunc(slices.Clone(p.parts), func(part int) bool { return !isNamed(e.ids[part]) })
		}
		if len(p.parts) > 0 && (len(wanted) == 0 || t.concerns(i, wanted)) {
			picks = append(picks, p)
		}
	}
	if isPartial(params) {
		above := t.foldersAbove(picks)
		picks = append(picks, slices.DeleteFunc(folders, func(folder pick) bool { return !above[t.entries[folder.entry].path] })...)
		slices.SortFunc(picks, func(a, b pick) int { return a.entry - b.entry })
		picks = slices.CompactFunc(picks, func(a, b pick) bool { return a.entry == b.entry })
	}
	if way == Undo {
		slices.Reverse(picks)
	}
	return picks
}

// among tests for one of ids, of which a file can have many thousands.
func among(ids []string) func(id string) bool {
	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return func(id string) bool { return set[id] }
}

func (t *turn) concerns(index int, wanted []string) bool {
	e := t.entries[index]
	now, _ := t.whereIs(index)
	return slices.ContainsFunc(wanted, func(w string) bool {
		return workspace.Within(w, e.path) || workspace.Within(w, e.from) || workspace.Within(w, now.Real)
	})
}

func (t *turn) foldersAbove(picks []pick) map[string]bool {
	above := map[string]bool{}
	for _, p := range picks {
		for dir := filepath.Dir(t.entries[p.entry].path); !above[dir]; dir = filepath.Dir(dir) {
			above[dir] = true
		}
	}
	return above
}
