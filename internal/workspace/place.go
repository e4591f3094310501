package workspace

import "agent-ls/internal/text"

// Place is a byte offset in an open document, with the text that the document had at that moment.
type Place struct {
	// Real is what the URI led to when the document was opened.
	URI, Real string
	Text      text.Rope
	Offset    int
}
