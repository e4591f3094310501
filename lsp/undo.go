package lsp

import (
	"context"
	"fmt"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/session"
	"agent-ls/internal/workspace"
)

func (s *server) changes(_ context.Context, params agentproto.ChangesParams) (any, error) {
	return s.session.Changes(params)
}

func (s *server) keep(_ context.Context, params agentproto.ChangesParams) (any, error) {
	return nil, s.session.Keep(params)
}

func (s *server) undo(ctx context.Context, params agentproto.ChangesParams) (any, error) {
	return s.session.Undo(ctx, params)
}

func (s *server) redo(ctx context.Context, params agentproto.ChangesParams) (any, error) {
	return s.session.Redo(ctx, params)
}

// FilesChanged notifies our plugins. An editor with no plugin would complain of an unknown method.
func (s *server) FilesChanged(turnID string, uris []string) {
	if s.client.flags != (agentproto.ClientFlags{}) {
		s.conn.Notify(agentproto.MethodDidChangeFiles, agentproto.DidChangeFilesParams{TurnID: turnID, URIs: uris})
	}
}

type restoreFunc func(*session.Session, context.Context, agentproto.ChangesParams) (agentproto.UndoResult, error)

// restoreCommand makes the command for undo or for redo. In a chat file, it applies to that file's conversation.
func restoreCommand(restore restoreFunc, verb, pastTense string) commandFunc {
	return inBackground(func(s *server, args commandArgs) error {
		params := agentproto.ChangesParams{ConversationID: s.chats.Get(args.URI).ConversationID()}
		result, err := restore(s.session, s.session.Context(), params)
		if err != nil {
			return err
		}
		level, sentences := session.LevelInfo, result.Notes
		if len(result.Restored) > 0 {
			sentences = append(sentences, fmt.Sprintf("%s the changes to %s.", pastTense, baseNames(result.Restored)))
		}
		for _, conflict := range result.Conflicts {
			level = session.LevelWarning
			sentences = append(sentences, fmt.Sprintf("%s: %s.", workspace.BaseName(conflict.URI), conflict.Reason))
		}
		if len(sentences) == 0 {
			sentences = []string{"There is nothing to " + verb + "."}
		}
		s.Tell(level, strings.Join(sentences, " "))
		return nil
	})
}

func baseNames(uris []string) string {
	var names []string
	for _, uri := range uris {
		names = append(names, workspace.BaseName(uri))
	}
	return workspace.ListNames(names)
}
