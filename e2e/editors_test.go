package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/testenv"
)

// editor is how a user works one in a terminal.
type editor struct {
	start func(d *desk, file string)
	// choose runs the code action with this title from the open menu.
	choose func(d *desk, title string)
	// menu asks for code actions, waits for the editor's answer, and returns it.
	menu func(d *desk) string
	// closeMenu leaves no trace of that answer.
	closeMenu func(d *desk)
	// dismissPrompt closes the editor's own prompt for a question, where it has one.
	dismissPrompt func(d *desk)
	save          func(d *desk)
}

// pick runs the code action with this title, after "Agent: ", from a menu that also has the others.
func (ed editor) pick(d *desk, title string, others ...string) {
	title = "Agent: " + title
	// A server may not have attached yet.
	d.until("the action "+title, func() bool {
		menu := ed.menu(d)
		lacks := slices.ContainsFunc(append(others, title), func(entry string) bool { return !strings.Contains(menu, entry) })
		if lacks {
			ed.closeMenu(d)
		}
		return !lacks
	})
	ed.choose(d, title)
}

func exCommand(d *desk, command string) {
	d.typeText(":" + command)
	d.press("Enter")
}

var neovimAnswers = []string{"Type number", "is not supported by any server", "No code actions available"}

var neovim = editor{
	start: func(d *desk, file string) {
		d.configure("neovim", ".config/nvim/init.lua")
		d.write(d.home+"/.config/nvim/plugin/go.lua", "vim.lsp.config('gopls', { cmd = { 'gopls' }, filetypes = { 'go' }, root_markers = { 'go.mod' } })\nvim.lsp.enable('gopls')\n")
		d.open(testenv.Program(d, "nvim"), "-n", file)
		d.see(file)
	},
	menu: func(d *desk) string {
		d.typeText("gra")
		// A code lens above the menu has the same titles.
		_, menu, _ := strings.Cut(d.seeAny(neovimAnswers...), "Code actions:")
		return menu
	},
	closeMenu: func(d *desk) {
		d.press("C-c")
		d.seeNo("Type number")
		d.press("C-l")
		for _, answer := range neovimAnswers {
			d.seeNo(answer)
		}
	},
	choose: func(d *desk, title string) {
		d.typeText(regexp.MustCompile(`(\d+): ` + regexp.QuoteMeta(title)).FindStringSubmatch(d.screen())[1])
		d.press("Enter")
		d.seeNo("Code actions:")
	},
	dismissPrompt: func(d *desk) {
		d.see("2: Allow")
		d.press("q")
		d.seeNo("2: Allow")
	},
	save: func(d *desk) { d.press("C-\\", "C-n"); exCommand(d, "w") },
}

var helixNoMenu = regexp.MustCompile("No configured language server|No code actions available")

var helix = editor{
	start: func(d *desk, file string) {
		hx := testenv.Program(d, "hx")
		d.configure("helix", ".config/helix/languages.toml")
		d.open("env", "COLORTERM=truecolor", hx, file)
		d.see("NOR")
	},
	menu: func(d *desk) (titles string) {
		d.press("Space", "a")
		d.until("an answer about code actions", func() bool { return helixSelectedRow(d) != "" || helixNoMenu.MatchString(d.screen()) })
		// The menu shows only some of its rows, and wraps round.
		for row := helixSelectedRow(d); row != "" && !strings.Contains(titles, row+"\n"); row = helixNextRow(d, row) {
			titles += row + "\n"
		}
		return titles
	},
	closeMenu: func(d *desk) {
		d.press("Escape")
		d.until("no menu", func() bool { return helixSelectedRow(d) == "" && !helixNoMenu.MatchString(d.screen()) })
	},
	choose: func(d *desk, title string) {
		for row := helixSelectedRow(d); !strings.HasPrefix(row, title); {
			row = helixNextRow(d, row)
		}
		d.press("Enter")
		d.until("no menu", func() bool { return helixSelectedRow(d) == "" })
	},
	dismissPrompt: func(*desk) {},
	save:          func(d *desk) { exCommand(d, "w") },
}

func helixNextRow(d *desk, row string) (next string) {
	d.press("Down")
	d.until("the row after "+row, func() bool { next = helixSelectedRow(d); return next != row && next != "" })
	return next
}

// helixSelectedRow reads the menu's row with a white background.
func helixSelectedRow(d *desk) string {
	_, row, _ := strings.Cut(d.tmux("capture-pane", "-p", "-e"), "\x1b[48;2;255;255;255m")
	row, _, _ = strings.Cut(row, "\n")
	return strings.TrimSpace(regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(row, ""))
}

var emacs = editor{
	start: func(d *desk, file string) {
		program := testenv.Program(d, "emacs")
		d.configure("emacs", "init.el")
		d.open(program, "-nw", "-Q", "-l", d.home+"/init.el", file)
		d.see("[eglot:")
	},
	menu: func(d *desk) string {
		d.press("M-x")
		d.typeText("eglot-code-actions")
		d.press("Enter")
		d.see("Pick an action")
		d.press("?")
		_, menu, _ := strings.Cut(d.seeAny("*Completions*"), "possible completion")
		return menu
	},
	closeMenu: func(d *desk) {
		d.press("C-g")
		d.seeNo("Pick an action")
	},
	choose: func(d *desk, title string) {
		d.typeText(title)
		d.press("Tab", "Enter")
		d.seeNo("Pick an action")
	},
	dismissPrompt: func(d *desk) {
		d.see("Choose an option")
		d.press("C-g")
		d.seeNo("Choose an option")
	},
	save: func(d *desk) { d.press("C-x", "C-s") },
}

