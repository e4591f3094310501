package chat

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"agent-ls/internal/terminal/paint"
)

// scrollback holds painted lines on their way to the terminal. Bubble Tea runs commands in any order, and garbles a
// print that does not fit above the frame, so they go in small batches, one at a time.
type scrollback struct {
	waiting  []string
	printing bool
	// endsInGap says that the last line is empty.
	endsInGap bool
}

func (s *scrollback) isBusy() bool { return s.printing || len(s.waiting) > 0 }

// batchRows is the part of the screen that the frame leaves free for printing.
func (a *app) batchRows() int { return max(a.height/4, 1) }

// textWidth leaves the last column free, where terminals differ on whether the cursor has wrapped.
func (a *app) textWidth() int { return a.width - 1 }

func (a *app) print(painted ...string) {
	if a.leaving {
		return
	}
	for _, line := range painted {
		a.scrollback.waiting = append(a.scrollback.waiting, a.printable(paint.ExpandTabs(line))...)
		a.scrollback.endsInGap = line == ""
	}
}

// printable leaves a long line for the terminal to wrap, so that it is copied as one line. It breaks one whose rows
// would not fit a batch, or cannot be counted because a wide character may fall on the edge.
func (a *app) printable(line string) []string {
	if rows := a.rowsOf(line); rows > 1 && (rows > a.batchRows() || strings.ContainsFunc(line, mayBeWide)) {
		return paint.Break(line, a.textWidth())
	}
	return []string{line}
}

func (a *app) rowsOf(line string) int { return max(paint.Width(line)-1, 0)/a.width + 1 }

// resize fits the lines that still wait to the new size.
func (a *app) resize(width, height int) {
	a.width, a.height = max(width, 10), max(height, 2)
	var fitted []string
	for _, line := range a.scrollback.waiting {
		fitted = append(fitted, a.printable(line)...)
	}
	a.scrollback.waiting = fitted
}

// gap starts a new paragraph.
func (a *app) gap() {
	a.transcript.lastCall, a.transcript.inCalls = nil, false
	if !a.scrollback.endsInGap {
		a.print("")
	}
}

// say prints a paragraph of our own.
func (a *app) say(look paint.Style, plain string) {
	a.gap()
	a.print(a.Block(look, "", plain, a.textWidth())...)
}

// flush prints the next batch, and ends the program after the last.
func (a *app) flush() {
	s := &a.scrollback
	if s.printing {
		return
	}
	if len(s.waiting) == 0 {
		if a.leaving {
			a.do(tea.Quit)
		}
		return
	}
	var batch []string
	for room := a.batchRows(); len(s.waiting) > 0; {
		line, rows := s.waiting[0], a.rowsOf(s.waiting[0])
		if rows > room && len(batch) > 0 {
			break
		}
		batch, s.waiting, room = append(batch, line), s.waiting[1:], room-rows
	}
	if len(batch) == 1 && batch[0] == "" {
		batch[0] = " " // Bubble Tea skips an empty print.
	}
	s.printing = true
	a.do(tea.Sequence(tea.Println(strings.Join(batch, "\n")), func() tea.Msg { return action(func() { s.printing = false }) }))
}

func mayBeWide(r rune) bool { return r > unicode.MaxASCII && paint.Width(string(r)) != 1 }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// shortPath writes the home folder as ~.
func shortPath(path string) string {
	home, _ := os.UserHomeDir()
	if inHome, err := filepath.Rel(home, path); err == nil && filepath.IsLocal(inHome) {
		return filepath.Join("~", inHome)
	}
	return path
}

func last[T any](items []T, n int) []T { return items[max(len(items)-max(n, 0), 0):] }
