package agent

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/store/history"
)

// partSeparator lies between the notes, the attachments and the words of a user message.
const partSeparator = "\n\n"

func asNotes(notes []string) string { return "<notes>\n" + strings.Join(notes, "\n") + "\n</notes>" }

// compose builds a user message: notes, then attachments, then the user's own words.
func (t *turn) compose(ctx context.Context, notes []string, attachments []Attachment, said string) history.Record {
	b := bundle{room: t.stepRoom(), seen: map[string]history.Seen{}}
	var content strings.Builder
	// write adds parts to the message, and returns the range of bytes that they take.
	write := func(parts ...string) [2]int {
		joined := t.setup.catalog.Redact(strings.Join(parts, partSeparator))
		if joined != "" && content.Len() > 0 {
			content.WriteString(partSeparator)
		}
		content.WriteString(joined)
		return [2]int{content.Len() - len(joined), content.Len()}
	}
	if len(notes) > 0 {
		write(asNotes(notes))
	}
	record := history.Record{Said: said}
	for i, attachment := range attachments {
		before := b
		before.seen = maps.Clone(b.seen)
		sent := history.Sent{Label: t.setup.catalog.Redact(attachment.label(t.agent.ws)), Derived: attachment.isDerived}
		if err := t.attach(ctx, &b, attachment, max(b.room/(len(attachments)-i), minResultRoom)); err != nil {
			sent.Problem = t.setup.catalog.Redact(fmt.Sprintf("%s was not attached: %v", sent.Label, err))
			b.parts = append(b.parts, "["+sent.Problem+"]")
		}
		if sent.Problem != "" && ctx.Err() == nil {
			t.warn(agentproto.NoticeNotAttached, sent.Problem)
		}
		sent.Text, sent.Images = write(b.parts[len(before.parts):]...), [2]int{len(before.images), len(b.images)}
		sent.Outside, sent.Seen = slices.Clone(b.outside[len(before.outside):]), maps.Clone(b.seen)
		maps.DeleteFunc(sent.Seen, func(path string, seen history.Seen) bool { return before.seen[path] == seen })
		record.Sent = append(record.Sent, sent)
	}
	write(said)
	record.Message = &llm.Message{Role: llm.RoleUser, Text: content.String(), Images: b.images}
	record.Seen, record.Attached = b.seen, b.outside
	return record
}
