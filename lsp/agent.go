package lsp

import (
	"context"

	"agent-ls/internal/agentproto"
)

// These are the agent/* methods that need nothing of LSP. docs/protocol.md describes them.

func (s *server) status(ctx context.Context, params agentproto.StatusParams) (any, error) {
	return s.session.Status(ctx, params.CheckMCP), nil
}

func (s *server) listModels(ctx context.Context, _ none) (any, error) {
	return s.session.Models(ctx), nil
}

func (s *server) listCommands(ctx context.Context, _ none) (any, error) {
	return agentproto.ListCommandsResult{Commands: s.session.Commands(ctx)}, nil
}

func (s *server) listProviders(context.Context, none) (any, error) {
	return agentproto.ListProvidersResult{Providers: s.session.Providers()}, nil
}

func (s *server) checkProvider(ctx context.Context, params agentproto.CheckProviderParams) (any, error) {
	if err := required("name", params.Name); err != nil {
		return nil, err
	}
	return s.session.CheckProvider(ctx, params), ctx.Err()
}

func (s *server) describeContext(_ context.Context, params agentproto.DescribeContextParams) (any, error) {
	items, err := s.session.DescribeAttachments(s.session.AttachmentsIn(params.Context))
	return agentproto.DescribeContextResult{Items: items}, err
}

func (s *server) resolvePath(_ context.Context, params agentproto.ResolvePathParams) (any, error) {
	return s.session.ResolvePath(params.Reference), nil
}

func (s *server) listTools(ctx context.Context, _ none) (any, error) {
	return agentproto.ListToolsResult{Tools: s.session.Tools(ctx)}, nil
}

func (s *server) callTool(ctx context.Context, params agentproto.CallToolParams) (any, error) {
	if err := required("name", params.Name); err != nil {
		return nil, err
	}
	return s.session.CallTool(ctx, params.Name, string(params.Arguments))
}

func (s *server) completePath(ctx context.Context, params agentproto.CompletePathParams) (any, error) {
	return agentproto.CompletePathResult{Paths: s.session.CompletePath(ctx, params.Query)}, nil
}

func (s *server) listResources(ctx context.Context, params agentproto.ListResourcesParams) (any, error) {
	return agentproto.ListResourcesResult{Resources: s.session.Resources(ctx, params.Query)}, nil
}

func (s *server) listApprovals(context.Context, none) (any, error) {
	approvals, err := s.session.Approvals()
	return agentproto.ListApprovalsResult{Approvals: approvals}, err
}

func (s *server) revokeApproval(_ context.Context, params agentproto.RevokeApprovalParams) (any, error) {
	if err := required("id", params.ID); err != nil {
		return nil, err
	}
	return nil, s.session.RevokeApproval(params.ID)
}

func (s *server) listConversations(context.Context, none) (any, error) {
	return agentproto.ListConversationsResult{Conversations: s.session.Conversations()}, nil
}

func (s *server) getConversation(_ context.Context, params agentproto.ConversationParams) (any, error) {
	if err := required("conversationId", params.ConversationID); err != nil {
		return nil, err
	}
	events, err := s.session.Replay(params.ConversationID)
	return agentproto.GetConversationResult{Events: events}, err
}

func (s *server) deleteConversation(ctx context.Context, params agentproto.ConversationParams) (any, error) {
	if err := required("conversationId", params.ConversationID); err != nil {
		return nil, err
	}
	return nil, s.session.DeleteConversation(ctx, params.ConversationID)
}

func (s *server) compact(ctx context.Context, params agentproto.ConversationParams) (any, error) {
	if err := required("conversationId", params.ConversationID); err != nil {
		return nil, err
	}
	job := s.session.StartJob(ctx, nil)
	defer job.End()
	return nil, job.Compact(params.ConversationID, "")
}
