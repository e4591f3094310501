package source

import (
	"slices"
	"strings"

	"agent-ls/internal/text"
)

// This file looks near a place in a whole document. These limits keep that quick in a huge one.
const (
	nearbyLines     = 400 // how far from the cursor a block or a comment is looked for
	maxLineBytes    = 4000
	maxScannedBytes = 64 << 10
	maxTermBytes    = 200
)

func linesBetween(content text.Rope, first, end int) []string {
	lines := slices.Collect(strings.Lines(content.Slice(content.LineStart(first), content.LineStart(end))))
	if len(lines) == 0 {
		return []string{""}
	}
	return lines
}

// BlockAt is the whole lines of the block around a line.
func BlockAt(content text.Rope, line int) text.Range {
	top := max(0, min(line, content.LineCount()-1)-nearbyLines)
	lines := linesBetween(content, top, line+nearbyLines)
	first, last := Block(lines, max(0, min(line-top, len(lines)-1)))
	return text.Range{Start: text.Position{Line: top + first}, End: text.Position{Line: top + last + 1}}
}

// InstructionIn finds the first instruction comment on the lines of a range, and the line on which it starts.
func InstructionIn(content text.Rope, r text.Range) (Instruction, int, bool) {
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
		if instruction, found := InstructionAt(lines[i:]); found {
			return instruction, first + i, true
		}
	}
	return Instruction{}, 0, false
}

// Subject is the whole lines that an instruction on a line is about, the comment included.
func (i Instruction) Subject(content text.Rope, line int) text.Range {
	lineAfter := line + strings.Count(i.Comment, "\n") + 1
	block := BlockAt(content, line)
	// A comment that stands alone is about the block below it.
	if strings.TrimSpace(strings.Join(linesBetween(content, block.Start.Line, block.End.Line), "")) == i.Comment {
		block.End = BlockAt(content, lineAfter).End
	}
	block.End.Line = max(block.End.Line, lineAfter)
	return block
}

// TermAt is the name at a byte offset, as something to search for.
func TermAt(content text.Rope, offset int) string {
	from := max(0, offset-maxTermBytes)
	return WordAt(content.Slice(from, offset+maxTermBytes), offset-from)
}

// TermIn is the text between two byte offsets, or "" if that is too long to search for or has several lines.
func TermIn(content text.Rope, start, end int) string {
	term := strings.TrimSpace(content.Slice(start, min(end, start+maxLineBytes)))
	if len(term) > maxTermBytes || strings.Contains(term, "\n") {
		return ""
	}
	return term
}
