package chatfile

import (
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/prompt/slash"
	"agent-ls/internal/workspace/mirror"
)

// A command that loosens the mode or changes the model, a grant, counts only where a person typed it. A chat file has no
// client to say so, and can come from anywhere, a cloned repository included. So here a grant counts as typed where
// the buffer holds more of them than came with the file.

// grants counts the messages that have each grant, by its spelling.
type grants map[string]int

func (f File) grants() grants {
	found := grants{}
	for _, exchange := range f.Exchanges {
		if !strings.Contains(exchange.Message.Text, "/") {
			continue
		}
		for _, grant := range slash.ReadLines(exchange.Message.Text).Grants(agentproto.ModePlan, "") {
			found[grant]++
		}
	}
	return found
}

// grantsOnDisk is the most of a grant that a file's text can have once an editor has decoded it.
// Editors turn a lone CR into a line end, and some read UTF-16 that has no BOM.
func grantsOnDisk(saved, grant string) int {
	decoded := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "").Replace(saved)
	return max(Parse(saved).grants()[grant], Parse(decoded).grants()[grant])
}

// inheritedAfter returns how many grants came with a file, now that its buffer has changed to hold file.
// For a buffer that was just opened, chat is the zero Chat.
func (chat Chat) inheritedAfter(uri string, file File) grants {
	inherited, before := grants{}, chat.File.grants()
	for grant, now := range file.grants() {
		inherited[grant] = min(chat.inherited[grant], now)
		// When the editor loads the file, its text arrives as if it had been typed. The difference is that the disk has it first.
		if now > before[grant] {
			typedBefore := before[grant] - chat.inherited[grant]
			onDisk := min(now, grantsOnDisk(mirror.SavedText(uri), grant))
			inherited[grant] = max(inherited[grant], onDisk-typedBefore)
		}
	}
	return inherited
}

func (chat Chat) userTyped(grant string) bool {
	return chat.File.grants()[grant] > chat.inherited[grant]
}
