package lsp

import (
	"context"

	"agent-ls/internal/agentproto"
)

func (s *server) listConversations(context.Context, none) (any, error) {
	return agentproto.ListConversationsResult{Conversations: s.agent.Conversations()}, nil
}

func (s *server) getConversation(_ context.Context, params agentproto.ConversationParams) (any, error) {
	if err := required("conversationId", params.ConversationID); err != nil {
		return nil, err
	}
	events, err := s.agent.Replay(params.ConversationID)
	return agentproto.GetConversationResult{Events: events}, err
}

func (s *server) deleteConversation(ctx context.Context, params agentproto.ConversationParams) (any, error) {
	if err := required("conversationId", params.ConversationID); err != nil {
		return nil, err
	}
	return nil, s.agent.DeleteConversation(ctx, params.ConversationID)
}

func (s *server) compact(ctx context.Context, params agentproto.ConversationParams) (any, error) {
	if err := required("conversationId", params.ConversationID); err != nil {
		return nil, err
	}
	s.refreshSettings()
	ctx, job := s.startJob(ctx, nil)
	defer job.end()
	job.report("Compacting")
	return nil, s.agent.Compact(ctx, params.ConversationID, "")
}
