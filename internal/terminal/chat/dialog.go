package chat

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"agent-ls/internal/terminal/paint"
	"agent-ls/internal/text"
)

const listRows = 8

type choice struct {
	label, detail string
	pick          func()
}

// list is choices, of which one is selected.
type list struct {
	choices  []choice
	selected int
}

// move reports whether the key is one that moves the selection.
func (l *list) move(key string) bool {
	size := max(len(l.choices), 1)
	switch key {
	case "up", "ctrl+p":
		l.selected = (l.selected + size - 1) % size
	case "down", "ctrl+n":
		l.selected = (l.selected + 1) % size
	default:
		return false
	}
	return true
}

func (a *app) drawList(l *list, height int) (lines []string) {
	height = max(min(height-1, listRows), 1)
	first := max(l.selected-height+1, 0)
	shown := slices.Clone(l.choices[first:min(first+height, len(l.choices))])
	labelWidth := 0
	for i, c := range shown {
		look, mark, room := paint.Normal, "  ", a.textWidth()
		if first+i == l.selected {
			look, mark = paint.Bold.With(paint.Cyan), "› "
		}
		if c.detail != "" {
			room -= min(paint.Width(c.detail)+2, room/3)
		}
		shown[i].label = paint.Fit(a.Row(look, mark+text.Cut(c.label, foldedBytes)), room)
		labelWidth = max(labelWidth, paint.Width(shown[i].label))
	}
	for _, c := range shown {
		if c.detail != "" {
			c.label += strings.Repeat(" ", labelWidth-paint.Width(c.label)+2) + a.Row(paint.Dim, c.detail)
		}
		lines = append(lines, paint.Fit(c.label, a.textWidth()))
	}
	if len(shown) < len(l.choices) {
		lines = append(lines, a.Paint(paint.Dim, fmt.Sprintf("  %d of %d", l.selected+1, len(l.choices))))
	}
	return lines
}

// dialog asks for one of some choices, which typing narrows, or for a line of text.
type dialog struct {
	title, placeholder string
	input              input
	all                []choice
	list               list
	// enter takes the typed text where no choice matches it. It may be nil.
	enter func(typed string)
}

func (a *app) choose(title string, choices []choice) {
	a.dialog = &dialog{title: title, placeholder: "Type to filter. Enter picks, Esc cancels.", all: choices}
	a.dialog.filter()
}

func (a *app) askFor(title, placeholder string, enter func(typed string)) {
	a.dialog = &dialog{title: title, placeholder: placeholder, enter: enter}
}

func (d *dialog) filter() {
	words := strings.Fields(strings.ToLower(d.input.text()))
	d.list = list{choices: slices.DeleteFunc(slices.Clone(d.all), func(c choice) bool {
		row := strings.ToLower(c.label + " " + c.detail)
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(row, word) })
	})}
}

func (a *app) pressInDialog(key tea.KeyPressMsg) {
	d := a.dialog
	switch name := key.String(); {
	case name == "esc" || name == "ctrl+c":
		a.dialog = nil
	case name == "enter" && len(d.list.choices) > 0:
		a.dialog = nil
		d.list.choices[d.list.selected].pick()
	case name == "enter" && d.enter != nil:
		a.dialog = nil
		d.enter(strings.TrimSpace(d.input.text()))
	case !d.list.move(name):
		d.input.edit(key)
		d.filter()
	}
}
