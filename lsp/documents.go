package lsp

import (
	"fmt"

	"agent-ls/internal/session"
	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/mirror"
)

type textDocument struct {
	URI     string `json:"uri"`
	Version int32  `json:"version"`
	Text    string `json:"text"`
}

// documentParams replaces the library's types, which take a change with a malformed range for a whole new text.
type documentParams struct {
	TextDocument   textDocument           `json:"textDocument"`
	ContentChanges []mirror.ContentChange `json:"contentChanges"`
}

func (s *server) didOpen(params documentParams) error {
	doc := params.TextDocument
	if err := required("textDocument.uri", doc.URI); err != nil {
		return err
	}
	s.docs.DidOpen(doc.URI, doc.Version, doc.Text, s.client.endsLinesAtCR(doc.Text))
	if s.docs.Latest(doc.URI) == nil {
		s.warnTooLarge(doc.URI)
		return nil
	}
	if workspace.IsChat(doc.URI) {
		s.chats.DidOpen(doc.URI)
	}
	s.publishDiagnostics()
	s.session.LoadUndoState()
	s.session.DocumentsChanged()
	return nil
}

func (s *server) didChange(params documentParams) error {
	doc := params.TextDocument
	s.session.CancelSuggestion(doc.URI)
	wasMirrored := s.docs.Latest(doc.URI) != nil
	if err := s.docs.DidChange(doc.URI, doc.Version, params.ContentChanges); err != nil || !wasMirrored {
		return err
	}
	if s.docs.Latest(doc.URI) == nil {
		s.warnTooLarge(doc.URI)
		return nil
	}
	s.session.DocumentChanged(doc.URI)
	// While an answer streams into the document, only its writer can tell the user's changes from its own.
	if s.chats.Get(doc.URI).Job() == nil && mirror.LooksTyped(params.ContentChanges) {
		s.NoteTyping(doc.URI)
	}
	if workspace.IsChat(doc.URI) {
		s.chats.DidChange(doc.URI)
		s.publishDiagnostics()
	}
	s.moveFindingsSoon()
	return nil
}

func (s *server) warnTooLarge(docURI string) {
	s.chats.DidClose(docURI)
	s.publishDiagnostics()
	s.Tell(session.LevelWarning, fmt.Sprintf(
		"%s is over the limit of %d MiB for an open document. Until you close it, the agent sees only what is saved, and cannot change it.",
		workspace.BaseName(docURI), workspace.MaxDocumentBytes>>20))
}

func (s *server) didSave(params documentParams) error {
	s.docs.DidSave(params.TextDocument.URI)
	s.session.DocumentsChanged()
	return nil
}

func (s *server) didClose(params documentParams) error {
	s.session.CancelSuggestion(params.TextDocument.URI)
	s.docs.DidClose(params.TextDocument.URI)
	s.session.DocumentsChanged()
	s.chats.DidClose(params.TextDocument.URI)
	s.publishDiagnostics()
	return nil
}

// NoteTyping records a keystroke of the user's.
func (s *server) NoteTyping(docURI string) { s.typing.Note(docURI) }
