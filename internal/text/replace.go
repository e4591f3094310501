package text

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxGrowth is how many bytes one call of Replace may add to a text.
const maxGrowth = 64 << 20

// Replacement puts New, taken literally, in place of Old. Old must match once,
// unless All is set.
type Replacement struct {
	Old, New string
	All      bool
}

// Replace makes the replacements in order, each in the result of the previous ones. It returns their combined
// effect as minimal edits of s, and the number of places replaced.
//
// Old is first matched exactly, apart from line endings and a BOM. If that fails, trailing whitespace is ignored.
// If that fails too, all its lines may be indented differently by the same amount, and New is indented to match.
// Last, the kind of quote, dash and space is ignored. Errors tell the model what to send instead.
func Replace(s string, reps []Replacement) (edits []Edit, count int, err error) {
	body := strings.TrimPrefix(s, bom)
	d := newDraft(body)
	for i, rep := range reps {
		step, n, err := d.replace(rep, len(body)+maxGrowth)
		if err != nil {
			return nil, 0, numberError(err, i, len(reps))
		}
		edits, count = compose(body, edits, step), count+n
	}
	return Narrow(s, moved(edits, len(s)-len(body))), count, nil
}

// numberError says which of several replacements failed.
func numberError(err error, index, total int) error {
	if index == 0 {
		return fmt.Errorf("edit 1 of %d: %w", total, err)
	}
	return fmt.Errorf("edit %d of %d (in the text as the edits before it leave it): %w", index+1, total, err)
}

// replace makes one replacement. It returns the change as edits of the draft as it was before, and the number of
// places.
func (d *draft) replace(rep Replacement, maxSize int) ([]Edit, int, error) {
	if old, ok := strings.CutPrefix(rep.Old, bom); ok {
		rep.Old, rep.New = old, strings.TrimPrefix(rep.New, bom)
	}
	if rep.Old == "" {
		if d.size > 0 {
			return nil, 0, errors.New("old_text is empty but the file is not; " +
				"to insert, give a neighbouring line as old_text and repeat it in new_text")
		}
		*d = *newDraft(rep.New)
		return []Edit{{New: rep.New}}, 1, nil
	}
	edits, count, err := d.replaceMatches(rep, maxSize)
	if errors.Is(err, errNoMatch) {
		edits, count, err = d.replaceIgnoringTypography(rep, maxSize)
	}
	if errors.Is(err, errNoMatch) {
		err = notFoundError(d.String(), newPattern(rep).oldLines)
	}
	return edits, count, err
}

var errNoMatch = errors.New("no match")

// replaceMatches is replace for an old_text that is not empty, and that differs from the file in whitespace at most.
func (d *draft) replaceMatches(rep Replacement, maxSize int) ([]Edit, int, error) {
	p := newPattern(rep)
	windows := d.windows(p.oldLines)
	count, err := p.findIn(windows)
	switch {
	case err != nil:
		return nil, 0, err
	case count == 0:
		return nil, 0, errNoMatch
	case count > 1 && !rep.All:
		return nil, 0, ambiguousError(d.String(), windows, count)
	}
	var step []Edit
	for _, w := range slices.Backward(windows) {
		if len(w.matches) == 0 {
			continue
		}
		edits, err := p.edits(w, maxSize-d.size)
		if err != nil {
			return nil, 0, err
		}
		d.rewrite(w, Apply(w.raw, edits))
		slices.Reverse(edits)
		step = append(step, moved(edits, w.offset)...)
	}
	slices.Reverse(step)
	return step, count, nil
}

// edits turns the matches in w into edits of w.raw. It fails if they add more than room bytes.
func (p *pattern) edits(w *window, room int) ([]Edit, error) {
	var edits, changes []Edit
	var lastOld, lastNew string
	for _, m := range w.matches {
		replacement, err := p.replacement(w, m)
		if err != nil {
			return nil, err
		}
		if old := w.text[m.start:m.end]; old != lastOld || replacement != lastNew {
			changes, lastOld, lastNew = smallEdits(old, replacement), old, replacement
		}
		for _, c := range changes {
			e := Edit{w.rawOffset(m.start + c.Start), w.rawOffset(m.start + c.End), c.New}
			if strings.Contains(c.New, "\n") {
				e.New = strings.ReplaceAll(c.New, "\n", w.eolAt(m.start+c.Start, p.newEOL))
			}
			room -= e.growth()
			if room < 0 {
				return nil, fmt.Errorf("the file would grow by more than %d MB; replace fewer places", maxGrowth>>20)
			}
			edits = append(edits, e)
		}
	}
	return edits, nil
}

// smallEdits returns edits that turn a into b. They stay within single lines where possible, so that each line keeps
// its own line ending.
func smallEdits(a, b string) []Edit {
	if !strings.Contains(a, "\n") {
		return Narrow(a, []Edit{{0, len(a), b}})
	}
	from, to := splitLines(a), splitLines(b)
	var edits []Edit
	for _, h := range diffTexts(from, to) {
		for ; h.growth() == 0 && h.aEnd-h.aStart > 1; h.aStart, h.bStart = h.aStart+1, h.bStart+1 {
			edits = append(edits, Edit{from.starts[h.aStart], from.starts[h.aStart+1], to.at(h.bStart)})
		}
		edits = append(edits, Edit{from.starts[h.aStart], from.starts[h.aEnd], to.slice(h.bStart, h.bEnd)})
	}
	return Narrow(a, edits)
}

// compose returns edits of s with the effect of applying first and then second. It modifies both slices.
func compose(s string, first, second []Edit) []Edit {
	out := make([]Edit, 0, len(first)+len(second))
	shift := 0 // from offsets in s to those that second uses
	for len(second) > 0 {
		for len(first) > 0 && first[0].Start+shift+len(first[0].New) < second[0].Start {
			out, shift, first = append(out, first[0]), shift+first[0].growth(), first[1:]
		}
		start := second[0].Start - shift
		if len(first) > 0 {
			start = min(start, first[0].Start)
		}
		// Gather the edits of both lists that touch each other.
		startShift, end, i, j := shift, start+shift, 0, 0
		for {
			if i < len(first) && first[i].Start+shift <= end {
				end = max(end, first[i].Start+shift+len(first[i].New))
				shift += first[i].growth()
				i++
			} else if j < len(second) && second[j].Start <= end {
				end = max(end, second[j].End)
				j++
			} else {
				break
			}
		}
		between := Apply(s[start:end-shift], moved(first[:i], -start))
		out = append(out, Edit{start, end - shift, Apply(between, moved(second[:j], -start-startShift))})
		first, second = first[i:], second[j:]
	}
	return append(out, first...)
}

// moved adds by to the offsets of the edits, in place.
func moved(edits []Edit, by int) []Edit {
	for i := range edits {
		edits[i].Start += by
		edits[i].End += by
	}
	return edits
}
