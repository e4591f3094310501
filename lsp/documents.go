package lsp

import (
	"agent-ls/internal/workspace"
)

type textDocument struct {
	URI     string `json:"uri"`
	Version int32  `json:"version"`
	Text    string `json:"text"`
}

// documentParams is our own, as the library reads a change with a bad range as a whole new text.
type documentParams struct {
	TextDocument   textDocument              `json:"textDocument"`
	ContentChanges []workspace.ContentChange `json:"contentChanges"`
}

func (s *server) didOpen(params documentParams) error {
	doc := params.TextDocument
	if err := required("textDocument.uri", doc.URI); err != nil {
		return err
	}
	s.ws.DidOpen(doc.URI, doc.Version, doc.Text, s.client.endsLinesAtCR(doc.Text))
	if workspace.IsChat(doc.URI) {
		s.chatOpened(doc.URI)
	}
	s.publishDiagnostics()
	s.undo.looked.Do(func() { s.spawn(s.refreshUndo) })
	return nil
}

func (s *server) didChange(params documentParams) error {
	doc := params.TextDocument
	if err := s.ws.DidChange(doc.URI, doc.Version, params.ContentChanges); err != nil {
		return err
	}
	// Where an answer streams, its writer tells the user's changes from its own.
	if s.chats.state(doc.URI).writer == nil && looksTyped(params.ContentChanges) {
		s.typing.note(doc.URI)
	}
	if workspace.IsChat(doc.URI) {
		s.chatChanged(doc.URI)
		s.publishDiagnostics()
	}
	return nil
}

func (s *server) didSave(params documentParams) error {
	s.ws.DidSave(params.TextDocument.URI)
	return nil
}

func (s *server) didClose(params documentParams) error {
	s.ws.DidClose(params.TextDocument.URI)
	s.chatClosed(params.TextDocument.URI)
	s.publishDiagnostics()
	return nil
}
