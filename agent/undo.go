package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store"
	"agent-ls/internal/store/journal"
)

// Changes returns those of a turn's changes that have not been undone, for review.
func (a *Agent) Changes(params agentproto.ChangesParams) (agentproto.ChangesResult, error) {
	current := a.current()
	ref, found, err := findTurn(current, params, journal.Undo)
	if !found {
		return agentproto.ChangesResult{TurnID: params.TurnID}, err
	}
	changes, err := current.journal.Changes(ref, params, true)
	return agentproto.ChangesResult{TurnID: ref.Turn, Changes: changes}, err
}

// Restore undoes or redoes a turn, or part of it. A turn that runs is stopped first, unless params has DryRun or KeepRunning.
func (a *Agent) Restore(ctx context.Context, params agentproto.ChangesParams, way journal.Direction) (agentproto.UndoResult, error) {
	current := a.current()
	stop := func(turnID string) error {
		if params.DryRun || params.KeepRunning {
			return nil
		}
		return a.stop(ctx, turnID)
	}
	if err := stop(params.TurnID); err != nil {
		return agentproto.UndoResult{}, err
	}
	a.stopShellJobFor(current, params, way)
	leave, err := current.journal.Queue(ctx)
	if err != nil {
		return agentproto.UndoResult{}, err
	}
	defer leave()
	ref, found, err := findTurn(current, params, way)
	if !found && params.TurnID != "" && err == nil {
		note := fmt.Sprintf(
			"That turn changed no file (new ones that git ignores aside), or has left the undo journal, which keeps at most %.0f days.",
			journal.MaxAge.Hours()/24)
		return agentproto.UndoResult{Notes: []string{note}, Message: note}, nil
	} else if !found {
		return agentproto.UndoResult{}, err
	}
	if err := stop(ref.Turn); err != nil {
		return agentproto.UndoResult{}, err
	}
	return a.restoreParts(ctx, current, []journal.Part{{Ref: ref, URIs: params.URIs, HunkIDs: params.HunkIDs}}, params, way)
}

// Keep marks hunks as reviewed. They can still be undone.
func (a *Agent) Keep(params agentproto.ChangesParams) error {
	current := a.current()
	ref, found, err := findTurn(current, params, journal.Undo)
	if found {
		err = current.journal.Keep(ref, params)
	}
	return err
}

// CanRestore reports whether any turn has something to undo, or to redo.
func (a *Agent) CanRestore(way journal.Direction) bool {
	if way == journal.Redo {
		return a.current().journal.CanRedo()
	}
	_, err := a.current().journal.Find(agentproto.ChangesParams{}, way)
	return err == nil
}

// findTurn finds the turn that the params mean. A turn that changed nothing has no journal; that is not an error.
func findTurn(current *setup, params agentproto.ChangesParams, way journal.Direction) (ref journal.Ref, found bool, err error) {
	if params.TurnID != "" && !store.IsID(params.TurnID) {
		return ref, false, failure(reasonNotFound, params.ConversationID, "There is no turn %q.", params.TurnID)
	}
	ref, err = current.journal.Find(params, way)
	if errors.Is(err, journal.ErrNoTurn) {
		return ref, false, nil
	}
	return ref, err == nil, err
}

func (a *Agent) pruneHourly(s *stores) {
	a.mu.Lock()
	due := time.Since(s.pruned) > time.Hour
	if due {
		s.pruned = time.Now()
	}
	a.mu.Unlock()
	if due {
		s.journal.Prune()
	}
}
