package lsp

import (
	"fmt"

	"go.lsp.dev/protocol"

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
	if s.ws.Latest(doc.URI) == nil {
		s.outgrown(doc.URI)
		return nil
	}
	if workspace.IsChat(doc.URI) {
		s.chatOpened(doc.URI)
	}
	s.publishDiagnostics()
	s.undo.looked.Do(func() { s.spawn(s.refreshUndo) })
	return nil
}

func (s *server) didChange(params documentParams) error {
	doc := params.TextDocument
	wasMirrored := s.ws.Latest(doc.URI) != nil
	if err := s.ws.DidChange(doc.URI, doc.Version, params.ContentChanges); err != nil || !wasMirrored {
		return err
	}
	if s.ws.Latest(doc.URI) == nil {
		s.outgrown(doc.URI)
		return nil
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

func (s *server) outgrown(docURI string) {
	s.chatClosed(docURI)
	s.publishDiagnostics()
	s.client.tell(protocol.MessageTypeWarning, fmt.Sprintf(
		"%s is over the limit of %d MiB for an open document. Until you close it, the agent sees only what is saved, and cannot change it.",
		baseNames([]string{docURI}), workspace.MaxDocumentBytes>>20))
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
