package chatfile

import (
	"regexp"
	"sync"

	"agent-ls/internal/prompt/slash"
)

// wasEdited reports whether the user has changed a message since it was answered. Sending it again removes the
// exchanges after it, so a formatter's changes must not count. Nor does a change of a message whose turn is not
// stored here: it cannot be told from a formatter's, and the file is the only copy of those exchanges.
func (c *Chats) wasEdited(exchange Exchange) bool {
	if exchange.Answer == nil || exchange.Answer.Sum == Sum(exchange.Message.Text) {
		return false
	}
	start, isStored := c.session.TurnStart(exchange.Answer.Conversation, exchange.Answer.Turn)
	if !isStored {
		return false
	}
	now := slash.ReadLines(exchange.Message.Text).Text
	onlyCommandsChanged := Sum(now) == Sum(start.Said)
	return onlyCommandsChanged || withoutStyle(now) != withoutStyle(start.Said)
}

// style matches what Markdown formatters rewrite: the markers of lists, rules and table rows, emphasis and
// escapes, and the quotes and separators of the code in a code block.
var style = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t>]*(?:[-+*]|\d+[.)])[ \t]|^[-=:| \t]+$|[\s*_\\'"#>|~<;,()` + "`]")
})

func withoutStyle(message string) string { return style().ReplaceAllString(message, "") }
