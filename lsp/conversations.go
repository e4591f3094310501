package lsp

import (
	"bytes"
	"context"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/rpc"
)

func (s *server) listConversations(context.Context, none) (any, error) {
	return agentproto.ListConversationsResult{Conversations: s.agent.Conversations()}, nil
}

func (s *server) getConversation(_ context.Context, params agentproto.ConversationParams) (any, error) {
	if err := required("conversationId", params.ConversationID); err != nil {
		return nil, err
	}
	events, err := s.agent.Replay(params.ConversationID)
	return encodeEvents(events), err
}

// encodeEvents makes an agentproto.GetConversationResult in parts, as one buffer would grow to megabytes by copying.
func encodeEvents(events []agentproto.Event) rpc.Encoded {
	const eventsPerPart = 256
	parts := iter.Map(slices.Collect(slices.Chunk(events, eventsPerPart)), func(part *[]agentproto.Event) []byte {
		list := encode(*part)
		list[0] = ','
		return list[:len(list)-1]
	})
	if len(parts) > 0 {
		parts[0] = parts[0][1:]
	}
	return bytes.Join(slices.Concat([][]byte{[]byte(`{"events":[`)}, parts, [][]byte{[]byte("]}")}), nil)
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
