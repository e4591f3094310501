package lsptest

import (
	"slices"
	"strings"

	"agent-ls/internal/json"
	"agent-ls/internal/text"
)

// Command is what a code action or a lens runs.
type Command struct {
	Title     string            `json:"title"`
	Command   string            `json:"command"`
	Arguments []json.RawMessage `json:"arguments"`
}

// Lines is the range from the start of one line to the start of another, counted from 0.
func Lines(first, end int) text.Range {
	return text.Range{Start: text.Position{Line: first}, End: text.Position{Line: end}}
}

// Menu asks for the code actions of a range, with the given context.
func (e *Editor) Menu(name string, at text.Range, context Args) (menu []Command) {
	e.t.Helper()
	params := Args{"textDocument": Args{"uri": e.URI(name)}, "range": at, "context": context}
	for _, action := range Must[[]struct{ Command Command }](e, "textDocument/codeAction", params) {
		menu = append(menu, action.Command)
	}
	return menu
}

// Titles lists a menu's titles without their "Agent: ".
func Titles(menu []Command) (titles []string) {
	for _, command := range menu {
		titles = append(titles, strings.TrimPrefix(command.Title, "Agent: "))
	}
	return titles
}

// AwaitAction waits until the menu has an action whose title starts with the given text.
func (e *Editor) AwaitAction(name string, at text.Range, title string) Command {
	e.t.Helper()
	var menu []Command
	index := -1
	e.Await("the action "+title, func() bool {
		menu = e.Menu(name, at, Args{})
		index = slices.IndexFunc(Titles(menu), func(t string) bool { return strings.HasPrefix(t, title) })
		return index >= 0
	})
	return menu[index]
}

// Pick waits for an action, and runs it.
func (e *Editor) Pick(name string, at text.Range, title string) {
	e.t.Helper()
	e.Run(e.AwaitAction(name, at, title))
}

// Run sends workspace/executeCommand.
func (e *Editor) Run(command Command) {
	e.t.Helper()
	Must[any](e, "workspace/executeCommand", command)
}
