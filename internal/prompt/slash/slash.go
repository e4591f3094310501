// Package slash holds the one table of built-in commands, such as /plan, and finds them in a message. It does no I/O.
//
// A command of the first kind sets something up and leaves the rest of the message to the model; Read takes those out.
// One of the second kind, such as /review or a user's own, is the message; Invocation splits it. Start with BuiltIn.
package slash

import (
	"slices"
	"strings"
	"unicode"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text/markdown"
)

// The built-in commands that are a whole message.
const (
	Context = "context"
	Init    = "init"
	Review  = "review"
)

// Command is a row of the table.
type Command struct {
	Name, ArgumentHint, Description string
	// take notes the command in a message, and returns what is left of its line. It is nil for a whole message.
	take func(message *Message, rest string) string
}

// BuiltIn lists the built-in commands.
var BuiltIn = []Command{
	{"model", "PROVIDER/NAME", "Answer with another model from here on", func(message *Message, rest string) string {
		message.Model, rest = cutWord(rest)
		message.AsksForModel = message.Model == ""
		return rest
	}},
	setsMode(agentproto.ModePlan, "Only look, and propose a plan"),
	setsMode(agentproto.ModeAutoEdit, "Change files without asking"),
	setsMode(agentproto.ModeAuto, "Change files and run sandboxed commands without asking"),
	setsMode(agentproto.ModeAgent, "Ask before changing files"),
	{"compact", "", "Summarize the conversation so far to free context", func(message *Message, rest string) string {
		message.Compact = true
		return rest
	}},
	{Context, "", "Show what fills the context window", nil},
	{Init, "[WISHES]", "Write or improve the repository's AGENTS.md", nil},
	{Review, "[BASE] [FOCUS]", "Review the uncommitted changes, or the branch against its base", nil},
}

func setsMode(mode agentproto.Mode, description string) Command {
	return Command{ModeName(mode), "", description, func(message *Message, rest string) string {
		message.Mode = mode
		return rest
	}}
}

// ModeName spells a mode as its command does.
func ModeName(mode agentproto.Mode) string {
	if mode == agentproto.ModeAutoEdit {
		return "auto-edit"
	}
	return string(mode)
}

// Find returns the built-in command of a name, in any letter case.
func Find(name string) (Command, bool) {
	i := slices.IndexFunc(BuiltIn, func(c Command) bool { return strings.EqualFold(c.Name, name) })
	if i < 0 {
		return Command{}, false
	}
	return BuiltIn[i], true
}

// Message is a message with its commands of the first kind taken out. Model and Mode are unset where none names them.
type Message struct {
	Text    string
	Model   string
	Mode    agentproto.Mode
	Compact bool
	// AsksForModel stands for a /model that names none.
	AsksForModel bool
}

// Read takes out the commands that a message begins with. Later lines are text, as they may have been pasted.
func Read(text string) (message Message) {
	message.Text = text
	for {
		line, below, _ := strings.Cut(strings.TrimLeft(message.Text, "\uFEFF\r\n"), "\n")
		rest, found := message.takeFrom(line)
		if !found {
			return message
		}
		message.Text = strings.Trim(rest+"\n"+below, "\r\n")
		if strings.TrimSpace(message.Text) == "" {
			message.Text = ""
		}
	}
}

// ReadLines is Read for a chat file, where a command may start any line outside a code block.
func ReadLines(text string) (message Message) {
	var fence markdown.Fence
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		if fence.Next(line) {
			lines = append(lines, line)
			continue
		}
		if rest, found := message.takeFrom(line); !found || rest != "" {
			lines = append(lines, strings.TrimRight(rest, " \t"))
		}
	}
	message.Text = strings.TrimSpace(strings.Join(lines, "\n"))
	return message
}

// takeFrom notes the commands that a line begins with, and returns the rest of it.
func (m *Message) takeFrom(line string) (rest string, found bool) {
	for {
		name, words := Invocation(line)
		command, _ := Find(name)
		if command.take == nil {
			return line, found
		}
		line, found = command.take(m, words), true
	}
}

// Invocation splits "/NAME words". The name is "" where the text begins with anything else, such as /etc/hosts.
func Invocation(text string) (name, words string) {
	word, words := cutWord(strings.TrimLeft(text, "\uFEFF\r\n"))
	name, hasSlash := strings.CutPrefix(word, "/")
	if !hasSlash || name == "" || strings.ContainsAny(name, `/\`) {
		return "", ""
	}
	return name, words
}

func cutWord(s string) (word, rest string) {
	if end := strings.IndexFunc(s, unicode.IsSpace); end >= 0 {
		return s[:end], strings.TrimSpace(s[end:])
	}
	return s, ""
}
