package journal

import (
	"context"
	"slices"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/workspace"
)

// ConsentError means that nothing was undone, because the user has to be asked about observed changes first.
// Returning it, instead of asking here, keeps an unanswered question from holding the turn's lock.
type ConsentError struct {
	// Changes are what the undo would do to those files.
	Changes []workspace.Change
}

func (*ConsentError) Error() string { return "some changes were only observed, and may be the user's" }

// checkConsent returns a ConsentError if an undo would take back observed changes that the user has not agreed to.
func (j *Journal) checkConsent(ref Ref, params agentproto.ChangesParams) error {
	t, err := j.loadCurrent(ref, false)
	if err != nil {
		return err
	}
	r := newRequest(params, Undo)
	t.simulate()
	guard := t.newGuard(r)
	var changes []workspace.Change
	for _, e := range t.selectEntries(r) {
		p := guard.plan(e)
		_ = t.files.apply(context.Background(), p.changes) // The real undo reports any failure.
		t.addMark(mark{As: markUndone, IDs: p.ids})
		if e.observed && len(p.changes) > 0 {
			changes = append(changes, workspace.Change{Path: p.path, Before: e.after, After: e.before, Implied: e.implied, Observed: true})
		}
	}
	// A user who points at the hunks of one file, or overrides conflicts by their ids, has already answered.
	isExplicit := len(params.HunkIDs) > 0 && (len(changes) == 1 || params.Force)
	if len(changes) == 0 || isExplicit {
		return nil
	}
	slices.Reverse(changes)
	return &ConsentError{changes}
}
