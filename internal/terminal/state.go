package terminal

import (
	"context"
	"fmt"
	"slices"
	"time"

	"agent-ls/internal/agentproto"
)

// ListConversations prints the folder's conversations, newest first.
func (c Client) ListConversations(ctx context.Context) error {
	return list(ctx, c, agentproto.MethodListConversations, func(s *session, listed agentproto.ListConversationsResult) {
		if len(listed.Conversations) == 0 {
			s.note(normal, "This folder has no conversations.")
		}
		for _, row := range listed.Conversations {
			s.print(normal, row.ConversationID+"  "+row.UpdatedAt.Local().Format(time.DateTime)+"  "+oneLine(row.Title))
		}
	})
}

// ListApprovals prints the folder's lasting allowances.
func (c Client) ListApprovals(ctx context.Context) error {
	return list(ctx, c, agentproto.MethodListApprovals, func(s *session, listed agentproto.ListApprovalsResult) {
		if len(listed.Approvals) == 0 {
			s.note(normal, "This folder has no lasting allowances.")
		}
		for _, approval := range listed.Approvals {
			s.print(normal, oneLine(approval.ID+"  "+approval.Detail))
		}
	})
}

// RevokeApproval removes a lasting allowance.
func (c Client) RevokeApproval(ctx context.Context, id string) error {
	return c.withServer(ctx, nil, func(ctx context.Context, s *session) error {
		listed, err := call[agentproto.ListApprovalsResult](ctx, s, agentproto.MethodListApprovals, nil)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(listed.Approvals, func(a agentproto.Approval) bool { return a.ID == id })
		if i < 0 {
			return fmt.Errorf("This folder has no allowance %q. 'agent-ls approvals' lists them.", id)
		}
		_, err = call[any](ctx, s, agentproto.MethodRevokeApproval, agentproto.RevokeApprovalParams{ID: id})
		if err == nil {
			s.print(normal, "Revoked: "+oneLine(listed.Approvals[i].Detail))
		}
		return err
	})
}
