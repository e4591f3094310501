package answer

import (
	"strings"

	"agent-ls/internal/terminal/paint"
)

const columnGap = "  "

// endTable draws the rows that were held back: as columns if they fit, and else as a record for each row.
func (s *Stream) endTable(width int) (lines []string) {
	source := s.table
	s.table = nil
	if len(source) < 3 || !syntax().tableRule.MatchString(source[1]) {
		return source
	}
	rows := [][]string{s.cells(source[0], paint.Bold)}
	for _, line := range source[2:] {
		rows = append(rows, s.cells(line, paint.Normal))
	}
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], paint.Width(cell))
		}
	}
	var rules []string
	for _, columns := range widths {
		rules = append(rules, strings.Repeat("─", columns))
	}
	rule := s.Brush.Paint(paint.Dim, strings.Join(rules, columnGap))
	if paint.Width(rule) > width {
		return records(rows[0], rows[1:], width)
	}
	for i, row := range rows {
		for j, cell := range row[:len(row)-1] {
			row[j] += strings.Repeat(" ", widths[j]-paint.Width(cell))
		}
		lines = append(lines, strings.Join(row, columnGap))
		if i == 0 {
			lines = append(lines, rule)
		}
	}
	return lines
}

func (s *Stream) cells(line string, look paint.Style) []string {
	const escapedBar = "\x00" // The line is printable, so it has no NUL of its own.
	line = strings.ReplaceAll(strings.TrimSpace(line), `\|`, escapedBar)
	cells := strings.Split(strings.TrimSuffix(line[1:], "|"), "|")
	for i, cell := range cells {
		cells[i] = s.spans(strings.ReplaceAll(strings.TrimSpace(cell), escapedBar, "|"), look)
	}
	return cells
}

func records(header []string, rows [][]string, width int) (lines []string) {
	for _, row := range rows {
		first := "- "
		for i, cell := range row {
			if i < len(header) && header[i] != "" {
				cell = header[i] + ": " + cell
			}
			lines = append(lines, hang(first, "    ", cell, width-2)...)
			first = "  "
		}
	}
	return lines
}
