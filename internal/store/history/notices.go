package history

import (
	"bytes"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store"
)

// HasNotice reports whether a turn of the latest branch has shown a notice that matches.
func (c *Conversation) HasNotice(matches func(agentproto.Event) bool) bool {
	for _, t := range c.branch(c.Head) {
		for _, r := range t.records {
			// Decoding every event of a long conversation would delay each turn by tens of milliseconds.
			if !bytes.Contains(r.Event, []byte(`"`+agentproto.EventNotice+`"`)) {
				continue
			}
			var event agentproto.Event
			if store.Decode(r.Event, &event) == nil && event.Type == agentproto.EventNotice && matches(event) {
				return true
			}
		}
	}
	return false
}

// HasUnstored reports whether some of the conversation is only in memory, because writing its file has failed.
func (c *Conversation) HasUnstored() bool { return len(c.unstored) > 0 }
