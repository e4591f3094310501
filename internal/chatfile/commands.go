package chatfile

import (
	"slices"
	"strings"
	"unicode"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text/markdown"
)

// Command is a line of a message that sets something.
type Command struct {
	Name, Help string
}

const (
	autoEditCommand = "/auto-edit"
	brokenMarker    = "<!-- agent-ls :"
)

// Commands lists them all.
func Commands() []Command {
	return []Command{
		{"/model", "Answer with another model from here on"},
		{"/plan", "Only look, and propose a plan"},
		{autoEditCommand, "Change files without asking"},
		{"/agent", "Ask before changing files (the default)"},
		{"/compact", "Summarize the conversation so far to free context"},
	}
}

// Prompt is a message with its commands taken out. Model and Mode are unset where none names them.
type Prompt struct {
	Text    string
	Model   string
	Mode    agentproto.Mode
	Compact bool
}

func commandIn(line string) (name, rest string) {
	name, rest = cutWord(line)
	if !strings.HasPrefix(name, "/") || !slices.ContainsFunc(Commands(), func(c Command) bool { return c.Name == name }) {
		return "", line
	}
	return name, rest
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
		name, rest := commandIn(line)
		switch name {
		case "/model":
			prompt.Model, rest = cutWord(rest)
		case "/plan":
			prompt.Mode = agentproto.ModePlan
		case autoEditCommand:
			prompt.Mode = agentproto.ModeAutoEdit
		case "/agent":
			prompt.Mode = agentproto.ModeAgent
		case "/compact":
			prompt.Compact = true
		}
		if name == "" || rest != "" {
			lines = append(lines, strings.TrimRight(rest, " \t"))
		}
	}
	prompt.Text = strings.TrimSpace(strings.Join(lines, "\n"))
	return prompt
}

// Grants counts the messages that turn on auto-edit.
func (f File) Grants() (n int) {
	for _, e := range f.Exchanges {
		if strings.Contains(e.Message.Text, autoEditCommand) && ReadPrompt(e.Message.Text).Mode == agentproto.ModeAutoEdit {
			n++
		}
	}
	return n
}

// GrantsOnDisk is the most Grants that a file's text can have once an editor has decoded it.
// Editors turn a lone CR into a line end, and some read UTF-16 that has no BOM.
func GrantsOnDisk(saved string) int {
	return max(Parse(saved).Grants(), Parse(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "").Replace(saved)).Grants())
}

// Inert returns text for a message in which no line is a command or a heading of ours.
func Inert(text string) string {
	var fence markdown.Fence
	var out strings.Builder
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		quoted := fence.Next(line)
		if name, _ := commandIn(line); name != "" && !quoted {
			out.WriteString(`\`)
		}
		out.WriteString(escapeLine(line, quoted))
	}
	if closing := fence.Closing(); closing != "" {
		out.WriteString("\n" + closing)
	}
	return strings.TrimRight(out.String(), "\n")
}

// escapeLine keeps a line from being read, or shown, as a heading of ours.
// In a code block a space does that with the least harm.
func escapeLine(line string, quoted bool) string {
	// A formatter can make a heading of other text, but with no marker that only stops the sending.
	line = strings.ReplaceAll(line, markerOpening, brokenMarker)
	body := strings.TrimLeft(line, " \t\uFEFF")
	word := strings.TrimLeft(body, "# \t")
	looksLikeOurs := strings.HasPrefix(body, conflictMark) ||
		strings.HasPrefix(body, "#") && (strings.TrimRight(word, "# \t\r\n") == "You" || strings.HasPrefix(word, "Agent") && strings.Contains(word, brokenMarker))
	switch {
	case !looksLikeOurs || quoted && body != line:
		return line
	case quoted:
		return " " + line
	}
	return `\` + body
}
