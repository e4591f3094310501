package lsp

import (
	"unicode/utf8"

	"agent-ls/internal/text"
	"agent-ls/internal/text/source"
)

// isCursor reports whether a range selects nothing.
func (s *server) isCursor(content text.Rope, r text.Range) bool {
	start, end := content.Offset(r.Start, s.client.unit), content.Offset(r.End, s.client.unit)
	if end-start > utf8.UTFMax {
		return false
	}
	selected := content.Slice(start, max(start, end))
	isOneCharacter := utf8.RuneCountInString(selected) == 1 || selected == "\r\n"
	return selected == "" || isOneCharacter && s.client.has(cursorSelectsCharacter)
}

// searchTerm is a selection within one line, or the name at the cursor.
func (s *server) searchTerm(content text.Rope, r text.Range) string {
	start, end := content.Offset(r.Start, s.client.unit), content.Offset(r.End, s.client.unit)
	if s.isCursor(content, r) {
		return source.TermAt(content, start)
	}
	return source.TermIn(content, start, end)
}
