package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/store"
	"agent-ls/internal/store/history"
	"agent-ls/internal/store/journal"
	"agent-ls/internal/workspace"
)

// Asker puts a question to the user. Anything but an offered decision denies.
type Asker func(context.Context, agentproto.Question) (agentproto.Answer, error)

// Request asks for one turn.
type Request struct {
	Message        string
	ConversationID string
	// The turn follows the conversation's latest, unless one of these names another place.
	ReplaceTurnID, AfterTurnID string
	Model                      string
	Mode                       agentproto.Mode
	Attachments                []Attachment
	// EditRange may be changed unasked.
	EditRange *workspace.Selection
	// Instruction is text within EditRange that is removed once the turn has carried it out.
	Instruction string

	// Emit gets the events, one call at a time.
	Emit func(agentproto.Event)
	Ask  Asker
}

func (r Request) check() error {
	if !slices.Contains([]agentproto.Mode{"", agentproto.ModeAgent, agentproto.ModeAutoEdit, agentproto.ModePlan}, r.Mode) {
		return failure(ReasonInvalid, "", "mode is %q; use agent, autoEdit or plan", r.Mode)
	}
	if err := checkMessage(r.Message); err != nil && (r.Message != "" || len(r.Attachments) == 0) {
		return err
	}
	return checkAttachments(r.Attachments)
}

// Chat runs one turn. It fails with ctx's error or an *Error, after which the conversation can go on.
func (a *Agent) Chat(ctx context.Context, req Request) (agentproto.ChatResult, error) {
	if err := req.check(); err != nil {
		return agentproto.ChatResult{}, err
	}
	a.awaitEnding(ctx, req.ConversationID)
	defer a.turns.Add(-1)
	if a.turns.Add(1) > maxTurnsAtOnce {
		return agentproto.ChatResult{}, failure(reasonBusy, req.ConversationID, "The limit of %d turns is already running. Stop one, or wait for one to end.", maxTurnsAtOnce)
	}
	current := a.current()
	conversation, err := takeConversation(current, req)
	if err != nil {
		return agentproto.ChatResult{}, err
	}
	ref := journal.Ref{Turn: store.NewID(), Conversation: conversation.ID}
	ctx, live, unregister := a.register(ctx, ref.Turn, conversation.ID)
	defer unregister()
	defer conversation.Release()
	parent, err := parentOf(conversation, req)
	if err != nil {
		return agentproto.ChatResult{}, err
	}
	t, err := a.newTurn(ctx, current, conversation, ref, parent, req)
	if err != nil {
		return agentproto.ChatResult{}, err
	}
	defer t.close()
	t.live = live
	stop, err := t.run(ctx, req, parent)
	return t.finish(ctx, stop, err)
}

func takeConversation(current *setup, req Request) (*history.Conversation, error) {
	if req.ConversationID == "" {
		return current.conversations.Create(current.catalog.Redact(req.Message)), nil
	}
	conversation, err := current.conversations.Take(req.ConversationID)
	if err != nil {
		return nil, conversationError(req.ConversationID, err)
	}
	return conversation, nil
}

func parentOf(conversation *history.Conversation, req Request) (string, error) {
	named := cmp.Or(req.ReplaceTurnID, req.AfterTurnID)
	start, found := conversation.Start(named)
	switch {
	case named == "":
		return conversation.Head, nil
	case !found:
		return "", failure(reasonNotFound, req.ConversationID, "This conversation has no turn %q.", named)
	case req.ReplaceTurnID != "":
		return start.Parent, nil
	}
	return named, nil
}

