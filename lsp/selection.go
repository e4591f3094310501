package lsp

import (
	"slices"
	"strings"
	"unicode/utf8"

	"agent-ls/internal/text"
	"agent-ls/internal/text/source"
)

// These limits keep the menu quick in a huge file.
const (
	nearbyLines     = 400 // how far from the cursor a block or a comment is looked for
	maxLineBytes    = 4000
	maxScannedBytes = 64 << 10
	maxTermBytes    = 200
	maxCommentLines = 20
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

func linesOf(content text.Rope, first, end int) []string {
	lines := slices.Collect(strings.Lines(content.Slice(content.LineStart(first), content.LineStart(end))))
	if len(lines) == 0 {
		return []string{""}
	}
	return lines
}

// blockAt is the whole lines of the block around a line.
func blockAt(content text.Rope, line int) text.Range {
	top := max(0, min(line, content.LineCount()-1)-nearbyLines)
	lines := linesOf(content, top, line+nearbyLines)
	first, last := source.Block(lines, max(0, min(line-top, len(lines)-1)))
	return text.Range{Start: text.Position{Line: top + first}, End: text.Position{Line: top + last + 1}}
}

// instructionIn finds the first instruction comment on the lines of a range.
func instructionIn(content text.Rope, r text.Range) (source.Instruction, int, bool) {
	first := max(r.Start.Line, 0)
	last := r.End.Line
	if r.End.Character == 0 {
		last-- // A selection of whole lines ends at the start of the next.
	}
	last = min(max(first, last), first+nearbyLines)
	start := content.LineStart(first)
	lines := slices.Collect(strings.Lines(content.Slice(start, min(content.LineStart(last+maxCommentLines), start+maxScannedBytes))))
	for i := range min(last-first+1, len(lines)) {
		isMinified := len(lines[i]) > maxLineBytes
		isCutShort := content.LineStart(first+i+1) > start+maxScannedBytes
		if isMinified || isCutShort {
			continue
		}
		if instruction, found := source.InstructionAt(lines[i:]); found {
			return instruction, first + i, true
		}
	}
	return source.Instruction{}, 0, false
}

// searchTerm is a selection within one line, or the name at the cursor.
func (s *server) searchTerm(content text.Rope, r text.Range) string {
	start, end := content.Offset(r.Start, s.client.unit), content.Offset(r.End, s.client.unit)
	if s.isCursor(content, r) {
		from := max(0, start-maxTermBytes)
		return source.WordAt(content.Slice(from, start+maxTermBytes), start-from)
	}
	term := strings.TrimSpace(content.Slice(start, min(end, start+maxLineBytes)))
	if len(term) > maxTermBytes || strings.Contains(term, "\n") {
		return ""
	}
	return term
}
