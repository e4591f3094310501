package text

import (
	"errors"
	"strings"
)

const (
	blanks = " \t\r"
	// maxAmbiguous is how many matches are counted for an error.
	maxAmbiguous = 1000
	// maxComparisons bounds the loose search for a long, repetitive old_text.
	maxComparisons = 30_000_000
)

// leniency says which differences in whitespace a match may have, from none to the most.
type leniency int

const (
	exactly leniency = iota
	ignoringTrailingSpace
	ignoringIndentation
)

// match is a span of a window's text.
type match struct {
	start, end int
	leniency   leniency
}

// pattern is a Replacement that is ready to be looked for, with each CRLF turned into LF.
type pattern struct {
	Replacement
	oldLines, newLines []string
	newEOL             string // the line ending to use if the file has none yet
	comparisons        int    // the lines compared so far, for maxComparisons
}

func newPattern(rep Replacement) *pattern {
	p := &pattern{newEOL: EOL(rep.New)}
	p.Replacement = Replacement{WithEOL(rep.Old, "\n"), WithEOL(rep.New, "\n"), rep.All}
	p.oldLines, p.newLines = strings.Split(p.Old, "\n"), strings.Split(p.New, "\n")
	return p
}

// findIn fills in each window's matches, at the lowest leniency that finds any. Without All, overlapping matches
// count too, because any second match makes the replacement ambiguous.
func (p *pattern) findIn(windows []*window) (count int, err error) {
	for level := exactly; level <= ignoringIndentation && count == 0; level++ {
		for _, w := range windows {
			if level == exactly {
				p.findExact(w)
			} else if strings.Trim(p.Old, blanks+"\n") != "" {
				p.findLoose(w, level)
			}
			count += len(w.matches)
		}
	}
	if p.comparisons > maxComparisons {
		return 0, errors.New("old_text has no exact match and is too repetitive to match loosely; " +
			"copy a shorter passage exactly")
	}
	return count, nil
}

func (p *pattern) wantsMore(w *window) bool { return p.All || len(w.matches) < maxAmbiguous }

func (p *pattern) findExact(w *window) {
	for from := 0; p.wantsMore(w); {
		i := strings.Index(w.text[from:], p.Old)
		if i < 0 {
			return
		}
		m := match{from + i, from + i + len(p.Old), exactly}
		w.matches = append(w.matches, m)
		from = m.start + 1
		if p.All {
			from = m.end
		}
	}
}

func (p *pattern) findLoose(w *window, level leniency) {
	taken := 0
	for at := 0; at < len(w.text) && p.wantsMore(w) && p.comparisons <= maxComparisons; at = lineEnd(w.text, at) {
		m, ok := p.matchLines(w.text, at, level)
		if !ok || p.All && m.start < taken {
			continue
		}
		if level == ignoringIndentation {
			if _, ok := p.findShift(w, m); !ok {
				continue
			}
		}
		w.matches, taken = append(w.matches, m), m.end
	}
}

// matchLines compares the lines of old_text with those of s, starting at the offset at. Like an exact match, the
// result may start and end in the middle of a line, unless indentation is being ignored.
func (p *pattern) matchLines(s string, at int, level leniency) (match, bool) {
	m := match{start: at, leniency: level}
	last := len(p.oldLines) - 1
	for i, old := range p.oldLines {
		p.comparisons++
		if i == last && old == "" { // The file's last line may lack this line end.
			m.end = at
			break
		}
		if at == len(s) {
			return m, false
		}
		next := lineEnd(s, at)
		line := strings.TrimSuffix(s[at:next], "\n")
		have, want := strings.TrimRight(line, blanks), strings.TrimRight(old, blanks)
		if level == ignoringIndentation {
			have, want = strings.TrimLeft(have, blanks), strings.TrimLeft(want, blanks)
		}
		m.end = at + len(line)
		switch {
		case i == 0 && want == "":
			m.start = m.end
		case have == want:
		case level == ignoringIndentation:
			return m, false
		case i == 0 && strings.HasSuffix(have, want):
			m.start = at + len(have) - len(want)
		case i == last && i > 0 && strings.HasPrefix(line, old):
			m.end = at + len(old)
		default:
			return m, false
		}
		at = next
	}
	return m, true
}

// replacement returns the text that takes the place of m. After a lenient match, the lines that old_text and new_text
// have in common keep the whitespace that they have in the file.
func (p *pattern) replacement(w *window, m match) (string, error) {
	if m.leniency == exactly {
		return p.New, nil
	}
	found := strings.Split(w.text[m.start:m.end], "\n")
	lacksEOL := len(found) < len(p.oldLines)
	if lacksEOL {
		found = append(found, "")
	}
	var s shift
	if m.leniency == ignoringIndentation {
		s, _ = p.findShift(w, m)
	}
	var out []string
	done := 0
	for _, h := range diffTexts(splitLines(p.Old+"\n"), splitLines(p.New+"\n")) {
		out, done = append(out, found[done:h.aStart]...), h.aEnd
		for n := h.bStart; n < h.bEnd; n++ {
			line, ok := p.newLines[n], true
			if m.leniency == ignoringIndentation && (n > 0 || atLineStart(w.text, m.start)) {
				line, ok = s.apply(line)
			}
			if !ok {
				return "", errors.New("old_text matches only with less indentation, and a line of new_text has too little " +
					"to lose as much; use the file's own indentation in both")
			}
			out = append(out, line)
		}
	}
	result := strings.Join(append(out, found[done:]...), "\n")
	if lacksEOL {
		result = strings.TrimSuffix(result, "\n")
	}
	return result, nil
}
