package agent

import (
	"context"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store/history"
	"agent-ls/internal/store/journal"
)

// Rewind takes a conversation, and unless keepFiles is set its files, back to just before the turn that params names.
// The later turns stay in the stored conversation, as another branch, and their changes can be redone.
func (a *Agent) Rewind(ctx context.Context, params agentproto.ChangesParams, keepFiles bool) (result agentproto.RewindResult, err error) {
	current, id := a.current(), params.ConversationID
	found := false
	err = current.conversations.View(id, func(c *history.Conversation, _ bool) {
		_, found = c.Start(params.TurnID)
		opening := c.Opening(params.TurnID)
		result.Turns, result.Draft = c.CountFrom(params.TurnID), opening.Message
		for _, attachment := range opening.Attachments {
			result.Attachments = append(result.Attachments, attachment.Label)
		}
	})
	if err != nil {
		return result, conversationError(id, err)
	} else if !found {
		return result, failure(reasonNotFound, id, "This conversation has no turn %q.", params.TurnID)
	}
	var conversation *history.Conversation
	if !params.DryRun {
		a.stopWorkSince(ctx, id, params.TurnID)
		conversation, err = current.conversations.Take(id)
		if err != nil {
			return result, conversationError(id, err)
		}
		defer conversation.Release()
	}
	if !keepFiles {
		result.UndoResult, err = a.Revert(ctx, func() []journal.Part { return current.journal.Since(id, params.TurnID) }, params)
	}
	if err != nil || params.DryRun {
		return result, err
	}
	if err := conversation.Append(history.Record{Turn: params.TurnID, Rewound: true}); err != nil {
		result.Notes = append(result.Notes, "Going back could not be stored, so it will not outlive the editor: "+err.Error())
	}
	return result, nil
}

// stopWorkSince ends a conversation's running turn, and the background commands that it started from a turn on.
func (a *Agent) stopWorkSince(ctx context.Context, conversationID, turnID string) {
	a.mu.Lock()
	for _, r := range a.running {
		if r.belongsTo(conversationID) {
			r.cancel()
		}
	}
	a.mu.Unlock()
	a.awaitEnding(ctx, conversationID)
	for _, job := range a.opts.ShellJobs.All() {
		// Ids sort by time.
		if job.ConversationID == conversationID && job.Journal.TurnID() > turnID {
			job.Stop()
		}
	}
}
