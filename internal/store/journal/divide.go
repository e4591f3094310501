package journal

import (
	"slices"
	"strings"

	"agent-ls/internal/text"
)

// piece is part of a hunk that the user has edited: either a run of untouched lines, or a run of edited ones.
type piece struct {
	text.Located
	// expected and replacement are byte ranges of the hunk's two texts.
	expected, replacement span
	// typed holds lines that the user inserted just above the piece.
	typed string
}

// divide cuts a conflicting hunk into pieces. It returns none if the user changed most of the lines,
// as undoing what is left, such as a closing brace, would then only break the user's version.
func (a *alignment) divide(toggle text.Edit) (pieces []piece) {
	code := a.expected.codeIn(toggle.Start, toggle.End)
	runs := a.runsOf(code)
	was, replacement := newLayout(a.expected.content[toggle.Start:toggle.End]), newLayout(toggle.New)
	if len(runs) < 2 || withoutFormatting(was.content) == withoutFormatting(toggle.New) {
		return nil
	}
	cuts := replacementCuts(runs, code.Start, was, replacement)
	var previous piece
	previous.End = a.editOf(toggle, span{runs[0].to.Start, runs[len(runs)-1].to.End}).Start
	typed := ""
	for i, run := range runs {
		if run.isInsertion() {
			end := a.current.starts[a.current.code[run.to.End-1]+1]
			typed, previous.End = a.current.content[previous.End:end], end
			continue
		}
		p := piece{typed: typed, expected: span{previous.expected.End, len(was.content)}, replacement: span{previous.replacement.End, cuts[i]}}
		end := a.editOf(toggle, span{runs[0].to.Start, run.to.End}).End
		if i < len(runs)-1 {
			p.expected.End = was.starts[was.blanksAbove(run.from.End-code.Start).Start]
			end = a.current.starts[a.current.blanksAbove(run.to.End).Start]
		}
		p.Edit = a.fit(text.Edit{Start: previous.End, End: max(end, previous.End), New: p.replacement.of(toggle.New)})
		// Where the user deleted a line that undo would delete too, the two agree.
		if agrees := run.to.len() == 0 && p.New == ""; !run.same && !agrees {
			p.State = text.Conflicts
		}
		pieces, previous, typed = append(pieces, p), p, ""
	}
	return pieces
}

// runsOf groups a hunk's segments into runs that are untouched, edited or inserted by the user.
// It returns none if the hunk is not worth dividing.
func (a *alignment) runsOf(code span) (runs []segment) {
	touched := a.overlapping(code)
	untouchedLines := 0
	for _, s := range a.segments[touched.Start:touched.End] {
		if s.from.Start < code.Start || s.from.End > code.End {
			return nil
		}
		if s.same {
			untouchedLines += s.from.len()
		}
		if last := len(runs) - 1; last >= 0 && runs[last].same == s.same {
			runs[last].from.End, runs[last].to.End = s.from.End, s.to.End
		} else {
			runs = append(runs, s)
		}
	}
	hasWords := slices.ContainsFunc(runs, func(run segment) bool {
		return run.same && strings.Trim(strings.Join(a.expected.bare[run.from.Start:run.from.End], ""), "()[]{},") != ""
	})
	if 2*untouchedLines < code.len() || !hasWords {
		return nil
	}
	return runs
}

// replacementCuts returns, for each run, the offset in the replacement at which its share ends. An edited
// line holds back only the one line that it stands for. All others go to the untouched runs, and so come back.
func replacementCuts(runs []segment, firstCode int, was, replacement layout) []int {
	partners := make([]span, len(was.code))
	for _, s := range pairLines(was.bare, replacement.bare) {
		if !s.isInsertion() {
			partners[s.from.Start] = span{s.to.Start, min(s.to.End, s.to.Start+1)}
		}
	}
	cuts := make([]int, len(runs))
	for i, run := range runs {
		next := run.from.End - firstCode
		switch {
		case i == len(runs)-1:
			cuts[i] = len(replacement.content)
		case run.same:
			cuts[i] = replacement.starts[replacement.blanksAbove(partners[next].Start).Start]
		default:
			cuts[i] = replacement.starts[replacement.blanksAbove(partners[next-1].End).Start]
		}
	}
	return cuts
}
