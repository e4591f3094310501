package history

import (
	"slices"

	"github.com/sourcegraph/conc/iter"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/store"
)

// Events returns the events of the latest branch. For a turn that was interrupted or damaged, it makes up the missing
// start, results and end. If running is set, the last turn is left unfinished.
func (c *Conversation) Events(running bool) []agentproto.Event {
	events := slices.Concat(iter.Map(c.branch(c.Head), func(t **turn) []agentproto.Event {
		return (*t).events(c.ID, running && (*t).id == c.Head)
	})...)
	if damage := c.Damage(); damage != "" {
		events = append(events, agentproto.Event{
			Type: agentproto.EventNotice, Level: agentproto.LevelWarning, Code: agentproto.NoticeDamaged, Message: damage,
		})
	}
	return events
}

func (t *turn) events(conversationID string, running bool) []agentproto.Event {
	events := make([]agentproto.Event, 0, len(t.records)+1)
	if t.records[0].Start == nil {
		events = append(events, agentproto.Event{Type: agentproto.EventStart, ConversationID: conversationID, TurnID: t.id, Message: t.said()})
	}
	for _, r := range t.records {
		events = r.appendEvents(events)
	}
	end := slices.IndexFunc(events, func(e agentproto.Event) bool { return e.Type == agentproto.EventDone })
	if end < 0 && running {
		return events
	} else if end < 0 {
		end = len(events)
		events = append(events, agentproto.Event{Type: agentproto.EventDone, StopReason: agentproto.StopCancelled, Interrupted: true, CanResume: true})
	}
	return slices.Insert(events, end, missingResults(events)...)
}

// said returns the user's message in a turn whose start record was lost.
func (t *turn) said() string {
	if i := slices.IndexFunc(t.records, func(r *Record) bool { return r.Said != "" }); i >= 0 {
		return t.records[i].Said
	}
	return ""
}

func missingResults(events []agentproto.Event) (results []agentproto.Event) {
	var open []string
	for i := range events {
		switch id := events[i].CallID; events[i].Type {
		case agentproto.EventToolCall:
			open = append(open, id)
		case agentproto.EventToolResult:
			open = slices.DeleteFunc(open, func(other string) bool { return other == id })
		}
	}
	for _, id := range open {
		result := &agentproto.ToolResult{Code: agentproto.CodeFailed, Message: interrupted, Summary: "Interrupted, so it may or may not have run"}
		results = append(results, agentproto.Event{Type: agentproto.EventToolResult, CallID: id, Result: result})
	}
	return results
}

func (r *Record) appendEvents(events []agentproto.Event) []agentproto.Event {
	if m := r.Message; m != nil && m.Role == llm.RoleAssistant {
		if m.Reasoning != "" {
			events = append(events, agentproto.Event{Type: agentproto.EventReasoning, Text: m.Reasoning})
		}
		if m.Text != "" {
			events = append(events, agentproto.Event{Type: agentproto.EventText, Text: m.Text})
		}
	}
	if len(r.Event) == 0 {
		return events
	}
	events = append(events, agentproto.Event{})
	event := &events[len(events)-1]
	if store.Decode(r.Event, event) != nil {
		return events[:len(events)-1]
	}
	if r.SameContent && r.Result != nil && event.Result != nil {
		event.Result.Content = r.Result.Text
	}
	return events
}
