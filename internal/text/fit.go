package text

import "strings"

// fitter adapts edits that were made for base to the line endings and the final newline of current. It must be given
// the edits in order.
type fitter struct {
	base, current       string
	baseEOL, currentEOL string
	needsEOL            bool // after the edits so far, the last line has no line ending
}

func newFitter(base, current string) *fitter {
	f := &fitter{base: base, current: current, baseEOL: EOL(base), needsEOL: lacksFinalEOL(current)}
	f.currentEOL = eolOr(current, f.baseEOL)
	return f
}

// edit adapts l, which is the edit original at its place in current. It marks l as Done if it would change nothing.
func (f *fitter) edit(original Edit, l Located) Located {
	inBase, inCurrent := f.base[original.Start:original.End], f.current[l.Start:l.End]
	if l.State == Applies && inCurrent == l.New {
		l.State = Done
	}
	if l.State == Done {
		l.New = inCurrent
		return l
	}
	eol := eolOr(inCurrent, f.currentEOL)
	linesConverted := inBase != inCurrent && eol != eolOr(inBase, f.baseEOL)
	insertsIntoConverted := inBase == "" && f.currentEOL != f.baseEOL
	if linesConverted || insertsIntoConverted {
		l.New = WithEOL(l.New, eol)
	}
	l.New = f.fitEnd(l.Edit, inBase, eol)
	if l.State == Applies && inCurrent == l.New {
		l.State = Done
	}
	if l.State == Applies && l.End == len(f.current) {
		f.needsEOL = lacksFinalEOL(l.New)
	}
	return l
}

// fitEnd returns e.New with a final line ending added or removed, so that the edit joins no two lines and does not
// undo a change to the final newline of the text. inBase is the text that the edit replaces in base.
func (f *fitter) fitEnd(e Edit, inBase, eol string) string {
	inCurrent := f.current[e.Start:e.End]
	switch {
	case e.New == "":
		return ""
	case e.Start == len(f.current) && f.needsEOL:
		return eol + withoutFinalEOL(e.New)
	case lacksFinalEOL(e.New) && (e.End < len(f.current) || lacksFinalEOL(inBase) && !lacksFinalEOL(inCurrent)):
		return e.New + eol
	case lacksFinalEOL(inCurrent) && !lacksFinalEOL(inBase):
		return withoutFinalEOL(e.New)
	}
	return e.New
}

// lacksFinalEOL reports whether s is not empty and does not end in a newline.
func lacksFinalEOL(s string) bool { return !atLineStart(s, len(s)) }

// withoutFinalEOL drops the final line ending of s, unless that would also drop an empty last line.
func withoutFinalEOL(s string) string {
	if trimmed := trimEOL(s); lacksFinalEOL(trimmed) {
		return trimmed
	}
	return s
}

// eolOr returns the most common line ending in s, or fallback if it has none.
func eolOr(s, fallback string) string {
	if strings.Contains(s, "\n") {
		return EOL(s)
	}
	return fallback
}
