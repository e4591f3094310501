package complete

import (
	"slices"
	"strings"
	"unicode"

	"agent-ls/internal/text"
)

// shaper turns a model's answer into a suggestion for one place.
type shaper struct {
	// before and after are the two parts of the cursor's line.
	before, after string
	// above and below are the other lines.
	above, below []string
	style        text.Indentation
	markers      []string
}

// A server that does not know a model's marker tokens passes them on as text, and the model goes on after them.
var markers = []string{
	"<|endoftext|>", "<|fim_", "<|file_sep", "<|repo_name|>", "<|im_end|>", "<|im_start|>", "<|cursor|>",
	"<fim_", "<file_sep>", "<EOT>", "<｜", "[PREFIX]", "[SUFFIX]", "[MIDDLE]",
}

func newShaper(around surroundings) *shaper {
	above, below := strings.Split(around.prefix, "\n"), strings.Split(around.suffix, "\n")
	s := &shaper{before: above[len(above)-1], after: below[0], above: above[:len(above)-1], below: below[1:]}
	// The cursor's line counts even if it is blank, as the editor has indented it.
	s.style = text.IndentationOf(slices.Concat(s.above, []string{s.before + "x"}, s.below))
	// In code that is about such models, a marker is ordinary text.
	s.markers = slices.DeleteFunc(slices.Clone(markers), func(marker string) bool { return strings.Contains(around.prefix, marker) })
	return s
}

// isComplete reports whether no further text could become part of the suggestion.
func (s *shaper) isComplete(answer string) bool {
	lines, ended := s.linesOf(answer)
	if isBlank(s.after) {
		// The last line is still being written, and might become one that closes the block.
		whole := lines[:len(lines)-1]
		return ended || blockLength(whole) < len(whole)
	}
	return ended || len(lines) > 1
}

// suggestion returns the text to insert, or "". isCutOff says that the answer's last line may be unfinished.
func (s *shaper) suggestion(answer string, isCutOff bool) string {
	lines, ended := s.linesOf(answer)
	var suggestion string
	if isBlank(s.after) {
		if isCutOff && !ended && hasWholeLine(answer) {
			lines = lines[:len(lines)-1]
		}
		lines = withoutRepeatOf(s.below, lines[:blockLength(lines)])
		if len(lines) == 0 {
			return ""
		}
		suggestion = strings.TrimRight(strings.Join(lines, "\n")[len(s.before):], " \t\n")
	} else {
		suggestion = withoutOverlap(s.before, lines[0][len(s.before):], s.after)
	}
	if isBlank(suggestion) || strings.ContainsFunc(suggestion, isUnfitForCode) || loops(s.before, suggestion) {
		return ""
	}
	return suggestion
}

// linesOf splits an answer into lines with the file's indentation. The first is the whole line, with what was typed
// before the cursor. ended says that the model has marked the answer's end.
func (s *shaper) linesOf(answer string) (lines []string, ended bool) {
	for _, marker := range s.markers {
		var found bool
		answer, _, found = strings.Cut(answer, marker)
		ended = ended || found
	}
	lines = strings.Split(text.WithLF(answer), "\n")
	if !isBlank(s.before) {
		s.style.Apply(lines[1:])
	} else {
		s.style.Apply(lines)
		if s.isIndentedEnough() {
			lines[0] = strings.TrimPrefix(lines[0], s.before)
		}
	}
	lines[0] = s.before + lines[0]
	return lines, ended
}

// isIndentedEnough reports whether the editor has already indented the cursor's blank line. Models often do so again.
func (s *shaper) isIndentedEnough() bool {
	for _, line := range slices.Backward(s.above) {
		if line := strings.TrimRight(line, " \t"); line != "" {
			endsInOpener := strings.ContainsAny(line[len(line)-1:], ":{([") || strings.HasSuffix(line, " do") || strings.HasSuffix(line, " then")
			return len(s.before) > depth(line) || len(s.before) == depth(line) && !endsInOpener
		}
	}
	return false
}

// blockLength returns how many lines belong to the block of the first. Where that line opens a block, it is this one.
// Otherwise it is the block around the line or, at the top level, its paragraph.
func blockLength(lines []string) int {
	if len(lines) == 0 {
		return 0
	}
	base, statements, hasOpened, afterGap := depth(lines[0]), 0, false, false
	for i, line := range lines {
		switch {
		case isBlank(line):
			afterGap = statements > 0
			continue
		case depth(line) < base:
			return i
		case depth(line) > base:
			hasOpened = hasOpened || statements <= 1 || base == 0
		case i > 0 && continuesBlock(line):
		case hasOpened, base == 0 && afterGap:
			return i
		default:
			statements++
		}
		afterGap = false
	}
	return len(lines)
}

// continuesBlock reports whether a line still belongs to the statement above, although it is indented no further.
func continuesBlock(line string) bool {
	line = strings.TrimLeft(line, " \t")
	word := line[:len(line)-len(strings.TrimLeftFunc(line, isWordCharacter))]
	switch word {
	case "end", "fi", "done", "esac", "endif", "endfor", "endfunction", "until",
		"else", "elif", "elseif", "elsif", "except", "catch", "finally", "rescue", "ensure", "case", "default", "when":
		return true
	}
	return strings.ContainsAny(line[:1], "{})]") || strings.HasPrefix(line, "</")
}

func depth(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

func hasWholeLine(answer string) bool {
	return !isBlank(answer[:strings.LastIndexByte(answer, '\n')+1])
}

func isWordCharacter(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// isUnfitForCode finds control codes, halves of characters, and the marks that make text read differently than it runs.
func isUnfitForCode(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || r == unicode.ReplacementChar || unicode.Is(unicode.Bidi_Control, r)
}