func TestAWholeTaskInAChatFile(t *testing.T) {
	for name, ed := range map[string]editor{"Neovim": neovim, "Helix": helix, "Emacs": emacs} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			release := make(chan struct{})
			d := newDesk(t, llmtest.Says("Let me look, é😀.").Calls("file_read", object{"path": "sum.go"}).HeldUntil(release), edit("-=", "+="), llmtest.Says("It adds now."))
			d.write("bug.chat.md", "Why is the sum negative?\n")
			ed.start(d, "bug.chat.md")

			ed.pick(d, "Send")
			d.see("Let me look")
			close(release)
			d.see("total += p")
			ed.dismissPrompt(d)
			d.awaitFile("sum.go", sumGo)
			if name == "Helix" {
				if menu := ed.menu(d); !strings.HasPrefix(menu, "Agent: Allow\n") {
					t.Fatalf("Allow is not first in:\n%s", menu)
				}
				ed.closeMenu(d)
			}
			ed.pick(d, "Allow")
			d.see("It adds now.")
			d.awaitFile("sum.go", strings.Replace(sumGo, "-=", "+=", 1))

			ed.pick(d, "Undo")
			d.awaitFile("sum.go", sumGo)
			ed.save(d)
			d.until("the saved chat", func() bool { return strings.Contains(d.read("bug.chat.md"), "It adds now.") })
			d.awaitFile("bug.chat.md", "Why is the sum negative?\n\n"+regexp.MustCompile(`## Agent .*`).FindString(d.read("bug.chat.md"))+
				"\n\nLet me look, é😀.\n\n- ✓ Read sum.go (9 lines)\n\n```diff\n--- a/sum.go\n+++ b/sum.go\n@@ -3,7 +3,7 @@\n"+
				" func Sum(prices []int) int {\n \ttotal := 0\n \tfor _, p := range prices {\n-\t\ttotal -= p\n+\t\ttotal += p\n \t}\n \treturn total\n }\n```\n\n"+
				"- ✓ Edited sum.go (1 replacement)\n\nIt adds now.\n\n## You\n\n\n")
		})
	}
}

func TestActionsInCodeBesideGopls(t *testing.T) {
	for name, ed := range map[string]editor{"Neovim": neovim, "Helix": helix} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testenv.Program(t, "gopls")
			d := newDesk(t, edit("-=", "+="), llmtest.Says("Done."), edit("total := 0", "var total int"), llmtest.Says("Tidied."))
			d.write("sum.go", strings.Replace(sumGo, "\tfor", "\t// ai: add them up\n\tfor", 1))
			ed.start(d, "sum.go")

			exCommand(d, "5")
			ed.pick(d, `Do "add them up"`, "Add test for Sum")
			d.see("total += p")
			d.seeNo("// ai:")

			exCommand(d, "4")
			d.typeText(map[string]string{"Neovim": "V", "Helix": "x"}[name])
			ed.pick(d, "Refactor")
			d.see("var total int")
			if asked := d.model.Requests()[2]; !asked.Contains("lines=\"4\">\n\ttotal := 0\n</selection>") || !asked.Contains("total += p") {
				t.Fatalf("the model did not get the selection and the unsaved buffer:\n%s", asked.Last().Text)
			}
			d.until("the turn's end", func() bool { return d.model.Pending() == 0 })
			ed.save(d)
			d.awaitFile("sum.go", strings.NewReplacer("-=", "+=", "total := 0", "var total int").Replace(sumGo))
		})
	}
}

const driveNeovim = `
vim.cmd.edit('sum.go')
local client = vim.lsp.get_client_by_id(vim.lsp.start({
  cmd = { 'agent-ls' },
  root_dir = vim.fn.getcwd(),
  handlers = { ['window/showMessageRequest'] = function(_, params) return params.actions[2] end },
}))
assert(vim.wait(30000, function() return client.initialized end))
vim.api.nvim_feedkeys(vim.keycode('Go// unsaved é😀 note<Esc>gg'), 'xt', false)
local typed = vim.fn.getline(1, '$')

local response = client:request_sync('agent/chat', { message = 'fix the sum' }, 60000)
assert(response.result.stopReason == 'end', vim.inspect(response))
assert(vim.fn.getline(6) == '\t\ttotal += p' and vim.fn.getline('$') == '// unsaved é😀 NOTE', vim.inspect(vim.fn.getline(1, '$')))

vim.api.nvim_feedkeys('u', 'xt', false)
assert(vim.deep_equal(vim.fn.getline(1, '$'), typed), vim.inspect(vim.fn.getline(1, '$')))
`

func TestTheMainJobInHeadlessNeovim(t *testing.T) {
	t.Parallel()
	nvim := testenv.Program(t, "nvim")
	edits := []object{{"old_text": "-=", "new_text": "+="}, {"old_text": "note", "new_text": "NOTE"}}
	d := newDesk(t, llmtest.Calls("file_read", object{"path": "sum.go"}), llmtest.Calls("file_edit", object{"path": "sum.go", "edits": edits}), llmtest.Says("Fixed."))
	d.write(d.home+"/drive.lua", driveNeovim)
	d.run(nvim, "--headless", "--clean", "-n", "-l", d.home+"/drive.lua")
	if !d.model.Requests()[1].Contains("// unsaved é😀 note") {
		t.Fatal("the model did not see the unsaved text")
	}
	d.awaitFile("sum.go", sumGo)
}
