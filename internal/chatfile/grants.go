package chatfile

import (
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/workspace/mirror"
)

// A chat file can come from anywhere, a cloned repository included. So a command that loosens the mode, a grant,
// counts only where the user typed it: where the buffer holds more of them than came with the file.

// grants counts the messages that turn on each of the loose modes.
type grants map[agentproto.Mode]int

func isLoose(mode agentproto.Mode) bool {
	return mode == agentproto.ModeAutoEdit || mode == agentproto.ModeAuto
}

func (f File) grants() grants {
	found := grants{}
	for _, exchange := range f.Exchanges {
		if !strings.Contains(exchange.Message.Text, "/auto") {
			continue
		}
		if mode := ReadPrompt(exchange.Message.Text).Mode; isLoose(mode) {
			found[mode]++
		}
	}
	return found
}

// grantsOnDisk is the most grants of a mode that a file's text can have once an editor has decoded it.
// Editors turn a lone CR into a line end, and some read UTF-16 that has no BOM.
func grantsOnDisk(saved string, mode agentproto.Mode) int {
	decoded := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "").Replace(saved)
	return max(Parse(saved).grants()[mode], Parse(decoded).grants()[mode])
}

// inheritedAfter returns how many grants came with a file, now that its buffer has changed to hold file.
// For a buffer that was just opened, chat is the zero Chat.
func (chat Chat) inheritedAfter(uri string, file File) grants {
	inherited, before := grants{}, chat.File.grants()
	for mode, now := range file.grants() {
		inherited[mode] = min(chat.inherited[mode], now)
		// When the editor loads the file, its text arrives as if it had been typed. The difference is that the disk has it first.
		if now > before[mode] {
			typedBefore := before[mode] - chat.inherited[mode]
			onDisk := min(now, grantsOnDisk(mirror.SavedText(uri), mode))
			inherited[mode] = max(inherited[mode], onDisk-typedBefore)
		}
	}
	return inherited
}

func (chat Chat) userTypedGrantOf(mode agentproto.Mode) bool {
	return chat.File.grants()[mode] > chat.inherited[mode]
}
