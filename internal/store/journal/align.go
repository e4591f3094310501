package journal

import (
	"slices"
	"sort"
	"strings"
	"unicode"

	"agent-ls/internal/text"
)

// text.Locate finds a hunk only if its lines are exactly as the agent left them. This file takes a second
// look at the hunks that it gives up on. It compares the expected and the current text with formatting
// removed, to tell a hunk that was only reformatted from one that was edited, and which lines were.

// layout is a text's lines. Blank lines are formatting, so comparisons use only the others, the code lines.
type layout struct {
	content string
	// starts holds the offset of each line and, last, the length of the text.
	starts []int
	// code holds the numbers of the code lines, and bare each of them with its formatting removed.
	code []int
	bare []string
}

var unformat = strings.NewReplacer("'", `"`, ",)", ")", ",]", "]", ",}", "}")

func dropSpace(r rune) rune {
	if unicode.IsSpace(r) {
		return -1
	}
	return r
}

func newLayout(content string) layout {
	l := layout{content: content, starts: []int{0}}
	for line := range strings.Lines(content) {
		if bare := unformat.Replace(strings.Map(dropSpace, line)); bare != "" {
			// A formatter that wraps a list adds a comma after its last item, and some add semicolons.
			if last := len(l.bare) - 1; last >= 0 && strings.ContainsAny(bare[:1], ")]}") {
				l.bare[last] = strings.TrimSuffix(l.bare[last], ",")
			}
			l.code, l.bare = append(l.code, len(l.starts)-1), append(l.bare, strings.TrimSuffix(bare, ";"))
		}
		l.starts = append(l.starts, l.starts[len(l.starts)-1]+len(line))
	}
	return l
}

// withoutFormatting is equal for texts that differ only in what a formatter changes.
func withoutFormatting(content string) string { return strings.Join(newLayout(content).bare, "") }

// lineAt returns the number of the line that starts at an offset.
func (l layout) lineAt(offset int) int {
	return min(sort.SearchInts(l.starts, offset), len(l.starts)-1)
}

// codeIn returns the code lines in a range of bytes, as indexes of l.code.
func (l layout) codeIn(start, end int) span {
	return span{sort.SearchInts(l.code, l.lineAt(start)), sort.SearchInts(l.code, l.lineAt(end))}
}

// blanksAbove returns the run of blank lines above a code line, or at the end of the text if i is past the last.
func (l layout) blanksAbove(i int) span {
	blanks := span{0, len(l.starts) - 1}
	if i > 0 {
		blanks.Start = l.code[i-1] + 1
	}
	if i < len(l.code) {
		blanks.End = l.code[i]
	}
	return blanks
}

// segment says that some lines of one text became some lines of another.
type segment struct {
	from, to span
	// same is set if the two differ only in formatting.
	same bool
}

func (s segment) isInsertion() bool { return s.from.len() == 0 }

// alignment maps the code lines of the expected text to those of the current text.
type alignment struct {
	expected, current layout
	// segments cover both texts in order. One that is not the same has at most one expected line.
	segments []segment
}

func align(expected, current string) *alignment {
	a := &alignment{expected: newLayout(expected), current: newLayout(current)}
	from, to := joinLines(a.expected.bare), joinLines(a.current.bare)
	var done segment
	offset := 0
	for _, edit := range append(text.Diff(from, to), text.Edit{Start: len(from), End: len(from)}) {
		for range strings.Count(from[offset:edit.Start], "\n") {
			done = segment{span{done.from.End, done.from.End + 1}, span{done.to.End, done.to.End + 1}, true}
			a.segments = append(a.segments, done)
		}
		done.from = span{done.from.End, done.from.End + strings.Count(from[edit.Start:edit.End], "\n")}
		done.to = span{done.to.End, done.to.End + strings.Count(edit.New, "\n")}
		a.addChanged(done.from, done.to)
		offset = edit.End
	}
	return a
}

