package agent

import (
	"agent-ls/internal/agentproto"
	"agent-ls/internal/store/history"
)

// record adds to what the model knows, and stores it. A failure to store does not stop the turn; finish reports it.
func (t *turn) record(record history.Record) {
	record.Turn = t.ref.Turn
	t.known.Add(record)
	if err := t.conversation.Append(record); err != nil {
		t.storeErr = err
	}
}

// recordAndEmit stores an event together with what it means to the model, and then sends it to the user.
func (t *turn) recordAndEmit(record history.Record, event agentproto.Event) {
	t.redact(&event.Message, &event.Tool)
	t.record(record.WithEvent(event))
	t.emit(event)
}

// show stores and sends an event that the model is not told of.
func (t *turn) show(event agentproto.Event) { t.recordAndEmit(history.Record{}, event) }

// warn shows a warning. One about a lasting condition is shown only once in a conversation.
func (t *turn) warn(code, message string) {
	t.redact(&message)
	isSame := func(earlier agentproto.Event) bool { return earlier.Message == message }
	if !agentproto.IsLastingNotice(code) || !t.conversation.HasNotice(isSame) {
		t.show(warning(code, message))
	}
}

func warning(code, message string) agentproto.Event {
	return agentproto.Event{Type: agentproto.EventNotice, Level: agentproto.LevelWarning, Code: code, Message: message}
}
