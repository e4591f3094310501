package agent

import (
	"context"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/prompt/slash"
	"agent-ls/internal/store/history"
)

// steering is a message that waits for a running turn's next step.
type steering struct {
	message     string
	attachments []Attachment
	typed       bool
	// said and ignored are as in order.
	said    slash.Message
	ignored []string
}

// Steer adds a message to a conversation's running turn, and reports whether it was accepted. It returns false with
// no error where no turn runs, the turn is about to end, or the message is a command that needs a turn of its own.
// A command that sets the mode does so at once, unless it would loosen it.
func (a *Agent) Steer(conversationID, message string) (bool, error) {
	return a.SteerWith(Request{ConversationID: conversationID, Message: message})
}

// SteerWith is Steer for a request's Message, Attachments and Typed. A typed message may loosen the mode.
func (a *Agent) SteerWith(req Request) (bool, error) {
	if err := req.check(); err != nil {
		return false, err
	}
	conversationID, typed := req.ConversationID, req.Typed
	s := steering{message: req.Message, attachments: req.Attachments, typed: typed, said: slash.Read(req.Message)}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, r := range a.running {
		if !r.belongsTo(conversationID) || r.isEnding() || r.refusesSteering {
			continue
		}
		if len(r.steering) == maxSteering {
			return false, failure(reasonBusy, conversationID,
				"The limit of %d messages already waits for this turn. Wait for its next step, or stop it.", maxSteering)
		}
		if !typed {
			s.ignored = s.said.Grants(r.mode, "")
			s.said = s.said.Without(s.ignored...)
		}
		if needsOwnTurn(s.said) {
			return false, nil
		}
		if s.said.Mode != "" {
			r.setMode(s.said.Mode)
		}
		r.steering = append(r.steering, s)
		return true, nil
	}
	return false, nil
}

// refuseSteering is for a turn that will not ask the model. A client then sends its message as the next turn.
func (a *Agent) refuseSteering(r *runningTurn) {
	a.mu.Lock()
	defer a.mu.Unlock()
	r.refusesSteering = true
}

func needsOwnTurn(said slash.Message) bool {
	name, _ := slash.Invocation(said.Text)
	return said.Model != "" || said.AsksForModel || said.Compact || slices.Contains([]string{slash.Context, slash.Review}, strings.ToLower(name))
}

// addSteering gives the model the messages that the user has sent since the last step. It returns false where there
// was nothing in them for the model.
func (t *turn) addSteering(ctx context.Context, messages []steering) (added bool) {
	for _, s := range messages {
		var record history.Record
		var attachments []Attachment
		e, err := t.expand(ctx, s.said.Text)
		if err != nil && ctx.Err() == nil {
			t.warn(agentproto.NoticeCommand, err.Error())
		} else if s.said.Text != "" || len(s.attachments) > 0 {
			attachments = t.attachmentsOf(ctx, e, s.attachments)
			record, added = t.composeExpanded(ctx, t.known.Untold, attachments, e), true
		}
		if s.said.Mode != "" {
			start, _ := t.conversation.Start(t.ref.Turn)
			record.Held = new(holdAfter(start.Held, s.said, s.typed))
		}
		t.recordAndEmit(record, agentproto.Event{Type: agentproto.EventSteered, Message: s.message, Attachments: t.labelsOf(attachments)})
		t.warnOfIgnored(s.ignored)
		for _, line := range describeChoices(s.said, t.model.ID) {
			t.show(info(agentproto.NoticeCommand, line))
		}
	}
	return added
}

// addSteeringOrClose is for a turn that would end now. It adds any waiting messages and returns true,
// so that the turn goes on. With none waiting for the model, the turn stops accepting them.
func (t *turn) addSteeringOrClose(ctx context.Context) bool {
	for {
		messages := t.agent.takeSteering(t.live, true)
		if len(messages) == 0 {
			return false
		}
		if t.addSteering(ctx, messages) {
			return true
		}
	}
}