func joinLines(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

// addChanged adds the segments for a run of lines that differ. Lines at either end of it may only have
// been wrapped or joined.
func (a *alignment) addChanged(from, to span) {
	var tail []segment
	for {
		was, is := a.expected.bare[from.Start:from.End], a.current.bare[to.Start:to.End]
		if m, n := rewrapped(slices.Values(was), slices.Values(is), strings.CutPrefix); m > 0 {
			a.segments = append(a.segments, segment{span{from.Start, from.Start + m}, span{to.Start, to.Start + n}, true})
			from.Start, to.Start = from.Start+m, to.Start+n
		} else if m, n := rewrapped(backward(was), backward(is), strings.CutSuffix); m > 0 {
			tail = append(tail, segment{span{from.End - m, from.End}, span{to.End - n, to.End}, true})
			from.End, to.End = from.End-m, to.End-n
		} else {
			for _, s := range pairLines(was, is) {
				a.segments = append(a.segments, segment{s.from.shifted(from.Start), s.to.shifted(to.Start), s.same})
			}
			slices.Reverse(tail)
			a.segments = append(a.segments, tail...)
			return
		}
	}
}

// overlapping returns the indexes of the segments that touch some code lines of the expected text.
// Lines inserted just above or below them are not included.
func (a *alignment) overlapping(code span) span {
	first := sort.Search(len(a.segments), func(i int) bool { return a.segments[i].from.End > code.Start })
	end := sort.Search(len(a.segments), func(i int) bool { return a.segments[i].from.Start >= code.End })
	return span{first, max(first, end)}
}

// place finds a whole hunk in the current text. It applies if it was only reformatted.
func (a *alignment) place(toggle text.Edit) (located text.Located, widened bool) {
	was := a.expected.content[toggle.Start:toggle.End]
	code := a.expected.codeIn(toggle.Start, toggle.End)
	touched := a.overlapping(code)
	segments := a.segments[touched.Start:touched.End]
	to := span{len(a.current.code), len(a.current.code)}
	if len(segments) > 0 {
		first, last := segments[0], segments[len(segments)-1]
		to = span{first.to.Start, last.to.End}
		if first.from.Start < code.Start {
			start := a.expected.starts[a.expected.code[first.from.Start]]
			toggle.Start, toggle.New, widened = start, a.expected.content[start:toggle.Start]+toggle.New, true
		}
		if last.from.End > code.End {
			end := a.expected.starts[a.expected.code[last.from.End-1]+1]
			toggle.End, toggle.New, widened = end, toggle.New+a.expected.content[toggle.End:end], true
		}
	} else {
		if touched.Start < len(a.segments) {
			to = span{a.segments[touched.Start].to.Start, a.segments[touched.Start].to.Start}
		}
		// A hunk with no code lines has a certain place only if the lines around it are still there.
		segments = a.segments[max(touched.Start-1, 0):min(touched.Start+1, len(a.segments))]
	}
	located = text.Located{Edit: a.editOf(toggle, to), State: text.Conflicts}
	switch {
	case !widened && withoutFormatting(was) == withoutFormatting(toggle.New):
		// The hunk itself is about formatting, so here any difference is an edit.
	case !slices.ContainsFunc(segments, func(s segment) bool { return !s.same }):
		located.State = text.Applies
	case code.len()+to.len() > 0 && strings.Join(a.current.bare[to.Start:to.End], "") == withoutFormatting(toggle.New):
		located.State = text.Done
	}
	return located, widened
}

// editOf restates an edit of the expected text for the current text, where its code lines have become to.
// Blank lines at the edit's edges go with it, except for as many as lay outside it in the expected text.
func (a *alignment) editOf(edit text.Edit, to span) text.Edit {
	code := a.expected.codeIn(edit.Start, edit.End)
	lines := span{a.expected.lineAt(edit.Start), a.expected.lineAt(edit.End)}
	wasAbove, wasBelow := a.expected.blanksAbove(code.Start), a.expected.blanksAbove(code.End)
	above, below := a.current.blanksAbove(to.Start), a.current.blanksAbove(to.End)

	start := min(above.Start+lines.Start-wasAbove.Start, above.End)
	if to.len() > 0 && lines.Start == wasAbove.End && lines.End == wasBelow.Start {
		start = above.End
	}
	end := max(below.End-(wasBelow.End-lines.End), below.Start, start)
	if lines.len() == 0 || lines.End == wasBelow.Start {
		end = max(below.Start, start)
	}
	return a.fit(text.Edit{Start: a.current.starts[start], End: a.current.starts[end], New: edit.New})
}

// fit gives an edit the current text's line ends, and keeps it from joining two lines.
func (a *alignment) fit(edit text.Edit) text.Edit {
	if edit.New == "" {
		return edit
	}
	current := a.current.content
	eol := text.EOL(current)
	if eol != text.EOL(a.expected.content) {
		edit.New = text.WithEOL(edit.New, eol)
	}
	if edit.End < len(current) && !strings.HasSuffix(edit.New, "\n") {
		edit.New += eol
	}
	if edit.Start > 0 && current[edit.Start-1] != '\n' {
		edit.New = eol + edit.New
	}
	return edit
}
