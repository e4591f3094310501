package chat

import (
	"cmp"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"mvdan.cc/sh/v3/shell"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/terminal/paint"
)

// press gives a key to the first part of the screen that wants it.
func (a *app) press(key tea.KeyPressMsg) {
	name := key.String()
	a.hint = ""
	switch {
	case a.leaving:
	case name == "ctrl+z":
		a.do(tea.Suspend)
	case name == "ctrl+l":
		a.do(tea.Sequence(tea.Raw("\x1b[H\x1b[2J"), tea.ClearScreen))
	case a.dialog != nil:
		a.pressInDialog(key)
	case a.pressInQuestion(name, key.Text):
	case a.pressInSuggestions(name):
	default:
		a.pressInInput(key)
		a.suggest()
		a.afterTyping()
	}
	a.lastKeyAt = time.Now()
}

func (a *app) pressInInput(key tea.KeyPressMsg) {
	wasWarned := a.warnedOfLeaving
	a.warnedOfLeaving = false
	switch name := key.String(); name {
	case "enter":
		if a.input.cursor > 0 && a.input.cells[a.input.cursor-1].text == `\` {
			a.input.cells[a.input.cursor-1].text = "\n"
		} else {
			a.submit()
		}
	case "ctrl+j", "alt+enter", "shift+enter":
		a.input.insert("\n")
	case "up", "ctrl+p":
		a.moveUp(1)
	case "down", "ctrl+n":
		a.moveUp(-1)
	case "esc":
		a.stopTurn()
	case "ctrl+c":
		a.interrupt(wasWarned)
	case "shift+tab":
		modes := agentproto.Modes()
		a.setMode(modes[(slices.Index(modes, a.mode)+1)%len(modes)])
	case "ctrl+r":
		a.searchHistory()
	case "ctrl+o":
		a.showWholeOutput()
	case "ctrl+g":
		a.editElsewhere()
	default:
		if name == "ctrl+d" && a.input.isEmpty() {
			a.leave()
		}
		a.input.edit(key)
	}
}

func (a *app) moveUp(rows int) {
	if !a.input.moveRows(-rows, a.textWidth()-2) {
		a.history.recall(&a.input, rows)
	}
}

// interrupt ends the smallest thing that there is to end: the message, the turn, or the program.
func (a *app) interrupt(wasWarned bool) {
	switch {
	case !a.input.isEmpty():
		a.history.add(a.input.text())
		a.input.clear()
		a.hint = "Up brings the message back."
	case a.turn != nil && !a.turn.stopped:
		a.stopTurn()
	case wasWarned:
		a.leave()
	default:
		a.hint, a.warnedOfLeaving = "Press Ctrl-C again to leave.", true
	}
}

func (a *app) paste(text string) {
	a.hint, a.lastKeyAt = "", time.Now()
	if a.dialog != nil {
		a.dialog.input.paste(strings.TrimSpace(text))
		a.dialog.filter()
		return
	}
	a.pressInQuestion("", "")
	a.input.paste(text)
	a.suggest()
	a.afterTyping()
}

// editElsewhere opens the message in the user's editor.
func (a *app) editElsewhere() {
	fallback := "vi"
	if runtime.GOOS == "windows" {
		fallback = "notepad"
	}
	editor, err := shell.Fields(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), fallback), nil)
	if err != nil || len(editor) == 0 {
		a.say(paint.Red, "VISUAL or EDITOR does not hold a command.")
		return
	}
	file, err := os.CreateTemp("", "agent-ls-*.md")
	if err == nil {
		_, err = file.WriteString(a.input.text())
		err = cmp.Or(err, file.Close())
	}
	if err != nil {
		a.say(paint.Red, "The message could not be written for the editor: "+err.Error())
		return
	}
	a.do(tea.ExecProcess(exec.Command(editor[0], append(editor[1:], file.Name())...), func(err error) tea.Msg {
		edited, readErr := os.ReadFile(file.Name())
		_ = os.Remove(file.Name()) // It is in the folder for temporary files.
		return action(func() {
			if err := cmp.Or(err, readErr); err != nil {
				a.say(paint.Red, "The editor failed, so the message is as it was: "+err.Error())
				return
			}
			a.input.clear()
			a.input.paste(strings.TrimRight(string(edited), "\r\n"))
		})
	}))
}
