package text

import "strings"

// fitter adapts edits of base, in order, to the line ends and the final newline of current.
type fitter struct {
	base, current       string
	baseEOL, currentEOL string
	openEnd             bool // the last line has no line end, after the edits so far
}

func newFitter(base, current string) *fitter {
	f := &fitter{base: base, current: current, baseEOL: EOL(base), openEnd: !atLineStart(current, len(current))}
	f.currentEOL = eolOr(current, f.baseEOL)
	return f
}

func (f *fitter) edit(original Edit, l Located) Located {
	was, is := f.base[original.Start:original.End], f.current[l.Start:l.End]
	if l.State == Applies && is == l.New {
		l.State = Done
	}
	if l.State == Done {
		l.New = is
		return l
	}
	eol := eolOr(is, f.currentEOL)
	if was != is && eol != eolOr(was, f.baseEOL) || was == "" && f.currentEOL != f.baseEOL {
		l.New = WithEOL(l.New, eol)
	}
	l.New = f.fitEnd(l.Edit, was, eol)
	if l.State == Applies && is == l.New {
		l.State = Done
	}
	if l.State == Applies && l.End == len(f.current) {
		f.openEnd = isOpen(l.New)
	}
	return l
}

// fitEnd returns e.New such that no two lines are joined, and a final newline
// that was added or removed since base stays so.
func (f *fitter) fitEnd(e Edit, was, eol string) string {
	is := f.current[e.Start:e.End]
	switch {
	case e.New == "":
		return ""
	case e.Start == len(f.current) && f.openEnd:
		return eol + openUp(e.New)
	case isOpen(e.New) && (e.End < len(f.current) || isOpen(was) && !isOpen(is)):
		return e.New + eol
	case isOpen(is) && !isOpen(was):
		return openUp(e.New)
	}
	return e.New
}

// isOpen reports whether s ends within a line.
func isOpen(s string) bool { return !atLineStart(s, len(s)) }

// openUp drops the final line end of s, unless an empty line would go with it.
func openUp(s string) string {
	if trimmed := trimEOL(s); isOpen(trimmed) {
		return trimmed
	}
	return s
}

// eolOr returns the prevailing line end of s, or fallback if it has none.
func eolOr(s, fallback string) string {
	if strings.Contains(s, "\n") {
		return EOL(s)
	}
	return fallback
}
