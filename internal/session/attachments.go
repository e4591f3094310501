package session

import (
	"cmp"
	"fmt"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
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

// AttachText attaches a text that the client took from a document. A whole file is attached as that file, so that the model
// may edit it without reading it again. So is a secret or a denied file, for the rules to decide about.
func (s *Session) AttachText(uri, label, sent string) Attachment {
	name, isFile := workspace.FilePath(uri)
	if p, err := s.ws.Resolve(name); isFile && err == nil && (!s.MayQuote(p) || s.holds(p, sent)) {
		return Attachment{Document: workspace.Selection{URI: uri}}
	}
	return Attachment{Label: label, Text: sent}
}

func (s *Session) holds(p workspace.Path, want string) bool {
	node, errLoad := s.ws.Load(p)
	content, _, errText := node.Text()
	return cmp.Or(errLoad, errText) == nil && node.Kind == workspace.File && text.Fingerprint(content) == text.Fingerprint(want)
}
