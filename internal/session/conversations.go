package session

import (
	"context"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store/history"
)

// Conversations lists this workspace's conversations, newest first.
func (s *Session) Conversations() []agentproto.Conversation { return s.agent.Conversations() }

// Replay returns a conversation's events as they were streamed.
func (s *Session) Replay(conversationID string) ([]agentproto.Event, error) {
	return s.agent.Replay(conversationID)
}

// TurnStart returns how a stored turn began, if this workspace has that turn.
func (s *Session) TurnStart(conversationID, turnID string) (start history.Start, found bool) {
	return s.agent.TurnStart(conversationID, turnID)
}

// DeleteConversation removes a conversation. What it changed can still be undone.
func (s *Session) DeleteConversation(ctx context.Context, conversationID string) error {
	return s.agent.DeleteConversation(ctx, conversationID)
}
