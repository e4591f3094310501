package text

import (
	"slices"
	"strings"
)

// wideTab is a tab width that no run of spaces reaches, so that tabs and the
// spaces that align after them each stay what they are.
const wideTab = 1 << 12

// shift turns the indentation of a replacement into that of the file.
type shift struct {
	tabWidth, columns int
	tabs              bool
	known             map[string]string // the indentations that the match itself pairs
}

// findShift returns the one shift that takes every old line to its line in m.
func (p *pattern) findShift(w *window, m match) (shift, bool) {
	var olds, founds []string
	for i, line := range strings.Split(w.text[m.start:m.end], "\n") {
		if !isBlank(p.oldLines[i]) {
			olds, founds = append(olds, indentOf(p.oldLines[i])), append(founds, indentOf(line))
		}
	}
	if w.style == nil {
		w.style = new(styleOf(strings.Split(w.text, "\n")))
	}
	sent, file := styleOf(slices.Concat(p.oldLines, p.newLines)), *w.style
	if all := strings.Join(founds, ""); all != "" {
		file.tabs = strings.Contains(all, "\t")
	} else if !file.tabs && file.step == 0 {
		file.tabs = sent.tabs
	}
	for _, width := range tabWidths(sent, file) {
		s := shift{width, columns(founds[0], width) - columns(olds[0], width), file.tabs, map[string]string{}}
		consistent := width != wideTab || s.columns%wideTab == 0
		for i, old := range olds {
			consistent = consistent && columns(founds[i], width)-columns(old, width) == s.columns
			s.known[old] = founds[i]
		}
		if consistent {
			return s, true
		}
	}
	return shift{}, false
}

// tabWidths lists how many spaces a tab may stand for, the likeliest first.
func tabWidths(sent, file indentStyle) []int {
	usual := []int{4, 2, 8, 3}
	step := file.step
	switch {
	case sent.tabs && file.tabs:
		return append([]int{wideTab}, usual...)
	case file.tabs:
		step = sent.step
	}
	if 2 <= step && step <= 8 {
		return append([]int{step}, usual...)
	}
	return usual
}

// apply shifts a line, unless it has less indentation than the shift removes.
func (s shift) apply(line string) (string, bool) {
	if isBlank(line) {
		return line, true
	}
	indent := indentOf(line)
	rest := line[len(indent):]
	if known, ok := s.known[indent]; ok {
		return known + rest, true
	}
	n := columns(indent, s.tabWidth) + s.columns
	switch {
	case n < 0:
		return "", false
	case s.tabs:
		return strings.Repeat("\t", n/s.tabWidth) + strings.Repeat(" ", n%s.tabWidth) + rest, true
	}
	return strings.Repeat(" ", n) + rest, true
}

// indentStyle is how some lines are indented.
type indentStyle struct {
	tabs bool // more of them with tabs than with spaces
	step int  // what divides all indentations by spaces, or 0 if there are none
}

func styleOf(lines []string) indentStyle {
	var style indentStyle
	lead := 0
	for _, line := range lines {
		indent := indentOf(line)
		switch {
		case indent == "" || isBlank(line) || line[len(indent)] == '*' && indent[0] == ' ':
			// The stars of a block comment are aligned, not indented.
		case indent[0] == '\t':
			lead++
		default:
			lead--
			for n := len(indent); n > 0; {
				style.step, n = n, style.step%n
			}
		}
	}
	style.tabs = lead > 0
	return style
}

func columns(indent string, tabWidth int) int {
	return len(indent) + strings.Count(indent, "\t")*(tabWidth-1)
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func isBlank(line string) bool { return strings.TrimLeft(line, blanks) == "" }
