package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"agent-ls/agent"
	"agent-ls/internal/agentproto"
	"agent-ls/internal/store"
	"agent-ls/internal/store/journal"
	"agent-ls/internal/workspace"
)

// undoState remembers whether there is anything to undo or redo, so that a menu can be built without reading the disk.
type undoState struct {
	firstRead        sync.Once
	canUndo, canRedo atomic.Bool
	// generation counts changes of files. A read of the journal that began before the latest change is thrown away.
	generation atomic.Int64
	override   atomic.Pointer[agentproto.ChangesParams]
	// journalChanged is the journal's LastChanged, as of the last read.
	journalChanged atomic.Pointer[time.Time]
}

// Changes returns those of a turn's changes that have not been undone, for review.
func (s *Session) Changes(params agentproto.ChangesParams) (agentproto.ChangesResult, error) {
	return s.agent.Changes(params)
}

// Keep marks hunks as reviewed. They can still be undone.
func (s *Session) Keep(params agentproto.ChangesParams) error {
	defer s.updateReviewAfter(pauseAfterChange)
	return s.agent.Keep(params)
}

// Undo takes back a turn's changes, or some of them. A turn that is running is stopped first, unless params has KeepRunning.
// If some changes were only observed, the user is asked about those through Frontend.Ask.
func (s *Session) Undo(ctx context.Context, params agentproto.ChangesParams) (agentproto.UndoResult, error) {
	return s.UndoAsking(ctx, params, s.frontend.Ask)
}

// UndoAsking is Undo with another way to ask. If ask is nil, observed changes are taken back unasked.
func (s *Session) UndoAsking(ctx context.Context, params agentproto.ChangesParams, ask agent.Asker) (agentproto.UndoResult, error) {
	result, err := s.withConsent(ctx, params, ask, func(ctx context.Context, params agentproto.ChangesParams) (agentproto.UndoResult, error) {
		return s.agent.Restore(ctx, params, journal.Undo)
	})
	if !params.DryRun {
		s.undo.override.Store(overrideOf(result))
		s.frontend.StateChanged()
	}
	return result, err
}

type restoreFunc func(context.Context, agentproto.ChangesParams) (agentproto.UndoResult, error)

// withConsent runs an undo. If that comes upon observed changes, it asks the user about them and runs it again.
func (s *Session) withConsent(ctx context.Context, params agentproto.ChangesParams, ask agent.Asker, undo restoreFunc) (agentproto.UndoResult, error) {
	ctx, cancel := s.bound(ctx)
	defer cancel()
	params.AskFirst = ask != nil && !params.DryRun && !params.KeepObserved
	result, err := s.restore(ctx, params, undo)
	needed, mustAsk := errors.AsType[*journal.ConsentError](err)
	if !mustAsk {
		return result, err
	}
	answer, err := ask(ctx, s.questionAbout(result.TurnID, needed.Changes))
	if err != nil {
		return result, err
	}
	params.TurnID, params.AskFirst, params.KeepObserved = result.TurnID, false, answer.Decision != agentproto.Allow
	return s.restore(ctx, params, undo)
}

func (s *Session) questionAbout(turnID string, observed []workspace.Change) agentproto.Question {
	return agentproto.Question{
		CallID: "undo-" + store.NewID(), Tool: "undo", Arguments: fmt.Appendf(nil, `{"turnId":%q}`, turnID),
		Kind: agentproto.KindEdit, Risk: agentproto.RiskMedium,
		Summary: "Also undo the changes to " + workspace.ListNames(workspace.FoldedNames(observed)),
		Detail:  "These changed while a command ran, so they may be yours. If you say no, they stay and the rest is undone.",
		Changes: s.ws.Describe(observed, false), Decisions: []agentproto.Decision{agentproto.Deny, agentproto.Allow},
	}
}

// overrideOf returns the request that would force an undo through its conflicts, or nil if none can be forced.
func overrideOf(result agentproto.UndoResult) *agentproto.ChangesParams {
	if !slices.ContainsFunc(result.Conflicts, func(c agentproto.Conflict) bool { return c.CanForce }) {
		return nil
	}
	override := &agentproto.ChangesParams{TurnID: result.TurnID, Force: true}
	for _, conflict := range result.Conflicts {
		override.HunkIDs = append(override.HunkIDs, conflict.HunkIDs...)
	}
	return override
}

// RevertAnyway returns the request for Undo that overrides the conflicts of the last undo. It returns nil
// if there were none, or if the agent or a redo has changed files since.
func (s *Session) RevertAnyway() *agentproto.ChangesParams { return s.undo.override.Load() }

// Redo makes again what Undo took back.
func (s *Session) Redo(ctx context.Context, params agentproto.ChangesParams) (agentproto.UndoResult, error) {
	return s.restore(ctx, params, func(ctx context.Context, params agentproto.ChangesParams) (agentproto.UndoResult, error) {
		return s.agent.Restore(ctx, params, journal.Redo)
	})
}

func (s *Session) restore(ctx context.Context, params agentproto.ChangesParams, run restoreFunc) (agentproto.UndoResult, error) {
	if params.DryRun {
		return run(ctx, params)
	}
	// Redo is offered in advance, as the user may open the menu the moment that a buffer changes back.
	s.undo.generation.Add(1)
	s.undo.canRedo.Store(true)
	defer s.readUndoState()
	defer s.updateReviewAfter(pauseAfterChange)
	return run(ctx, params)
}

// CanUndo reports whether any turn has changes to undo. It does no I/O; see LoadUndoState.
func (s *Session) CanUndo() bool { return s.undo.canUndo.Load() }

// CanRedo is CanUndo for redo.
func (s *Session) CanRedo() bool { return s.undo.canRedo.Load() }

// LoadUndoState reads the journal in the background, once, so that CanUndo and CanRedo know of earlier sessions' turns.
func (s *Session) LoadUndoState() {
	s.undo.firstRead.Do(func() { s.Go(s.readUndoState) })
}

// RefreshUndoState reads the journal again if it has changed, as when another window has run a turn or undone one.
// While this window has work running, what it knows is newer than the journal.
func (s *Session) RefreshUndoState() {
	known := s.undo.journalChanged.Load()
	if len(s.Jobs()) == 0 && (known == nil || !known.Equal(s.agent.Journal().LastChanged())) {
		s.readUndoState()
	}
}

func (s *Session) readUndoState() {
	generation, journalChanged := s.undo.generation.Load(), s.agent.Journal().LastChanged()
	canUndo, canRedo := s.agent.CanRestore(journal.Undo), s.agent.CanRestore(journal.Redo)
	if s.undo.generation.Load() == generation {
		s.undo.canUndo.Store(canUndo)
		s.undo.canRedo.Store(canRedo)
		s.undo.journalChanged.Store(&journalChanged)
	}
	s.frontend.StateChanged()
}

func (s *Session) filesChanged(turnID string, uris []string) {
	s.undo.generation.Add(1)
	s.undo.canUndo.Store(true)
	s.undo.override.Store(nil)
	s.paths.forget()
	s.reviewChangesOf(turnID)
	s.frontend.FilesChanged(turnID, uris)
}
