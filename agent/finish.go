package agent

import (
	"context"
	"errors"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/store/history"
)

// finish ends a turn, however it stopped, with its done event.
func (t *turn) finish(ctx context.Context, stop agentproto.StopReason, err error) (agentproto.ChatResult, error) {
	// Steering messages that were accepted go into the conversation, though this turn can no longer act on them.
	for steered := true; steered; {
		steered = t.addSteeringOrClose(ctx)
	}
	t.recordModeChange(false)
	t.showLastUsage()
	t.awaitNotifications()
	done, err := t.ending(ctx, stop, err)
	remark := ""
	if stop == agentproto.StopEnd && len(t.stepTexts) > 0 {
		remark = strings.TrimSpace(t.stepTexts[len(t.stepTexts)-1])
	}
	result := agentproto.ChatResult{
		ConversationID: t.ref.Conversation, TurnID: t.ref.Turn, Text: joinStepTexts(t.stepTexts), StopReason: stop, Usage: t.usage,
		Remark: remark, Findings: t.findings,
	}
	if t.recorder.Used() {
		result.Changes, _ = t.setup.journal.Changes(t.ref, agentproto.ChangesParams{}, false)
		t.redactChanges(result.Changes)
		t.warnOfUnsaved(result.Changes)
		done.ChangedFiles = agentproto.CountFiles(result.Changes)
	}
	if t.storeErr != nil && !t.wasUnstored {
		t.show(warning(agentproto.NoticeNotStored, "This conversation could not be stored, so it will not outlive the editor: "+t.storeErr.Error()))
	}
	t.show(done)
	return result, err
}

// ending returns the done event, and the error that the turn's request fails with.
func (t *turn) ending(ctx context.Context, stop agentproto.StopReason, err error) (agentproto.Event, error) {
	done := agentproto.Event{Type: agentproto.EventDone, StopReason: stop}
	switch {
	case err != nil && ctx.Err() != nil:
		done.StopReason, err = agentproto.StopCancelled, context.Canceled
		done.Interrupted = t.agent.opts.IsClosing != nil && t.agent.opts.IsClosing()
		note := "The user stopped your last turn before it ended."
		if done.Interrupted {
			note = "Your last turn was cut short, as the editor was closed or reloaded."
		}
		t.record(history.Record{Untold: note})
	case err != nil:
		err = modelError(t.ref.Conversation, t.model.ID, err)
		done.StopReason, done.Message = agentproto.StopError, err.Error()
		if failed, ok := errors.AsType[*Error](err); ok {
			done.Reason, done.Provider = failed.Reason, failed.Provider
		}
	}
	done.CanResume = done.StopReason.CanResume()
	return done, err
}

// joinStepTexts puts a blank line between what the model said in one step and in the next.
func joinStepTexts(texts []string) string {
	texts = slices.DeleteFunc(texts, func(text string) bool { return strings.TrimSpace(text) == "" })
	for i := 1; i < len(texts); i++ {
		texts[i-1], texts[i] = strings.TrimRight(texts[i-1], " \r\n"), strings.TrimLeft(texts[i], "\r\n")
	}
	return strings.Join(texts, "\n\n")
}

// warnOfUnsaved names the buffers that the user has to save, in an editor that does not let us do it.
func (t *turn) warnOfUnsaved(changes []agentproto.Change) {
	unsaved := t.unsavedAmong(changes)
	if len(unsaved) == 0 || t.agent.ws.CanSave() {
		return
	}
	notice := warning(agentproto.NoticeUnsaved, "Edited in the editor, and still unsaved: "+namesOf(unsaved))
	for _, buffer := range unsaved {
		notice.Locations = append(notice.Locations, agentproto.CallLocation{URI: buffer.URI})
	}
	t.show(notice)
}

// modelError turns a provider's failure into an *Error, and returns any other error as it is.
func modelError(conversationID, modelID string, err error) error {
	if failed, ok := errors.AsType[*llm.Error](err); ok {
		data := agentproto.Failure{Reason: string(failed.Reason), ConversationID: conversationID, NeedsSetup: failed.NeedsSetup}
		data.Provider, _, _ = strings.Cut(modelID, "/")
		return &Error{data, failed.Message}
	}
	return err
}
