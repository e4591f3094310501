package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/store"
	"agent-ls/internal/store/history"
	"agent-ls/internal/store/journal"
)

// Journal returns the workspace's undo journal, for a review. Changes are reverted through Revert.
func (a *Agent) Journal() *journal.Journal { return a.current().journal }

// Revert takes back parts of several turns, and stops none of them. Of params, it uses only how to undo.
func (a *Agent) Revert(ctx context.Context, choose func() []journal.Part, params agentproto.ChangesParams) (agentproto.UndoResult, error) {
	current := a.current()
	leave, err := current.journal.Queue(ctx)
	if err != nil {
		return agentproto.UndoResult{}, err
	}
	defer leave()
	params.KeepRunning = true
	return a.restoreParts(ctx, current, choose(), params, journal.Undo)
}

// restoreParts undoes or redoes, and tells the front end and the running turns. The caller holds the journal's queue.
func (a *Agent) restoreParts(
	ctx context.Context, current *setup, parts []journal.Part, params agentproto.ChangesParams, way journal.Direction,
) (agentproto.UndoResult, error) {
	if len(parts) == 0 {
		return agentproto.UndoResult{}, nil
	}
	result, err := current.journal.RestoreAll(ctx, parts, params, way)
	if errors.Is(err, store.ErrBusy) {
		return result, failure(reasonBusy, parts[0].Conversation, "That turn is running or being undone in another window. Stop it there first.")
	}
	if len(result.Restored) == 0 || params.DryRun {
		return result, err
	}
	a.mu.Lock()
	for _, r := range a.running {
		if slices.ContainsFunc(parts, func(part journal.Part) bool { return r.belongsTo(part.Conversation) }) {
			r.hasNews.Store(true)
		}
	}
	a.mu.Unlock()
	a.opts.FilesChanged(parts[0].Turn, result.Restored)
	return result, err
}

// tellOfUndos tells the model what the user has undone or redone of its work since its last step.
func (t *turn) tellOfUndos(ctx context.Context) {
	// The user already sees an undo that is still under way, so this step waits to hear of it.
	leave, err := t.setup.journal.Queue(ctx)
	if err != nil {
		return
	}
	leave()
	if !t.live.hasNews.Swap(false) {
		return
	}
	since := t.toldAt
	t.toldAt = time.Now()
	if news := t.setup.journal.News(t.ref.Conversation, since); len(news) > 0 {
		news = append(news, "That was their choice: go on with the task, but do not make the same change again unless they ask.")
		t.record(history.Record{Message: &llm.Message{Role: llm.RoleUser, Text: asNotes(news)}})
	}
}
