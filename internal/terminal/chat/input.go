package chat

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"agent-ls/internal/terminal/paint"
)

// A paste with more lines or bytes than this is shown as one label.
const (
	foldedLines = 8
	foldedBytes = 1000
)

// input is the text that is being typed. It is not Bubbles' textarea, which turns a pasted tab into spaces, drops lines
// after the 10,000th, and searches the PATH for clipboard programs at each start of the server.
type input struct {
	cells []cell
	// cursor is the index of the cell that it stands before.
	cursor int
	// killed is what Ctrl-Y puts back.
	killed []cell
	secret bool
}

// cell is what the cursor passes in one move: a character, or a whole folded paste.
type cell struct {
	text string
	// label is shown in place of a folded paste.
	label string
}

func join(cells []cell) string {
	var joined strings.Builder
	for _, c := range cells {
		joined.WriteString(c.text)
	}
	return joined.String()
}

func (in *input) text() string  { return join(in.cells) }
func (in *input) isEmpty() bool { return len(in.cells) == 0 }
func (in *input) clear()        { in.cells, in.cursor = nil, 0 }

func (in *input) set(text string) {
	in.clear()
	in.insert(text)
}

func (in *input) insert(text string) {
	var cells []cell
	for text != "" {
		character, _ := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
		cells, text = append(cells, cell{text: character}), text[len(character):]
	}
	in.insertCells(cells...)
}

func (in *input) insertCells(cells ...cell) {
	in.cells = slices.Insert(in.cells, in.cursor, cells...)
	in.cursor += len(cells)
}

// paste inserts text, and folds it if it is long. Terminals send a pasted line break as CR.
func (in *input) paste(text string) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.ToValidUTF8(text, "\uFFFD"))
	lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	if lines > foldedLines || len(text) > foldedBytes {
		in.insertCells(cell{text, fmt.Sprintf("[%s, %s]", count(lines, "pasted line"), count(len(text), "byte"))})
	} else {
		in.insert(text)
	}
}

// edit applies the keys of a shell's line editor.
func (in *input) edit(key tea.KeyPressMsg) {
	previous, next := max(in.cursor-1, 0), min(in.cursor+1, len(in.cells))
	switch key.String() {
	case "left", "ctrl+b":
		in.cursor = previous
	case "right", "ctrl+f":
		in.cursor = next
	case "alt+left", "ctrl+left", "alt+b":
		in.cursor = in.wordStart()
	case "alt+right", "ctrl+right", "alt+f":
		in.cursor = in.wordEnd()
	case "home", "ctrl+a":
		in.cursor = in.back(in.cursor, isInLine)
	case "end", "ctrl+e":
		in.cursor = in.forward(in.cursor, isInLine)
	case "backspace", "shift+backspace", "ctrl+h":
		in.remove(previous, in.cursor)
	case "delete", "ctrl+d":
		in.remove(in.cursor, next)
	case "ctrl+w", "alt+backspace", "ctrl+backspace":
		in.killed = in.remove(in.wordStart(), in.cursor)
	case "alt+d":
		in.killed = in.remove(in.cursor, in.wordEnd())
	case "ctrl+u":
		in.killed = in.remove(min(in.back(in.cursor, isInLine), previous), in.cursor)
	case "ctrl+k":
		in.killed = in.remove(in.cursor, max(in.forward(in.cursor, isInLine), next))
	case "ctrl+y":
		in.insertCells(in.killed...)
	default:
		in.insert(key.Text)
	}
}

func (in *input) remove(from, to int) (removed []cell) {
	removed = slices.Clone(in.cells[from:to])
	in.cells, in.cursor = slices.Delete(in.cells, from, to), from
	return removed
}

func isInLine(c cell) bool { return c.text != "\n" }
func isSpace(c cell) bool  { return strings.TrimSpace(c.text) == "" }
func isInWord(c cell) bool { return !isSpace(c) }

func (in *input) wordStart() int { return in.back(in.back(in.cursor, isSpace), isInWord) }
func (in *input) wordEnd() int   { return in.forward(in.forward(in.cursor, isSpace), isInWord) }

func (in *input) back(from int, passes func(cell) bool) int {
	for from > 0 && passes(in.cells[from-1]) {
		from--
	}
	return from
}

func (in *input) forward(from int, passes func(cell) bool) int {
	for from < len(in.cells) && passes(in.cells[from]) {
		from++
	}
	return from
}

type place struct{ column, row int }

// layOut wraps the text between words. It returns the rows, and the place of each cell and of the end.
func (in *input) layOut(brush paint.Brush, width int) (rows []string, places []place) {
	rows = []string{""}
	column := 0
	for i, c := range in.cells {
		shown := in.paintCell(brush, c, width)
		needed := paint.Width(shown)
		if i > 0 && isSpace(in.cells[i-1]) && c.label == "" {
			word := paint.Width(join(in.cells[i:in.forward(i, func(c cell) bool { return isInWord(c) && c.label == "" })]))
			if word <= width {
				needed = max(needed, word)
			}
		}
		if column > 0 && column+needed > width {
			rows, column = append(rows, ""), 0
		}
		places = append(places, place{column, len(rows) - 1})
		rows[len(rows)-1] += shown
		column += paint.Width(shown)
		if c.text == "\n" {
			rows, column = append(rows, ""), 0
		}
	}
	return rows, append(places, place{column, len(rows) - 1})
}

func (in *input) paintCell(brush paint.Brush, c cell, width int) string {
	switch {
	case in.secret:
		return "*"
	case c.label != "":
		return paint.Fit(brush.Paint(paint.Cyan, c.label), width)
	case c.text == "\n":
		return ""
	}
	return brush.Paint(paint.Normal, paint.ExpandTabs(c.text))
}

// draw returns at most height rows, and where in them the cursor is.
func (in *input) draw(brush paint.Brush, width, height int) (rows []string, column, row int) {
	rows, places := in.layOut(brush, width)
	cursor := places[in.cursor]
	first := max(cursor.row-height+1, 0)
	return rows[first:min(first+height, len(rows))], cursor.column, cursor.row - first
}

// moveRows moves the cursor up or down, and reports whether there was a row to go to.
func (in *input) moveRows(by, width int) (moved bool) {
	_, places := in.layOut(paint.Brush{}, width)
	from := places[in.cursor]
	for i, to := range places {
		if to.row == from.row+by && to.column <= from.column {
			in.cursor, moved = i, true
		}
	}
	return moved
}
