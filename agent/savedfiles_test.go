package agent_test

import (
	"strings"
	"testing"

	"agent-ls/internal/testing/lsptest"
)

func TestInstructionsInUTF16UnderAnOddFolder(t *testing.T) {
	t.Parallel()
	const folder = "my café 100% #1 [a] %20"
	utf16 := func(ascii string) string {
		return "\xFF\xFE" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
	}
	parent := lsptest.Start(t, lsptest.Config{Files: files{
		folder + "/AGENTS.md":      utf16("first\r\nsecond"),
		folder + "/.agent-ls.toml": utf16("[prompt]  \r\n\r\ninstructions = 'project setting'"),
	}})
	_, bodies := sectionsOf(scripted(t, lsptest.Config{Root: parent.Path(folder)}))
	wantIn(t, bodies["Instructions"], "first\nsecond", "project setting")
}
