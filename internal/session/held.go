package session

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store/history"
)

// HeldConversation is a conversation whose client sends only messages. It holds what our plugins keep for themselves:
// the choices for the next turn, and the commands that stand in for buttons (heldcommands.go).
type HeldConversation struct {
	ID string
	// OnChoice is told of each change of the choices. Set it before any other use.
	OnChoice func(before, after Choices)

	session *Session

	mu sync.Mutex
	// isStored is false until the first turn has begun.
	isStored bool
	chosen   Choices
	// conflicted holds, for "undo" or "redo", the turn in which the last message left a conflict that can be forced.
	conflicted map[string]string
}

// Choices are what the next turn asks for. Model is "" while none is set up, and Effort where it is left to the settings.
type Choices struct {
	Mode          agentproto.Mode
	Model, Effort string
}

// HoldNew returns a conversation that will be stored under an id from store.NewID, once it has a message.
func (s *Session) HoldNew(ctx context.Context, id string) *HeldConversation {
	status := s.Status(ctx, false)
	return &HeldConversation{ID: id, session: s, chosen: Choices{Mode: status.Mode, Model: status.Model}}
}

// HoldStored returns a stored conversation and its events. A looser mode comes back only if it was typed.
func (s *Session) HoldStored(ctx context.Context, id string) (*HeldConversation, []agentproto.Event, error) {
	events, err := s.Replay(id)
	if err != nil {
		return nil, nil, err
	}
	c := s.HoldNew(ctx, id)
	c.isStored = true
	for _, event := range slices.Backward(events) {
		if event.Type != agentproto.EventStart {
			continue
		}
		start, _ := s.TurnStart(id, event.TurnID)
		if start.Mode == agentproto.ModePlan {
			start.Held.Mode = start.Mode
		}
		c.chosen = Choices{Mode: cmp.Or(start.Held.Mode, c.chosen.Mode), Model: event.Model, Effort: event.Effort}
		break
	}
	return c, events, nil
}

// IsStored reports whether the conversation has had a turn.
func (c *HeldConversation) IsStored() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.isStored
}

// Title is "" until the conversation is stored.
func (c *HeldConversation) Title() string {
	for _, stored := range c.session.Conversations() {
		if stored.ConversationID == c.ID {
			return stored.Title
		}
	}
	return ""
}

// Choices returns the present ones.
func (c *HeldConversation) Choices() Choices {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.chosen
}

// Offered lists the models to choose from, and the efforts of the chosen one, as far as Session.Models has found them.
func (c *HeldConversation) Offered() (models, efforts []string) {
	chosen := c.Choices().Model
	for _, model := range c.session.knownModels() {
		models = append(models, model.ID)
	}
	if chosen != "" && !slices.Contains(models, chosen) {
		models = slices.Insert(models, 0, chosen)
	}
	return models, c.session.effortsOf(chosen)
}

// SetMode also applies to the running turn. It fails for an unknown mode.
func (c *HeldConversation) SetMode(mode agentproto.Mode) error {
	if slices.Contains(agentproto.Modes(), mode) {
		c.choose(func(chosen *Choices) { chosen.Mode = mode })
	}
	_, err := c.session.SetMode(c.ID, mode)
	return err
}

// SetModel takes any model, as a provider may serve more than it lists. The next turn reports a wrong one.
func (c *HeldConversation) SetModel(model string) {
	c.choose(func(chosen *Choices) { chosen.Model = model })
}

// SetEffort takes any effort. The next turn warns of one that its model does not have.
func (c *HeldConversation) SetEffort(effort string) {
	c.choose(func(chosen *Choices) { chosen.Effort = effort })
}

func (c *HeldConversation) choose(change func(*Choices)) Choices {
	c.mu.Lock()
	before := c.chosen
	change(&c.chosen)
	if c.chosen.Model != before.Model && !slices.Contains(c.session.effortsOf(c.chosen.Model), c.chosen.Effort) {
		c.chosen.Effort = ""
	}
	after := c.chosen
	c.mu.Unlock()
	if after != before {
		c.OnChoice(before, after)
	}
	return after
}

// Send answers a message that the user typed, one at a time. req needs only Message, Attachments, Emit and Ask.
// A command such as /undo has no events, and returns a remark for the user.
func (c *HeldConversation) Send(ctx context.Context, req Request) (stop agentproto.StopReason, remark string, err error) {
	if command, words, found := findHeldCommand(req.Message); found {
		remark, err = command.run(c, ctx, words, req.Ask)
		return agentproto.StopEnd, remark, err
	}
	asked, emit := c.Choices(), req.Emit
	req.Mode, req.Model, req.Effort, req.Typed = asked.Mode, asked.Model, asked.Effort, true
	if c.IsStored() {
		req.ConversationID = c.ID
	} else {
		ctx = history.WithNewID(ctx, c.ID)
	}
	req.Emit = func(event agentproto.Event) {
		if event.Type == agentproto.EventStart {
			c.noteStart(asked, event)
		}
		emit(event)
	}
	job := c.session.StartJob(ctx, nil)
	defer job.End()
	result, err := job.Chat(req)
	return result.StopReason, "", err
}

// noteStart takes up what a command such as /plan chose. A choice that the user made in a menu since they sent the message wins.
func (c *HeldConversation) noteStart(asked Choices, start agentproto.Event) {
	chosen := c.choose(func(chosen *Choices) {
		c.isStored, c.conflicted = true, nil
		if chosen.Mode == asked.Mode {
			chosen.Mode = start.Mode
		}
		if chosen.Model == asked.Model {
			chosen.Model = start.Model
		}
	})
	if chosen.Mode != start.Mode {
		_, _ = c.session.SetMode(c.ID, chosen.Mode) // It fails only for a mode that SetMode has refused.
	}
}
