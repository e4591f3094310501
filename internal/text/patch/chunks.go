package patch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"agent-ls/internal/text"
)

// maxComparisons bounds the lines that the chunks of one file compare, which can grow with the product of both lengths.
const maxComparisons = 100_000_000

// Edits finds the chunks in s, in order, and returns them as edits of s. The first place that matches is taken.
// Lines of context keep their own bytes, new lines get the prevailing line end, and a missing final one stays missing.
func Edits(s string, chunks []Chunk) ([]text.Edit, error) {
	after := s
	var edits []text.Edit
	for done := 0; done < len(chunks); {
		end := done + 1
		for end < len(chunks) && !chunks[end].restarts {
			end++
		}
		var err error
		edits, err = editsInOrder(after, chunks[done:end], done)
		if err != nil || done == 0 && end == len(chunks) {
			return edits, err
		}
		after, done = text.Apply(after, edits), end
	}
	return text.Diff(s, after), nil
}

// editsInOrder is Edits for the chunks of one section. skipped counts the file's chunks before those.
func editsInOrder(s string, chunks []Chunk, skipped int) ([]text.Edit, error) {
	f := newFile(s)
	var edits, appended []text.Edit
	for i, chunk := range chunks {
		start, lines, err := f.locate(chunk)
		switch {
		case err != nil:
			return nil, fmt.Errorf("chunk %d: %w", skipped+i+1, err)
		case len(oldLines(lines)) == 0:
			appended = append(appended, f.edits(start, lines)...)
		default:
			edits = append(edits, f.edits(start, lines)...)
		}
	}
	edits = append(edits, appended...)
	if f.text != s {
		// The edits are of the text with a final line end, which the file lacks.
		return text.Diff(s, strings.TrimSuffix(text.Apply(f.text, edits), f.eol)), nil
	}
	return text.Narrow(s, joinTouching(edits)), nil
}

// file is a text in which chunks are looked for.
type file struct {
	// text always ends with a line end, unless it is empty.
	text, eol string
	// starts holds the offset of each line, and then that of the end.
	starts []int
	// spellings holds the lines as each of passes spells them. It is filled as far as it has been needed.
	spellings [][]string
	// next is the first line that the next chunk may match.
	next, comparisons int
}

func newFile(s string) *file {
	body := strings.TrimPrefix(s, "\uFEFF")
	f := &file{text: s, eol: text.EOL(s), starts: []int{len(s) - len(body)}}
	if body != "" && !strings.HasSuffix(body, "\n") {
		f.text += f.eol
	}
	var lines []string
	for line := range strings.Lines(f.text[f.starts[0]:]) {
		f.starts = append(f.starts, f.starts[len(lines)]+len(line))
		lines = append(lines, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
	f.spellings = [][]string{lines}
	return f
}

// locate returns the line at which a chunk starts, and its lines as they fit there.
func (f *file) locate(chunk Chunk) (start int, lines []string, err error) {
	lines, firstAllowed := chunk.lines, f.next
	for _, anchor := range chunk.anchors {
		at := f.find([]string{anchor}, f.next, false)
		if at < 0 {
			return 0, nil, fmt.Errorf("no whole line %q follows the chunk before it; after @@ give a whole line, or nothing", text.Cut(anchor, 200))
		}
		firstAllowed, f.next = at, at+1
	}
	old := oldLines(lines)
	if len(old) == 0 {
		return len(f.starts) - 1, lines, nil
	}
	start = f.find(old, f.next, chunk.atEnd)
	if start < 0 && len(old) > 1 && lines[len(lines)-1] == " " {
		// An empty line at the end of a chunk may only have been meant as spacing.
		lines, old = lines[:len(lines)-1], old[:len(old)-1]
		start = f.find(old, f.next, chunk.atEnd)
	}
	if start < 0 && firstAllowed < f.next {
		// The chunk may repeat its anchor as its own first line.
		start = f.find(old, firstAllowed, chunk.atEnd)
	}
	switch {
	case start >= 0:
		f.next = start + len(old)
		return start, lines, nil
	case f.comparisons > maxComparisons:
		return 0, nil, errors.New("the file repeats itself too much to search; send shorter chunks")
	case f.find(old, 0, false) >= 0:
		return 0, nil, errors.New("its lines are in the file, but not where it says; put the chunks in the file's order, and check @@ and " + eofMarker)
	}
	return 0, nil, text.NotFound("its old text was", f.text, old)
}

func oldLines(lines []string) (old []string) {
	for _, line := range lines {
		if line[0] != '+' {
			old = append(old, line[1:])
		}
	}
	return old
}

// passes are the ways to compare lines, from the strictest to the loosest.
var passes = []func(string) string{
	func(line string) string { return line },
	func(line string) string { return strings.TrimRightFunc(line, unicode.IsSpace) },
	strings.TrimSpace,
	func(line string) string { return text.Plain(strings.TrimSpace(line)) },
}

func spell(lines []string, pass func(string) string) []string {
	spelled := slices.Clone(lines)
	for i, line := range spelled {
		spelled[i] = pass(line)
	}
	return spelled
}

// find returns the first line from which the wanted lines follow each other, or -1.
func (f *file) find(wanted []string, from int, atEnd bool) int {
	last := len(f.spellings[0]) - len(wanted)
	if atEnd {
		from = max(from, last)
	}
	for i, pass := range passes {
		if i == len(f.spellings) {
			f.spellings = append(f.spellings, spell(f.spellings[0], pass))
		}
		lines, want := f.spellings[i], spell(wanted, pass)
		for at := from; at <= last && f.comparisons <= maxComparisons; at++ {
			same := 0
			for same < len(want) && lines[at+same] == want[same] {
				same++
			}
			if same == len(want) {
				return at
			}
			f.comparisons += same + 1
		}
	}
	return -1
}

// edits returns an edit for each run of removed and added lines of a chunk that starts at a line of the file.
func (f *file) edits(at int, lines []string) (edits []text.Edit) {
	for len(lines) > 0 {
		var added strings.Builder
		start, misspelled := at, false
		for ; len(lines) > 0 && lines[0][0] != ' '; lines = lines[1:] {
			if lines[0][0] == '-' {
				misspelled = misspelled || strings.TrimSpace(lines[0][1:]) != strings.TrimSpace(f.spellings[0][at])
				at++
			} else {
				added.WriteString(lines[0][1:] + f.eol)
			}
		}
		if at > start || added.Len() > 0 {
			edit := text.Edit{Start: f.starts[start], End: f.starts[at], New: added.String()}
			if misspelled {
				edit.New = text.KeepTypography(f.text[edit.Start:edit.End], edit.New)
			}
			edits = append(edits, edit)
		}
		if len(lines) > 0 {
			at, lines = at+1, lines[1:]
		}
	}
	return edits
}

// joinTouching makes one edit of those that touch, as editors disagree on the order of two at one place.
func joinTouching(edits []text.Edit) (joined []text.Edit) {
	for _, e := range edits {
		if last := len(joined) - 1; last >= 0 && joined[last].End == e.Start {
			joined[last].End, joined[last].New = e.End, joined[last].New+e.New
		} else {
			joined = append(joined, e)
		}
	}
	return joined
}
