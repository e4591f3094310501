package chat

import (
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
)

// suggestions complete the word before the cursor.
type suggestions struct {
	list list
	// word is the one that they were last asked for. listedWord differs while the server's answer is on its way.
	word, listedWord string
}

func (a *app) wordBeforeCursor() (start int, word string) {
	start = a.input.back(a.input.cursor, func(c cell) bool { return isInWord(c) && c.label == "" })
	return start, join(a.input.cells[start:a.input.cursor])
}

// suggest brings the suggestions up to date with the input.
func (a *app) suggest() {
	s := &a.suggestions
	start, word := a.wordBeforeCursor()
	if a.history.depth > 0 && a.input.text() == a.history.entries[a.history.depth-1] {
		word = "" // Up and Down must go on through the history.
	}
	if word == s.word {
		return
	}
	s.word = word
	switch {
	case start == 0 && strings.HasPrefix(word, "/"):
		s.list, s.listedWord = list{choices: a.commandsLike(word[1:])}, word
		if word == "/" {
			a.loadCommands() // The user may have written a new one.
		}
	case strings.HasPrefix(word, "@"):
		a.suggestPaths(word)
	default:
		s.list, s.listedWord = list{}, ""
	}
}

// suggestAnew is for when the commands have changed while a list of them is open.
func (a *app) suggestAnew() {
	if s := &a.suggestions; strings.HasPrefix(s.word, "/") && s.listedWord == s.word {
		s.list = list{choices: a.commandsLike(s.word[1:])}
	}
}

func (a *app) commandsLike(part string) []choice {
	var exact, starting, containing []choice
	for _, c := range a.allCommands() {
		row := choice{strings.TrimSpace("/" + c.Name + " " + c.ArgumentHint), c.Description, func() { a.complete("/" + c.Name + " ") }}
		switch {
		case c.Name == part:
			exact = append(exact, row)
		case strings.HasPrefix(c.Name, part):
			starting = append(starting, row)
		case strings.Contains(c.Name, part):
			containing = append(containing, row)
		}
	}
	return slices.Concat(exact, starting, containing)
}

func (a *app) suggestPaths(word string) {
	// An error leaves the list empty, which is all that the user needs to know while typing.
	attempt(a, agentproto.MethodCompletePath, agentproto.CompletePathParams{Query: word[1:]}, func(found agentproto.CompletePathResult, _ error) {
		s := &a.suggestions
		if s.word != word {
			return
		}
		s.list, s.listedWord = list{}, word
		for _, path := range found.Paths {
			s.list.choices = append(s.list.choices, choice{label: path, pick: func() { a.complete(mention(path)) }})
		}
	})
}

// mention is how a message names a path. A folder gets no space after it, so that its files are suggested next.
func mention(path string) string {
	switch {
	case strings.ContainsAny(path, " \t"):
		return `@"` + path + `" `
	case strings.HasSuffix(path, "/"):
		return "@" + path
	}
	return "@" + path + " "
}

func (a *app) complete(replacement string) {
	start, _ := a.wordBeforeCursor()
	a.input.remove(start, a.input.cursor)
	a.input.insert(replacement)
	a.suggest()
}

// pressInSuggestions reports whether it used the key.
func (a *app) pressInSuggestions(key string) bool {
	s := &a.suggestions
	if len(s.list.choices) == 0 {
		return false
	}
	selected := s.list.choices[s.list.selected]
	switch key {
	case "esc":
		s.list = list{}
	case "tab":
		selected.pick()
	case "enter":
		// A path that is typed out, or is newer than the list, is sent as it stands.
		if s.listedWord != s.word || s.word == "@"+selected.label {
			return false
		}
		// A command runs at once, unless it was only begun and takes arguments.
		name, arguments, _ := strings.Cut(selected.label, " ")
		runs := s.word[0] == '/' && (s.word == name || arguments == "")
		selected.pick()
		return !runs
	default:
		return s.list.move(key)
	}
	return true
}
