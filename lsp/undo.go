package lsp

import (
	"cmp"
	"context"

	"go.lsp.dev/protocol"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/session"
)

func (s *server) changes(_ context.Context, params agentproto.ChangesParams) (any, error) {
	return s.session.Changes(params)
}

func (s *server) keep(_ context.Context, params agentproto.ChangesParams) (any, error) {
	return nil, s.session.Keep(params)
}

func (s *server) undo(ctx context.Context, params agentproto.ChangesParams) (any, error) {
	return s.session.UndoAsking(ctx, params, s.undoAsker())
}

// undoAsker returns how this client is asked about observed changes. One with no way to ask, such as a script,
// gets nil, as it must not be left waiting for a code action.
func (s *server) undoAsker() func(context.Context, agentproto.Question) (agentproto.Answer, error) {
	switch {
	case s.client.flags.Approve:
		return s.Ask
	case s.client.showsPrompts:
		return s.askOnce
	}
	return nil
}

// askOnce asks a question in a single prompt. Dismissing the prompt denies.
func (s *server) askOnce(ctx context.Context, question agentproto.Question) (agentproto.Answer, error) {
	params := &protocol.ShowMessageRequestParams{Type: protocol.MessageTypeWarning, Message: plain(question.Summary + "? " + question.Detail)}
	for _, decision := range question.Decisions {
		params.Actions = append(params.Actions, protocol.MessageActionItem{Title: decisionTitles[decision]})
	}
	var picked struct{ Title string }
	err := s.conn.Call(ctx, protocol.MethodWindowShowMessageRequest, params, &picked)
	if err == nil && picked.Title == decisionTitles[agentproto.Allow] {
		return agentproto.Answer{Decision: agentproto.Allow}, nil
	}
	return agentproto.Answer{Decision: agentproto.Deny}, ctx.Err()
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
func restoreCommand(restore restoreFunc, verb string) commandFunc {
	return inBackground(func(s *server, args commandArgs) error {
		params := agentproto.ChangesParams{ConversationID: s.chats.Get(args.URI).ConversationID()}
		if args.Override != nil {
			params = *args.Override
		}
		result, err := restore(s.session, s.session.Context(), params)
		if err != nil {
			return err
		}
		level, message := session.LevelInfo, cmp.Or(result.Message, "There is nothing to "+verb+".")
		if len(result.Conflicts)+len(result.Unsaved) > 0 {
			level = session.LevelWarning
		}
		if verb == "undo" && s.session.RevertAnyway() != nil {
			message += " To override that, use the code action Revert anyway."
		}
		s.Tell(level, message)
		return nil
	})
}
