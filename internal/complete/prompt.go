package complete

import (
	"slices"
	"strings"

	"agent-ls/internal/llm/fim"
	"agent-ls/internal/text"
)

// A server computes again all of a prompt from its first changed token on, so the prompt's start must keep still. The
// pieces of other files come first, and typing here does not change them. The prefix starts at a multiple of
// prefixStep, so it only grows until it moves by a whole step.
//
// The whole prompt is about 2,500 tokens, which fits Ollama's default window. llama.cpp would cut a longer prefix itself,
// at a place that slides with each keystroke.
const (
	maxPrefixBytes = 3 << 10
	prefixStep     = 1 << 10
	maxSuffixBytes = 1 << 10
	maxPieceBytes  = 1 << 10
	maxOtherFiles  = 4
	// maxCandidates bounds the documents that are checked for one request.
	maxCandidates = 16
)

// surroundings are the whole lines around a cursor, with LF line ends.
type surroundings struct {
	prefix, suffix string
	// start is the byte offset of the prefix in the document.
	start int
}

// surroundingsOf reports false where the cursor's own line does not fit, as in minified code.
func surroundingsOf(content text.Rope, cursor int) (around surroundings, fits bool) {
	earliest := max(0, cursor-maxPrefixBytes)
	start, end := wholeLines(content, (earliest+prefixStep-1)/prefixStep*prefixStep, cursor+maxSuffixBytes)
	if start > cursor || end <= cursor && end < content.Len() {
		return around, false
	}
	return surroundings{prefix: plainText(content, start, cursor), suffix: plainText(content, cursor, end), start: start}, true
}

// wholeLines narrows a range of bytes to the lines that lie wholly within it. The start may end up after the end.
func wholeLines(content text.Rope, from, to int) (start, end int) {
	start, end = 0, content.Len()
	if from > 0 {
		start = content.Len() + 1
		if next := content.Position(from-1, text.UTF8).Line + 1; next < content.LineCount() {
			start = content.LineStart(next)
		}
	}
	if to < end {
		end = content.LineStart(content.Position(to, text.UTF8).Line)
	}
	return start, end
}

func plainText(content text.Rope, start, end int) string {
	return text.WithLF(strings.TrimPrefix(content.Slice(start, end), "\uFEFF"))
}

// piecesFor returns the lines around the user's last places in other files, ordered by name. The top of the file
// itself, where its imports are, follows once it is out of the prefix.
func piecesFor(request Request, name string, around surroundings, gate *gate) (pieces []fim.Piece) {
	recent, nearby := request.Recent(), around.prefix+around.suffix
	for _, place := range recent[:min(len(recent), maxCandidates)] {
		if len(pieces) == maxOtherFiles {
			break
		}
		from := max(0, min(place.Offset-maxPieceBytes/2, place.Text.Len()-maxPieceBytes))
		lines := linesWithin(place.Text, from, from+maxPieceBytes)
		if place.Real == request.Real || addsNothing(lines, nearby) {
			continue
		}
		if otherName, allowed := gate.admit(place); allowed {
			pieces = append(pieces, fim.Piece{Name: otherName, Text: lines})
		}
	}
	slices.SortFunc(pieces, func(a, b fim.Piece) int { return strings.Compare(a.Name, b.Name) })
	if top := linesWithin(request.Text, 0, min(around.start, maxPieceBytes)); strings.TrimSpace(top) != "" {
		pieces = append(pieces, fim.Piece{Name: name, Text: top})
	}
	return pieces
}

func linesWithin(content text.Rope, from, to int) string {
	start, end := wholeLines(content, from, to)
	return strings.TrimSuffix(plainText(content, start, end), "\n") + "\n"
}

// addsNothing reports whether a piece is blank, or so like the text at the cursor that the model would only copy it.
func addsNothing(piece, nearby string) bool {
	allowance := strings.Count(piece, "\n") / 10
	for line := range strings.Lines(piece) {
		if !strings.Contains(nearby, strings.TrimSpace(line)) {
			allowance--
		}
		if allowance < 0 {
			return false
		}
	}
	return true
}
