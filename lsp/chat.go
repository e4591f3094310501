package lsp

import (
	"context"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/rpc"
	"agent-ls/internal/session"
)

// chat takes its selections on the read loop, so that they mean what the user saw, and then runs the turn off that loop.
func (s *server) chat(ctx context.Context, params agentproto.ChatParams) (any, error) {
	req := session.Request{
		Message: params.Message, ConversationID: params.ConversationID, ReplaceTurnID: params.ReplaceTurnID,
		Model: params.Model, Mode: params.Mode, Unattended: params.Unattended, NoCommands: params.NoCommands, Typed: params.Typed,
		Attachments: s.session.AttachmentsIn(params.Context), Resume: params.Resume, ReuseContext: params.ReuseContext, Effort: params.Effort,
	}
	if params.EditRange != nil {
		if err := required("editRange.uri", params.EditRange.URI); err != nil {
			return nil, err
		}
		req.EditRange = new(s.ws.Select(params.EditRange.URI, &params.EditRange.Range))
	}
	return rpc.Later(func() (any, error) {
		job := s.startJob(ctx, params.WorkDoneToken)
		defer job.End()
		if isToken(params.StreamToken) {
			stream := &stream{client: &s.client, token: params.StreamToken}
			req.Emit = func(event agentproto.Event) {
				stream.emit(event)
				s.conn.Pace(job.Context())
			}
		}
		return job.Chat(req)
	}), nil
}

func (s *server) steer(_ context.Context, params agentproto.SteerParams) (any, error) {
	if err := required("conversationId", params.ConversationID); err != nil {
		return nil, err
	}
	accepted, err := s.session.SteerWith(session.Request{
		ConversationID: params.ConversationID, Message: params.Message, Attachments: s.session.AttachmentsIn(params.Context), Typed: params.Typed,
	})
	return agentproto.SteerResult{Accepted: accepted}, err
}

func (s *server) setMode(_ context.Context, params agentproto.SetModeParams) (any, error) {
	if err := required("conversationId", params.ConversationID); err != nil && !params.Remember {
		return nil, err
	}
	accepted, err := s.session.SetMode(params.ConversationID, params.Mode)
	result := agentproto.SteerResult{Accepted: accepted}
	if err != nil || !params.Remember {
		return result, err
	}
	// This short write stays on the read loop, so that of two quick choices the later one is stored last.
	return result, s.session.RememberMode(params.Mode)
}
