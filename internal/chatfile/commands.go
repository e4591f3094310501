package chatfile

import (
	"slices"
	"strings"
	"unicode"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text/markdown"
)

// Command is a word such as /plan at the start of a line of a message.
type Command struct {
	Name, Help string
	// apply changes the prompt, and returns what is left of the line for the model.
	apply func(prompt *Prompt, rest string) string
}

const (
	// brokenMarker looks like markerOpening to a reader, but not to the parser.
	brokenMarker = "<!-- agent-ls :"
)

// Commands lists every command.
var Commands = []Command{
	{"/model", "Answer with another model from here on", func(prompt *Prompt, rest string) string {
		prompt.Model, rest = cutWord(rest)
		return rest
	}},
	{"/plan", "Only look, and propose a plan", setsMode(agentproto.ModePlan)},
	{"/auto-edit", "Change files without asking", setsMode(agentproto.ModeAutoEdit)},
	{"/auto", "Change files and run sandboxed commands without asking", setsMode(agentproto.ModeAuto)},
	{"/agent", "Ask before changing files", setsMode(agentproto.ModeAgent)},
	{"/compact", "Summarize the conversation so far to free context", func(prompt *Prompt, rest string) string {
		prompt.Compact = true
		return rest
	}},
}

func setsMode(mode agentproto.Mode) func(*Prompt, string) string {
	return func(prompt *Prompt, rest string) string {
		prompt.Mode = mode
		return rest
	}
}

// Prompt is a message with its commands taken out. Model and Mode are unset where none names them.
type Prompt struct {
	Text    string
	Model   string
	Mode    agentproto.Mode
	Compact bool
}

// commandIn returns the command that a line starts with and the rest of the line, or nil and the whole line.
func commandIn(line string) (command *Command, rest string) {
	name, rest := cutWord(line)
	if i := slices.IndexFunc(Commands, func(c Command) bool { return c.Name == name }); i >= 0 {
		return &Commands[i], rest
	}
	return nil, line
}

func cutWord(s string) (word, rest string) {
	if end := strings.IndexFunc(s, unicode.IsSpace); end >= 0 {
		return s[:end], strings.TrimSpace(s[end:])
	}
	return s, ""
}

// ReadPrompt finds the commands of a message, outside its code blocks.
func ReadPrompt(message string) (prompt Prompt) {
	var fence markdown.Fence
	var lines []string
	for line := range strings.SplitSeq(message, "\n") {
		if fence.Next(line) {
			lines = append(lines, line)
			continue
		}
		command, rest := commandIn(line)
		if command != nil {
			rest = command.apply(&prompt, rest)
		}
		if command == nil || rest != "" {
			lines = append(lines, strings.TrimRight(rest, " \t"))
		}
	}
	prompt.Text = strings.TrimSpace(strings.Join(lines, "\n"))
	return prompt
}

// Inert escapes text from elsewhere, so that in a message none of its lines counts as a command or as a heading of
// the chat format.
func Inert(text string) string {
	var fence markdown.Fence
	var out strings.Builder
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		quoted := fence.Next(line)
		if command, _ := commandIn(line); command != nil && !quoted {
			out.WriteString(`\`)
		}
		out.WriteString(escapeLine(line, quoted))
	}
	if closing := fence.Closing(); closing != "" {
		out.WriteString("\n" + closing)
	}
	return strings.TrimRight(out.String(), "\n")
}

// escapeLine keeps a line from being parsed, or rendered, as a heading of the chat format. It adds a backslash, or in
// a code block, where a backslash would show, a space.
func escapeLine(line string, quoted bool) string {
	// Every marker is broken, since a formatter could turn its line into a heading and so forge an answer.
	line = strings.ReplaceAll(line, markerOpening, brokenMarker)
	body := strings.TrimLeft(line, " \t\uFEFF")
	word := strings.TrimLeft(body, "# \t")
	hasOurTitle := strings.TrimRight(word, "# \t\r\n") == "You" || strings.HasPrefix(word, "Agent") && strings.Contains(word, brokenMarker)
	looksLikeOurs := strings.HasPrefix(body, conflictMark) || strings.HasPrefix(body, "#") && hasOurTitle
	switch {
	case !looksLikeOurs || quoted && body != line:
		return line
	case quoted:
		return " " + line
	}
	return `\` + body
}
