package lsp

import (
	"context"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/rpc"
)

// reviewListener returns what sends each new review to a client that draws it, or nil for any other.
func (s *server) reviewListener() func(agentproto.Review) {
	if !s.client.flags.Review {
		return nil
	}
	return func(review agentproto.Review) { s.conn.Notify(agentproto.MethodDidChangeReview, review) }
}

func (s *server) review(_ context.Context, params agentproto.ReviewParams) (any, error) {
	return s.session.Review(params.AddTurnID)
}

func (s *server) keepChanges(_ context.Context, params agentproto.ReviewSelection) (any, error) {
	if err := checkSelection(params); err != nil {
		return nil, err
	}
	found, err := s.session.KeepChanges(params)
	return agentproto.KeepChangesResult{Found: found}, err
}

func (s *server) revertChanges(ctx context.Context, params agentproto.ReviewSelection) (any, error) {
	if err := checkSelection(params); err != nil {
		return nil, err
	}
	return s.session.RevertChanges(ctx, params, s.undoAsker())
}

func checkSelection(params agentproto.ReviewSelection) error {
	switch {
	case params.Range != nil && params.URI == "":
		return rpc.InvalidParams("range needs a uri")
	case params.HunkIDs != nil && len(params.HunkIDs) == 0:
		return rpc.InvalidParams("hunkIds is empty; leave it out to mean every hunk")
	}
	return nil
}

func (s *server) reviewBase(ctx context.Context, params agentproto.ReviewBaseParams) (any, error) {
	if err := required("uri", params.URI); err != nil {
		return nil, err
	}
	base, err := s.session.ReviewBase(ctx, params.URI)
	return agentproto.ReviewBaseResult{Text: base}, err
}

func (s *server) rewind(ctx context.Context, params agentproto.RewindParams) (any, error) {
	if err := required("conversationId", params.ConversationID); err != nil {
		return nil, err
	}
	if err := required("turnId", params.TurnID); err != nil {
		return nil, err
	}
	return s.session.Rewind(ctx, params, s.undoAsker())
}
