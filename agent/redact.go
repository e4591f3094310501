package agent

import (
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/models"
	"agent-ls/tools"
)

// A provider's key can turn up in a file, a command's output or a pasted message.
// It is taken out before anything is shown, stored or sent on.

// redact replaces the keys in texts, and reports whether there were any.
func (r *runner) redact(texts ...*string) (found bool) {
	for _, s := range texts {
		clean := r.setup.catalog.Redact(*s)
		found, *s = found || clean != *s, clean
	}
	return found
}

// deltaStream emits text that arrives in pieces. It holds back what could be the start of
// a key, so that a key is taken out even when it is split between pieces.
type deltaStream struct {
	redactor *models.Redactor
	emit     func(agentproto.Event)
	last     agentproto.Event
}

func (r *runner) newDeltaStream(emit func(agentproto.Event)) *deltaStream {
	return &deltaStream{redactor: r.setup.catalog.Redactor(), emit: emit}
}

func (d *deltaStream) add(delta agentproto.Event) {
	if delta.Type != d.last.Type {
		d.flush()
	}
	d.last = delta
	d.send(d.redactor.Next(delta.Text))
}

func (d *deltaStream) flush() { d.send(d.redactor.Rest()) }

func (d *deltaStream) send(text string) {
	d.last.Text = text
	if text != "" {
		d.emit(d.last)
	}
}

func (r *runner) redactResult(result *tools.Result) {
	r.redactChanges(result.Changes)
	r.redact(&result.Summary)
	if !r.redact(&result.Content, &result.Message) {
		return
	}
	// Writing the file back from what the model saw would destroy the key.
	result.Incomplete = true
	for i := range result.Errors {
		r.redact(&result.Errors[i].Message)
	}
	data, _ := json.Marshal(result.Data)
	result.Data = nil
	_ = json.Unmarshal([]byte(r.setup.catalog.Redact(string(data))), &result.Data)
}

func (r *runner) redactChanges(changes []agentproto.Change) {
	for i := range changes {
		r.redact(&changes[i].Diff)
	}
}

func (r *runner) redactMessage(message *llm.Message) (found bool) {
	found = r.redact(&message.Text, &message.Reasoning)
	message.Calls = slices.Clone(message.Calls)
	for i := range message.Calls {
		found = r.redact(&message.Calls[i].Arguments) || found
	}
	return found
}

// shownArguments returns a call's arguments for an event or a question. If the model's text is not JSON, it becomes a JSON string.
func (r *runner) shownArguments(c *call) json.RawMessage {
	arguments := r.setup.catalog.Redact(c.Arguments)
	if strings.TrimSpace(arguments) == "" {
		return json.RawMessage("{}")
	}
	if llm.IsEmbeddable(arguments) {
		return json.RawMessage(arguments)
	}
	quoted, _ := json.Marshal(arguments)
	return quoted
}

func (r *runner) shownLocations(c *call) []agentproto.CallLocation {
	locations := c.plan.Locations(r.agent.ws)
	for i := range locations {
		r.redact(&locations[i].URI)
	}
	return locations
}
