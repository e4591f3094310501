package session

import (
	"cmp"

	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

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
