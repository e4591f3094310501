package session

import (
	"context"
	"sync"
	"sync/atomic"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store/journal"
)

// undoState remembers whether there is anything to undo or redo, so that a menu can be built without reading the disk.
type undoState struct {
	firstRead        sync.Once
	canUndo, canRedo atomic.Bool
	// generation counts changes of files. A read of the journal that began before the latest change is thrown away.
	generation atomic.Int64
}

// Changes returns those of a turn's changes that have not been undone, for review.
func (s *Session) Changes(params agentproto.ChangesParams) (agentproto.ChangesResult, error) {
	return s.agent.Changes(params)
}

// Keep marks hunks as reviewed. They can still be undone.
func (s *Session) Keep(params agentproto.ChangesParams) error { return s.agent.Keep(params) }

// Undo takes back a turn's changes, or some of them. A turn that is running is stopped first.
func (s *Session) Undo(ctx context.Context, params agentproto.ChangesParams) (agentproto.UndoResult, error) {
	return s.restore(ctx, params, journal.Undo)
}

// Redo makes again what Undo took back.
func (s *Session) Redo(ctx context.Context, params agentproto.ChangesParams) (agentproto.UndoResult, error) {
	return s.restore(ctx, params, journal.Redo)
}

func (s *Session) restore(ctx context.Context, params agentproto.ChangesParams, way journal.Direction) (agentproto.UndoResult, error) {
	// Redo is offered in advance, as the user may open the menu the moment that a buffer changes back.
	s.undo.generation.Add(1)
	s.undo.canRedo.Store(true)
	defer s.readUndoState()
	return s.agent.Restore(ctx, params, way)
}

// CanUndo reports whether any turn has changes to undo. It does no I/O; see LoadUndoState.
func (s *Session) CanUndo() bool { return s.undo.canUndo.Load() }

// CanRedo is CanUndo for redo.
func (s *Session) CanRedo() bool { return s.undo.canRedo.Load() }

// LoadUndoState reads the journal in the background, once, so that CanUndo and CanRedo know of earlier sessions' turns.
func (s *Session) LoadUndoState() {
	s.undo.firstRead.Do(func() { s.Go(s.readUndoState) })
}

func (s *Session) readUndoState() {
	generation := s.undo.generation.Load()
	canUndo, canRedo := s.agent.CanRestore(journal.Undo), s.agent.CanRestore(journal.Redo)
	if s.undo.generation.Load() == generation {
		s.undo.canUndo.Store(canUndo)
		s.undo.canRedo.Store(canRedo)
	}
	s.frontend.StateChanged()
}

func (s *Session) filesChanged(turnID string, uris []string) {
	s.undo.generation.Add(1)
	s.undo.canUndo.Store(true)
	s.paths.forget()
	s.frontend.FilesChanged(turnID, uris)
}
