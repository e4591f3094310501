package lsp

import (
	"context"

	"go.lsp.dev/protocol"

	"agent-ls/agent"
	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/rpc"
)

func (s *server) chat(ctx context.Context, params agentproto.ChatParams) (any, error) {
	req := agent.Request{
		Message: params.Message, ConversationID: params.ConversationID, ReplaceTurnID: params.ReplaceTurnID,
		Model: params.Model, Mode: params.Mode, Ask: s.ask,
	}
	for _, item := range params.Context {
		req.Attachments = append(req.Attachments, agent.Attachment{
			Document: s.ws.Select(item.URI, item.Range), Text: item.Text, Label: item.Label,
			Image: llm.Image{MediaType: item.MediaType, Data: item.Image},
		})
	}
	if params.EditRange != nil {
		if err := required("editRange.uri", params.EditRange.URI); err != nil {
			return nil, err
		}
		req.EditRange = new(s.ws.Select(params.EditRange.URI, &params.EditRange.Range))
	}
	return rpc.Later(func() (any, error) {
		s.refreshSettings()
		ctx, job := s.startJob(ctx, params.WorkDoneToken)
		defer job.end()
		stream := &stream{client: &s.client, token: params.StreamToken}
		req.Emit = func(event agentproto.Event) {
			if isToken(params.StreamToken) {
				stream.emit(event)
				s.conn.Pace(ctx)
			} else {
				s.tellWarning(event)
			}
			job.follow(event)
		}
		return s.agent.Chat(ctx, req)
	}), nil
}

// tellWarning is for a turn whose events no one watches.
func (s *server) tellWarning(event agentproto.Event) {
	if event.Type == agentproto.EventNotice && event.Level == agentproto.LevelWarning {
		s.client.tell(protocol.MessageTypeWarning, event.Message)
	}
}

func (s *server) steer(_ context.Context, params agentproto.SteerParams) (any, error) {
	if err := required("conversationId", params.ConversationID); err != nil {
		return nil, err
	}
	accepted, err := s.agent.Steer(params.ConversationID, params.Message)
	return agentproto.SteerResult{Accepted: accepted}, err
}
