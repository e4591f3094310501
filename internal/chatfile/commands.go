package chatfile

import (
	"strings"

	"agent-ls/internal/prompt/slash"
	"agent-ls/internal/text/markdown"
)

// brokenMarker looks like markerOpening to a reader, but not to the parser.
const brokenMarker = "<!-- agent-ls :"

// Inert escapes text from elsewhere, so that in a message none of its lines counts as a command or as a heading of
// the chat format.
func Inert(text string) string {
	var fence markdown.Fence
	var out strings.Builder
	isOpening := true
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		quoted := fence.Next(line)
		// A built-in command counts at the start of any line. One of the user's own counts where it opens the message.
		name, _ := slash.Invocation(line)
		_, isBuiltIn := slash.Find(name)
		opening, _ := slash.Invocation(strings.TrimSpace(line))
		if !quoted && (isBuiltIn || isOpening && opening != "") {
			out.WriteString(`\`)
		}
		isOpening = isOpening && strings.TrimSpace(line) == ""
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
