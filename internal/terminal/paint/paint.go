// Package paint makes text fit for a terminal: harmless, coloured and wrapped. Start at Brush.Paint.
package paint

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"agent-ls/internal/text"
)

// Style is the parameter of an ANSI colour code. Only the terminal's own palette is used, which suits any background.
type Style string

// The styles.
const (
	Normal    Style = ""
	Bold      Style = "1"
	Dim       Style = "2"
	Italic    Style = "3"
	Underline Style = "4"
	Struck    Style = "9"
	Red       Style = "31"
	Green     Style = "32"
	Yellow    Style = "33"
	Magenta   Style = "35"
	Cyan      Style = "36"
)

// With combines two styles.
func (s Style) With(other Style) Style { return Style(strings.Trim(string(s+";"+other), ";")) }

// Brush paints for one output.
type Brush struct{ Coloured bool }

// Paint escapes the control characters in s, and colours it if the output has colours. All text must pass through it,
// so that a model or a file cannot send commands to the terminal.
func (b Brush) Paint(look Style, s string) string {
	s = text.Printable(s)
	if !b.Coloured || look == Normal || s == "" {
		return s
	}
	return "\x1b[" + string(look) + "m" + s + "\x1b[0m"
}

// Row paints s as one line, whatever it holds.
func (b Brush) Row(look Style, s string) string {
	return b.Paint(look, strings.NewReplacer("\n", `\n`, "\t", " ").Replace(text.Printable(s)))
}

// Block paints s as wrapped lines. The first starts with the painted prefix, and the others are indented as far.
func (b Brush) Block(look Style, prefix, s string, width int) (lines []string) {
	indent := strings.Repeat(" ", Width(prefix))
	for line := range strings.SplitSeq(strings.TrimRight(text.Printable(s), "\n"), "\n") {
		for _, row := range Wrap(ExpandTabs(line), width-len(indent)) {
			lines = append(lines, prefix+b.Paint(look, row))
			prefix = indent
		}
	}
	return lines
}

// Width is the number of columns that painted text takes.
func Width(painted string) int { return ansi.StringWidth(painted) }

// ExpandTabs replaces tabs, whose width would depend on the terminal and on the column.
func ExpandTabs(s string) string { return strings.ReplaceAll(s, "\t", "    ") }

// Wrap breaks a line at spaces. A longer word is left whole, so that a path or a URL can be copied in one piece.
func Wrap(line string, width int) (rows []string) {
	start, end, used := 0, 0, 0
	for word := range strings.SplitSeq(line, " ") {
		size := Width(word)
		if used > 0 && size > 0 && size <= width && used+size > width {
			rows = append(rows, strings.TrimRight(line[start:end], " "))
			start, used = end, 0
		}
		end, used = end+len(word)+1, used+size+1
	}
	return append(rows, line[start:])
}

// Break cuts a painted line into rows of at most width columns. Each row opens and closes its own colour.
func Break(painted string, width int) []string {
	if Width(painted) <= width {
		return []string{painted}
	}
	const reset = "\x1b[0m"
	rows, open := strings.Split(ansi.Hardwrap(painted, max(width, 2), true), "\n"), ""
	for i := range rows {
		rows[i] = open + rows[i]
		open = ""
		if start := strings.LastIndex(rows[i], "\x1b["); start >= 0 && !strings.HasPrefix(rows[i][start:], reset) {
			open = rows[i][start : start+strings.IndexByte(rows[i][start:], 'm')+1]
			rows[i] += reset
		}
	}
	return rows
}

// Fit shortens a painted line to width columns.
func Fit(painted string, width int) string { return ansi.Truncate(painted, max(width, 1), "…") }
