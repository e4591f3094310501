package lsp

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"go.lsp.dev/protocol"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store/journal"
	"agent-ls/internal/workspace"
)

// undoState lets the menu of code actions know what applies without touching the disk.
type undoState struct {
	looked           sync.Once
	canUndo, canRedo atomic.Bool
	// changes counts changes of files, so that a slow look cannot overrule a newer one.
	changes atomic.Int64
}

func (s *server) refreshUndo() {
	seen := s.undo.changes.Load()
	canUndo, canRedo := s.agent.CanRestore(journal.Undo), s.agent.CanRestore(journal.Redo)
	if s.undo.changes.Load() == seen {
		s.undo.canUndo.Store(canUndo)
		s.undo.canRedo.Store(canRedo)
	}
	s.refreshLenses()
}

func (s *server) filesChanged(turnID string, uris []string) {
	s.undo.changes.Add(1)
	s.undo.canUndo.Store(true)
	s.paths.forget()
	if s.client.flags != (agentproto.ClientFlags{}) {
		s.conn.Notify(agentproto.MethodDidChangeFiles, agentproto.DidChangeFilesParams{TurnID: turnID, URIs: uris})
	}
}

func (s *server) changes(_ context.Context, params agentproto.ChangesParams) (any, error) {
	return s.agent.Changes(params)
}

func (s *server) keep(_ context.Context, params agentproto.ChangesParams) (any, error) {
	return nil, s.agent.Keep(params)
}

func (s *server) undoChanges(ctx context.Context, params agentproto.ChangesParams) (any, error) {
	return s.restore(ctx, params, journal.Undo)
}

func (s *server) redoChanges(ctx context.Context, params agentproto.ChangesParams) (any, error) {
	return s.restore(ctx, params, journal.Redo)
}

func (s *server) restore(ctx context.Context, params agentproto.ChangesParams, way journal.Direction) (agentproto.UndoResult, error) {
	// The user may open the menu the moment that a buffer changes back.
	s.undo.changes.Add(1)
	s.undo.canRedo.Store(true)
	defer s.refreshUndo()
	return s.agent.Restore(ctx, params, way)
}

// restoreAndTell is the code action. In a chat file it is about that conversation.
func (s *server) restoreAndTell(docURI string, way journal.Direction) {
	params := agentproto.ChangesParams{ConversationID: s.conversationOf(docURI)}
	verb, past := "undo", "Undid"
	if way == journal.Redo {
		verb, past = "redo", "Redid"
	}
	s.inBackground(func() error {
		result, err := s.restore(s.life, params, way)
		if err != nil {
			return err
		}
		kind, parts := protocol.MessageTypeInfo, result.Notes
		if len(result.Restored) > 0 {
			parts = append(parts, fmt.Sprintf("%s the changes to %s.", past, baseNames(result.Restored)))
		}
		for _, conflict := range result.Conflicts {
			kind, parts = protocol.MessageTypeWarning, append(parts, fmt.Sprintf("%s: %s.", baseNames([]string{conflict.URI}), conflict.Reason))
		}
		if len(parts) == 0 {
			parts = []string{"There is nothing to " + verb + "."}
		}
		s.client.tell(kind, strings.Join(parts, " "))
		return nil
	})
}

func baseNames(uris []string) string {
	var names []string
	for _, uri := range uris {
		names = append(names, filepath.Base(workspace.RealOf(uri, false)))
	}
	return workspace.ListNames(names)
}
