package session

import (
	"cmp"
	"fmt"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
)

var severityNames = map[int]string{2: "warning", 3: "info", 4: "hint"}

// AttachmentsIn turns what a client sent as context into attachments.
func (s *Session) AttachmentsIn(items []agentproto.ContextItem) (attachments []Attachment) {
	for _, item := range items {
		attachment := s.attachmentOf(item)
		attachment.Implicit = item.Implicit
		attachments = append(attachments, attachment)
	}
	return attachments
}

func (s *Session) attachmentOf(item agentproto.ContextItem) Attachment {
	switch {
	case item.Cursor != nil:
		place := fmt.Sprintf("%s:%d", s.labelOf(item.URI), item.Cursor.Line+1)
		return Attachment{Label: "cursor at " + place, Text: "The user's cursor is at " + place}
	case len(item.Diagnostics) > 0:
		return diagnosticsAttachment(s.labelOf(item.URI), item.Diagnostics)
	}
	return Attachment{
		Document: s.ws.Select(item.URI, item.Range), Text: item.Text, Label: item.Label,
		Image: llm.Image{MediaType: item.MediaType, Data: item.Image}, Server: item.Server,
	}
}

func diagnosticsAttachment(name string, diagnostics []agentproto.Diagnostic) Attachment {
	var lines []string
	for _, d := range diagnostics {
		lines = append(lines, fmt.Sprintf("%s:%d: %s: %s", name, d.Range.Start.Line+1, cmp.Or(severityNames[d.Severity], "error"), d.Message))
	}
	label := fmt.Sprintf("%d diagnostics in %s", len(lines), name)
	if len(lines) == 1 {
		label = "1 diagnostic in " + name
	}
	return Attachment{Label: label, Text: strings.Join(lines, "\n")}
}

// labelOf names a document for the user. One that is neither open nor in the workspace goes by its URI.
func (s *Session) labelOf(uri string) string {
	p, err := s.ws.ResolveDocument(uri)
	if err != nil {
		return uri
	}
	return s.ws.LabelOf(p)
}