func (a *Agent) newTurn(ctx context.Context, current *setup, conversation *history.Conversation, ref journal.Ref, parent string, req Request) (*turn, error) {
	if current.settings.Broken != "" {
		return nil, failure(string(llm.ReasonNoModel), req.ConversationID, "%s", current.settings.Broken)
	}
	model, err := current.catalog.Resolve(ctx, req.Model)
	if err != nil {
		return nil, turnError(req.ConversationID, err)
	}
	t := &turn{conversation: conversation, known: conversation.Context(parent), model: model, window: model.ContextWindow}
	t.runner = a.newRunner(current, ref, req.Ask, req.Emit)
	t.mode, t.env.Seen = cmp.Or(req.Mode, agentproto.ModeAgent), t.known.Seen
	for _, stored := range t.known.Attached {
		if p, err := a.ws.ResolveRecorded(stored); err == nil {
			t.env.Attached = append(t.env.Attached, p)
		}
	}
	return t, nil
}

func (t *turn) run(ctx context.Context, req Request, parent string) (agentproto.StopReason, error) {
	previous, _ := t.conversation.Start(parent)
	message := t.setup.catalog.Redact(req.Message)
	attachments := withoutRepeats(slices.Concat(req.Attachments, mentionsIn(t.agent.ws, req.Message)))
	t.show(history.Record{Start: &history.Start{Parent: parent, At: time.Now().UTC(), Model: t.model.ID, Mode: t.mode}}, agentproto.Event{
		Type: agentproto.EventStart, ConversationID: t.ref.Conversation, TurnID: t.ref.Turn,
		Model: t.model.ID, Mode: t.mode, Message: message, Attachments: t.labelsOf(attachments),
	})
	t.registry = newRegistry(ctx, t.setup, true)
	t.offer = t.registry.Offer(&t.env)
	warnings := slices.Concat(t.model.Warnings, t.setup.pool.Problems(), []string{t.conversation.Damage()})
	for _, warning := range warnings {
		if warning != "" && t.agent.isNews(t.ref.Conversation, warning) {
			t.notice(agentproto.LevelWarning, warning)
		}
	}
	t.fixPrefix()
	t.tell(ctx, message, attachments, req.EditRange, previous)
	stop, err := t.loop(ctx)
	if stop == agentproto.StopEnd && req.Instruction != "" && t.recorder.Used() {
		t.removeInstruction(ctx, req.Instruction)
	}
	return stop, err
}

// isNews reports whether a conversation has yet to show a warning, so that none repeats every turn.
func (a *Agent) isNews(conversationID, warning string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	news := a.warnedIn[warning] != conversationID
	a.warnedIn[warning] = conversationID
	return news
}

func (t *turn) finish(ctx context.Context, stop agentproto.StopReason, err error) (agentproto.ChatResult, error) {
	// What was accepted is kept, though this turn can no longer act on it.
	for t.steer(ctx, true) {
		continue
	}
	done := agentproto.Event{Type: agentproto.EventDone, StopReason: stop}
	switch {
	case err != nil && ctx.Err() != nil:
		done.StopReason, err = agentproto.StopCancelled, context.Canceled
		t.record(history.Record{Untold: "The user stopped your last turn before it ended."})
	case err != nil:
		err = turnError(t.ref.Conversation, err)
		done.StopReason, done.Message = agentproto.StopError, err.Error()
	}
	result := agentproto.ChatResult{ConversationID: t.ref.Conversation, TurnID: t.ref.Turn, Text: t.text.String(), StopReason: stop, Usage: t.usage}
	if t.recorder.Used() {
		result.Changes, _ = t.setup.journal.Changes(t.ref, agentproto.ChangesParams{}, false)
		t.redactChanges(result.Changes)
		if unsaved := t.unsavedOf(result.Changes); unsaved != "" && !t.agent.ws.CanSave() {
			t.notice(agentproto.LevelWarning, agentproto.UnsavedNotice+unsaved)
		}
	}
	if t.unstored != nil {
		t.notice(agentproto.LevelWarning, "This conversation could not be stored, so it will not outlive the editor: "+t.unstored.Error())
	}
	t.show(history.Record{}, done)
	return result, err
}

func turnError(conversationID string, err error) error {
	if failed, ok := errors.AsType[*llm.Error](err); ok {
		return failure(string(failed.Reason), conversationID, "%s", failed.Message)
	}
	return err
}
