package e2e

import (
	"strings"
	"testing"
	"time"

	"agent-ls/internal/testing/llmtest"
)

func TestHelixAcceptsASuggestionFromItsMenu(t *testing.T) {
	d := newDesk(t)
	d.useSettings(d.model.InfillSettings("llama.cpp"))
	d.model.Fill(func(llmtest.Infill) llmtest.Step { return llmtest.Says("tal(😀)\n    done()") })
	d.write("notes.py", "def f():\r\n    é = to\r\n")
	helix.start(d, "notes.py")
	d.typeText("jA")
	d.see("INS")
	// The first menu only sends the request, and Helix asks no server that is still starting.
	d.until("the suggestion in the menu", func() bool {
		d.press("C-x")
		return within(time.Second, func() bool { return strings.Contains(d.screen(), "total(") })
	})
	d.press("Tab", "Enter", "Escape")
	d.see("NOR")
	helix.save(d)
	d.awaitFile("notes.py", "def f():\r\n    é = total(😀)\r\n    done()\r\n")
}

func TestNeovimLosesNoKeyWhenTheProviderFails(t *testing.T) {
	d := newDesk(t)
	d.useSettings(d.model.InfillSettings("llama.cpp"))
	d.model.Fill(func(llmtest.Infill) llmtest.Step { return llmtest.Fails(500, strings.Repeat("Out of memory. ", 10)) })
	d.write("notes.py", "x =\n")
	d.write(d.home+"/.config/nvim/plugin/completion.lua", "vim.lsp.inline_completion.enable()\n")
	neovim.start(d, "notes.py")
	d.typeText("A")
	want := "x ="
	// By the second try, the message about the first has come. Neovim's prompt for Enter would take a space as its answer.
	d.until("a second try", func() bool {
		d.typeText(" 1")
		want += " 1"
		return within(time.Second, func() bool { return len(d.model.Infills()) > 1 })
	})
	d.press("Escape")
	d.see("Completion is paused.")
	exCommand(d, "w")
	d.awaitFile("notes.py", want+"\n")
}
