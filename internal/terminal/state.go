package terminal

import (
	"context"
	"fmt"
	"slices"
	"time"

	"agent-ls/internal/agentproto"
)

// Undo takes back a turn's changes: the latest turn's, where turnID is empty.
func (c Client) Undo(ctx context.Context, turnID string) error {
	return c.restore(ctx, agentproto.MethodUndo, "undo", "Undone", turnID)
}

// Redo makes an undone turn's changes again.
func (c Client) Redo(ctx context.Context, turnID string) error {
	return c.restore(ctx, agentproto.MethodRedo, "redo", "Redone", turnID)
}

func (c Client) restore(ctx context.Context, method, verb, done, turnID string) error {
	return c.withServer(ctx, nil, func(ctx context.Context, s *session) error {
		result, err := call[agentproto.UndoResult](ctx, s, method, agentproto.ChangesParams{TurnID: turnID})
		if err != nil {
			return err
		}
		for _, restored := range result.Restored {
			s.print(normal, done+": "+s.nameOf(restored))
		}
		for _, conflict := range result.Conflicts {
			s.note(red, "Conflict in "+s.nameOf(conflict.URI)+": "+conflict.Reason)
		}
		for _, note := range result.Notes {
			s.note(yellow, note)
		}
		if n := len(result.Conflicts); n > 0 {
			return fmt.Errorf("%s left as found. After resolving that, run: agent-ls %s --turn %s", count(n, "conflict"), verb, result.TurnID)
		}
		if len(result.Restored) == 0 {
			s.print(normal, "Nothing to "+verb+".")
		}
		return nil
	})
}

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
