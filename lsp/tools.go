package lsp

import (
	"context"

	"agent-ls/internal/agentproto"
)

func (s *server) listTools(ctx context.Context, _ none) (any, error) {
	s.refreshSettings()
	return agentproto.ListToolsResult{Tools: s.agent.Tools(ctx)}, nil
}

func (s *server) callTool(ctx context.Context, params agentproto.CallToolParams) (any, error) {
	if err := required("name", params.Name); err != nil {
		return nil, err
	}
	s.refreshSettings()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	return s.agent.CallTool(ctx, params.Name, string(params.Arguments), s.ask)
}

func (s *server) listApprovals(context.Context, none) (any, error) {
	approvals, err := s.agent.Approvals()
	return agentproto.ListApprovalsResult{Approvals: approvals}, err
}

func (s *server) revokeApproval(_ context.Context, params agentproto.RevokeApprovalParams) (any, error) {
	if err := required("id", params.ID); err != nil {
		return nil, err
	}
	return nil, s.agent.Revoke(params.ID)
}
