package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/models"
	"agent-ls/internal/prompt/slash"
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
	// The new turn follows the conversation's latest turn, unless it is to replace a turn or to follow an earlier one.
	ReplaceTurnID, AfterTurnID string
	Model                      string
	Mode                       agentproto.Mode
	Attachments                []Attachment
	// Resume goes on with the latest turn, with no Message. ReuseContext sends the attachments of ReplaceTurnID again.
	Resume, ReuseContext bool
	// Effort is a reasoning effort in place of the settings'.
	Effort string
	// EditRange makes the turn an inline edit: the text in this range may be changed without a question.
	EditRange *workspace.Selection
	// Instruction is an ai: comment within EditRange. It is removed once the turn has carried it out.
	Instruction string
	// Unattended says that nobody will answer a question in the model's reply. NoCommands refuses every command.
	Unattended, NoCommands bool
	// Typed says that a person typed Message, so that its commands may loosen the mode or change the model.
	Typed bool
	// Commands is set by a front end that has read the commands of Message itself, as a chat file does.
	Commands *slash.Message

	// Emit gets the events, one call at a time.
	Emit func(agentproto.Event)
	Ask  Asker
}

func (r Request) check() error {
	if err := checkMode(r.Mode); err != nil && r.Mode != "" {
		return err
	}
	needsNoWords := r.Message == "" && (len(r.Attachments) > 0 || r.Resume || r.ReuseContext)
	if err := checkMessage(r.Message); err != nil && !needsNoWords {
		return err
	}
	return cmp.Or(r.checkTakingUp(), checkAttachments(r.Attachments))
}

// Chat runs one turn. It fails with ctx's error or an *Error, after which the conversation can go on.
func (a *Agent) Chat(ctx context.Context, req Request) (agentproto.ChatResult, error) {
	if err := req.check(); err != nil {
		return agentproto.ChatResult{}, err
	}
	a.awaitEnding(ctx, req.ConversationID)
	defer a.turnsRunning.Add(-1)
	if a.turnsRunning.Add(1) > maxTurnsAtOnce {
		return agentproto.ChatResult{}, failure(reasonBusy, req.ConversationID,
			"The limit of %d turns is already running. Stop one, or wait for one to end.", maxTurnsAtOnce)
	}
	current, release := a.hold()
	defer release()
	conversation, o, model, err := openConversation(ctx, current, req)
	if err != nil {
		return agentproto.ChatResult{}, err
	}
	ref := journal.Ref{Turn: store.NewID(), Conversation: conversation.ID}
	ctx, live, unregister := a.register(ctx, ref, o.Mode)
	defer unregister()
	defer conversation.Release()

	if err := current.checkPrice(model, req.ConversationID); err != nil {
		return agentproto.ChatResult{}, err
	}
	t := newTurn(a.newRunner(current, ref, req.Ask, req.Emit), conversation, o.parent, model)
	defer t.close()
	t.live, t.recordedMode, t.noCommands = live, o.Mode, req.NoCommands
	// A command that cannot be used fails before the turn starts, so that the client gives the user the message back.
	e, err := t.expand(ctx, o.said.Text)
	if err != nil {
		return agentproto.ChatResult{}, err
	}
	stop, err := t.run(ctx, o, e)
	return t.finish(ctx, stop, err)
}

// openConversation takes the request's conversation or starts a new one, and finds the turn's mode and model.
func openConversation(ctx context.Context, current *setup, req Request) (*history.Conversation, order, *models.Model, error) {
	if req.ConversationID == "" {
		o := current.orderFor(req, "", history.Held{})
		// The model comes first. Finding it runs api_key_command, and only then can that key be taken out of the title.
		model, err := current.resolveModel(ctx, o.Model, "")
		if err == nil {
			_, err = parentOf(&history.Conversation{}, req)
		}
		if err != nil {
			return nil, o, nil, err
		}
		return current.conversations.Create(ctx, current.catalog.Redact(o.said.Text)), o, model, nil
	}
	conversation, err := current.conversations.Take(req.ConversationID)
	if err != nil {
		return nil, order{}, nil, conversationError(req.ConversationID, err)
	}
	req, errEarlier := takingUp(conversation, req)
	parent, errParent := parentOf(conversation, req)
	previous, _ := conversation.Start(parent)
	o := current.orderFor(req, parent, previous.Held)
	model, err := current.resolveModel(ctx, o.Model, req.ConversationID)
	if err := cmp.Or(err, errParent, errEarlier); err != nil {
		conversation.Release()
		return nil, o, nil, err
	}
	return conversation, o, model, nil
}

