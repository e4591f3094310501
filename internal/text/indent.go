package text

import (
	"slices"
	"strings"
)

// wideTab is a tab width larger than any run of spaces. With it, leading tabs stay tabs and the spaces that align
// text after them stay spaces.
const wideTab = 1 << 12

// shift converts the indentation that the model sent into the file's.
type shift struct {
	tabWidth int
	columns  int               // how many columns to add, or to remove if negative
	tabs     bool              // whether the file indents with tabs
	known    map[string]string // from each indentation in old_text to the one that it matched
}

// findShift returns a shift that turns the indentation of every line of old_text into that of its line in the match
// m. It reports false if no single shift does.
func (p *pattern) findShift(w *window, m match) (shift, bool) {
	var sentIndents, fileIndents []string
	for i, line := range strings.Split(w.text[m.start:m.end], "\n") {
		if !isBlank(p.oldLines[i]) {
			sentIndents = append(sentIndents, indentOf(p.oldLines[i]))
			fileIndents = append(fileIndents, indentOf(line))
		}
	}
	if w.style == nil {
		w.style = new(styleOf(strings.Split(w.text, "\n")))
	}
	sent, file := styleOf(slices.Concat(p.oldLines, p.newLines)), *w.style
	if all := strings.Join(fileIndents, ""); all != "" {
		file.tabs = strings.Contains(all, "\t")
	} else if !file.tabs && file.step == 0 {
		file.tabs = sent.tabs
	}
	for _, width := range tabWidths(sent, file) {
		difference := columns(fileIndents[0], width) - columns(sentIndents[0], width)
		s := shift{width, difference, file.tabs, map[string]string{}}
		consistent := width != wideTab || s.columns%wideTab == 0
		for i, old := range sentIndents {
			consistent = consistent && columns(fileIndents[i], width)-columns(old, width) == s.columns
			s.known[old] = fileIndents[i]
		}
		if consistent {
			return s, true
		}
	}
	return shift{}, false
}

// tabWidths returns the numbers of spaces that a tab may stand for, the most likely first.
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

// apply shifts a line. It reports false if the line has less indentation than the shift removes.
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
	tabs bool // more lines are indented with tabs than with spaces
	step int  // the greatest common divisor of the indentations with spaces, or 0 if there are none
}

// styleOf works out how lines are indented.
func styleOf(lines []string) indentStyle {
	var style indentStyle
	tabsOverSpaces := 0
	for _, line := range lines {
		indent := indentOf(line)
		switch {
		case indent == "" || isBlank(line) || line[len(indent)] == '*' && indent[0] == ' ':
			// The stars of a block comment are aligned, not indented.
		case indent[0] == '\t':
			tabsOverSpaces++
		default:
			tabsOverSpaces--
			for n := len(indent); n > 0; {
				style.step, n = n, style.step%n
			}
		}
	}
	style.tabs = tabsOverSpaces > 0
	return style
}

func columns(indent string, tabWidth int) int {
	return len(indent) + strings.Count(indent, "\t")*(tabWidth-1)
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func isBlank(line string) bool { return strings.TrimLeft(line, blanks) == "" }

// Indentation is how a file is indented.
type Indentation struct{ style indentStyle }

// IndentationOf works out how lines are indented.
func IndentationOf(lines []string) Indentation { return Indentation{styleOf(lines)} }

// Apply changes the indentation of lines from spaces to tabs, or back, where the file uses the other. Spaces that align
// text after tabs stay.
func (in Indentation) Apply(lines []string) {
	const usualWidth = 4
	own := styleOf(lines)
	for i, line := range lines {
		indent := indentOf(line)
		rest := line[len(indent):]
		switch {
		case in.style.tabs && own.step > 1 && !own.tabs && !strings.Contains(indent, "\t"):
			width := own.step
			if width%usualWidth == 0 {
				width = usualWidth
			}
			lines[i] = strings.Repeat("\t", len(indent)/width) + indent[:len(indent)%width] + rest
		case !in.style.tabs && in.style.step > 0:
			width := in.style.step
			if width == 1 || width%usualWidth == 0 {
				width = usualWidth
			}
			lines[i] = strings.ReplaceAll(indent, "\t", strings.Repeat(" ", width)) + rest
		}
	}
}
