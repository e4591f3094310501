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

func (r *runner) redact(texts ...*string) (found bool) {
	for _, s := range texts {
		clean := r.setup.catalog.Redact(*s)
		found, *s = found || clean != *s, clean
	}
	return found
}

// deltas streams events of one type at a time, with no key in them however they are split.
type deltas struct {
	redactor *models.Redactor
	emit     func(agentproto.Event)
	last     agentproto.Event
}

func (r *runner) newDeltas(emit func(agentproto.Event)) *deltas {
	return &deltas{redactor: r.setup.catalog.Redactor(), emit: emit}
}

func (d *deltas) add(delta agentproto.Event) {
	if delta.Type != d.last.Type {
		d.flush()
	}
	d.last = delta
	d.send(d.redactor.Next(delta.Text))
}

func (d *deltas) flush() { d.send(d.redactor.Rest()) }

func (d *deltas) send(text string) {
	if d.last.Text = text; text != "" {
		d.emit(d.last)
	}
}

func (r *runner) redactResult(result *tools.Result) {
	r.redactChanges(result.Changes)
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

// shownArguments is always JSON: what a model wrote that is none becomes a string.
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
