package agent

import (
	"context"
	"errors"
	"os"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/shell/outputlog"
	"agent-ls/internal/store"
	"agent-ls/internal/store/history"
)

// Conversations lists this workspace's conversations, newest first.
func (a *Agent) Conversations() []agentproto.Conversation { return a.current().conversations.List() }

// Replay returns a conversation's events as they were streamed, without the output of commands.
func (a *Agent) Replay(id string) (events []agentproto.Event, err error) {
	err = a.current().conversations.View(id, func(c *history.Conversation, running bool) { events = c.Events(running) })
	if err != nil {
		return nil, conversationError(id, err)
	}
	return events, nil
}

// TurnStart returns how a stored turn began, where this workspace has it.
func (a *Agent) TurnStart(conversationID, turnID string) (start history.Start, found bool) {
	_ = a.current().conversations.View(conversationID, func(c *history.Conversation, _ bool) { start, found = c.Start(turnID) })
	return start, found
}

// DeleteConversation removes a conversation, and stops its background commands. What it changed can still be undone.
func (a *Agent) DeleteConversation(ctx context.Context, id string) error {
	a.awaitEnding(ctx, id)
	if err := a.current().conversations.Delete(id); err != nil {
		return conversationError(id, err)
	}
	_ = os.Remove(string(a.current().approvalsOf(id)))
	a.opts.ShellJobs.Forget(id)
	outputlog.Delete(a.outputDir(), id)
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.granted, id)
	return nil
}

func conversationError(id string, err error) error {
	switch {
	case errors.Is(err, store.ErrBusy):
		return failure(reasonBusy, id, "A turn of this conversation is running, here or in another window. Wait for it, or stop it.")
	case errors.Is(err, history.ErrNotFound):
		return failure(reasonNotFound, id, "This workspace has no conversation %q. Start a new one.", id)
	}
	return failure(reasonNotFound, id, "The conversation cannot be opened: %v", err)
}