// resolveModel returns the model with this id, or the default for "". conversationID is only for the error.
func (s *setup) resolveModel(ctx context.Context, id, conversationID string) (*models.Model, error) {
	if s.settings.Broken != "" {
		return nil, failure(string(llm.ReasonNoModel), conversationID, "%s", s.settings.Broken)
	}
	model, err := s.catalog.Resolve(ctx, id)
	if err != nil && id == "" {
		id, _ = s.catalog.DefaultID(ctx)
	}
	return model, modelError(conversationID, id, err)
}

// parentOf returns the id of the turn that the new one follows, or "" where it is the first.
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

// newTurn makes a turn whose model knows the conversation up to and including the turn parent.
func newTurn(r *runner, conversation *history.Conversation, parent string, model *models.Model) *turn {
	t := &turn{runner: r, conversation: conversation, known: conversation.Context(parent), model: model, window: model.ContextWindow}
	t.env.Seen, t.wasUnstored = t.known.Seen, conversation.HasUnstored()
	t.env.Model = &model.Traits
	t.allowOutside(t.known.Attached)
	return t
}

// run announces the turn, gives the model the user's message, and runs the loop.
func (t *turn) run(ctx context.Context, o order, e expansion) (agentproto.StopReason, error) {
	isLocal := e.answer != nil || o.said.Text == "" && o.Message != ""
	var attachments []Attachment
	if !isLocal {
		attachments = t.attachmentsOf(ctx, e, o.Attachments)
	}
	if o.Effort != "" && slices.Contains(t.setup.catalog.Efforts(t.model.ID), o.Effort) {
		t.effort = o.Effort
	}
	if o.EditRange != nil {
		ctx = workspace.WithUndoGroup(ctx, t.ref.Turn)
	}
	start := history.Start{Parent: o.parent, At: time.Now().UTC(), Model: t.model.ID, Mode: t.recordedMode, Held: o.held, Local: isLocal}
	if isLocal {
		t.agent.refuseSteering(t.live)
	}
	t.recordAndEmit(history.Record{Start: &start}, agentproto.Event{
		Type: agentproto.EventStart, ConversationID: t.ref.Conversation, TurnID: t.ref.Turn,
		Model: t.model.ID, Mode: t.recordedMode, Message: o.Message, Attachments: t.labelsOf(attachments), Local: isLocal,
		Resumed: o.Resume, Effort: t.effort,
	})
	t.warnOfIgnored(o.ignored)
	t.pointToNamesake(o.Message)
	if isLocal {
		return agentproto.StopEnd, t.answerLocally(ctx, o, e)
	}
	t.offerTools(t.setup.mcp.Tools(ctx))
	t.warnOfProblems()
	if t.effort != o.Effort {
		t.warn(agentproto.NoticeEffort, fmt.Sprintf("%s is not known to take the reasoning effort %.40q, so it runs with its own.", t.model.ID, o.Effort))
	}
	t.ensureSystemPrompt()
	t.warnOfOverhead()
	if o.said.Compact {
		if err := t.compact(ctx); err != nil && !errors.Is(err, errNothingToCompact) {
			return "", err
		}
	}
	t.isReview = e.isReview
	t.addUserMessage(ctx, e, attachments, o.Request, t.conversation.LastAsked(o.parent))
	stop, err := t.loop(ctx)
	if stop == agentproto.StopEnd && o.Instruction != "" && t.recorder.Used() {
		t.removeInstruction(ctx, o.Instruction)
	}
	if stop == agentproto.StopEnd && e.isReview {
		t.readFindings()
	}
	return stop, t.explainOverflow(err)
}

// warnOfProblems shows what is wrong with the model, the MCP servers, the rules or the stored conversation.
func (t *turn) warnOfProblems() {
	for _, problem := range t.model.Warnings {
		t.warn(agentproto.NoticeModel, problem)
	}
	for _, problem := range t.setup.mcp.Problems() {
		t.warn(agentproto.NoticeMCP, problem)
	}
	for _, problem := range t.setup.idleDenyRules(t.registry) {
		t.warn(agentproto.NoticeRule, problem)
	}
	if damage := t.conversation.Damage(); damage != "" {
		t.warn(agentproto.NoticeDamaged, damage)
	}
}
