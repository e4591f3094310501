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
func (j *Journal) checkConsent(parts []Part, params agentproto.ChangesParams) error {
	if !slices.ContainsFunc(parts, j.hasObserved) {
		return nil
	}
	params.DryRun = true
	rehearsal := j.newRun(params, Undo, len(parts) > 1)
	var changes []workspace.Change
	for _, part := range parts {
		t, err := rehearsal.load(part.Ref)
		if err != nil {
			return err
		}
		changes = append(changes, t.observedAmong(rehearsal.requestFor(part))...)
	}
	// A user who points at the hunks of one file, or overrides conflicts by their ids, has already answered.
	isExplicit := len(params.HunkIDs) > 0 && (len(changes) == 1 || params.Force)
	if len(changes) == 0 || isExplicit {
		return nil
	}
	slices.Reverse(changes)
	return &ConsentError{changes}
}

func (j *Journal) hasObserved(part Part) bool {
	log, err := j.readLog(part.Ref)
	return err == nil && slices.ContainsFunc(log.steps, func(s step) bool { return s.Observed })
}

// observedAmong undoes a request in the turn's simulation, and returns what that did to observed changes.
func (t *turn) observedAmong(r request) (changes []workspace.Change) {
	guard := t.newGuard(r)
	for _, e := range t.selectEntries(r) {
		p := guard.plan(e)
		_ = t.files.apply(context.Background(), p.changes) // The real undo reports any failure.
		t.addMark(mark{As: markUndone, IDs: p.ids})
		if e.observed && len(p.changes) > 0 {
			changes = append(changes, workspace.Change{Path: p.path, Before: e.after, After: e.before, Implied: e.implied, Observed: true})
		}
	}
	return changes
}
