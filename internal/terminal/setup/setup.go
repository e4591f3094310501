// Package setup makes the configuration that attaches agent-ls to an editor without a plugin. It has one function per
// editor. Most return fixed text; Helix, in helix.go, has to ask the editor which servers each language has.
package setup

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"unicode"
	"unicode/utf8"
)

const programName = "agent-ls"

// Command returns how an editor should start this program: by name where the PATH finds
// this very file, else by its absolute path.
func Command() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("cannot tell where agent-ls is installed: %w", err)
	}
	if found, err := exec.LookPath(programName); err == nil && sameFile(found, self) {
		return programName, nil
	}
	if !utf8.ValidString(self) || strings.ContainsFunc(self, unicode.IsControl) {
		return "", fmt.Errorf("The path %q cannot be written in a configuration. Move agent-ls to a folder on the PATH.", self)
	}
	return self, nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// quote makes a string of printable text that reads the same in Lua, Lisp, TOML and JSON.
func quote(s string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(s) + `"`
}

// Neovim returns Lua for init.lua.
func Neovim(command string) string {
	return `
-- agent-ls: add this to init.lua (Neovim 0.11 or later). It runs beside your other servers.
-- Code actions (gra) work on a selection or at the cursor. To chat, write a message
-- in any *.chat.md file and pick the code action "Agent: Send".
local function show_message(err, params, context)
  -- A long message asks for Enter, and would swallow a key that you type. So it waits for the end of Insert mode.
  if not vim.fn.mode():match('[iR]') then
    return vim.lsp.handlers['window/showMessage'](err, params, context)
  end
  local try_again = vim.schedule_wrap(function() show_message(err, params, context) end)
  vim.api.nvim_create_autocmd('ModeChanged', { once = true, callback = try_again })
end
vim.lsp.config('agent_ls', {
  cmd = { ` + quote(command) + ` },
  root_dir = function(buffer, on_dir)
    on_dir(vim.fs.root(buffer, '.git') or vim.fn.getcwd())
  end,
  flags = { debounce_text_changes = 0 },
  handlers = { ['window/showMessage'] = show_message },
})
vim.lsp.enable('agent_ls')
-- No server attaches to a buffer that has no filetype.
vim.filetype.add({ pattern = { ['.*'] = { 'text', { priority = -math.huge } } } })
if vim.lsp.codelens.enable then
  vim.lsp.codelens.enable(true)
end
`
}

// Emacs returns Lisp for init.el.
func Emacs(command string) string {
	return `
;; agent-ls: add this to init.el (Emacs 29 or later).
;; Write a message in any *.chat.md file, then run M-x eglot-code-actions and pick "Agent: Send".
;; Eglot runs one server per buffer, so agent-ls takes only chats and your code keeps its own.
;; It therefore reads and changes code on disk: save before you send.
(require 'eglot)
(define-derived-mode agent-chat-mode fundamental-mode "Agent")
(add-to-list 'auto-mode-alist '("\\.chat\\.md\\'" . agent-chat-mode))
(add-to-list 'eglot-server-programs
             '((agent-chat-mode :language-id "markdown") ` + quote(command) + `))
(add-hook 'agent-chat-mode-hook #'eglot-ensure)
;; With a delay, an edit can land in the wrong place while you type.
(setq eglot-send-changes-idle-time 0)
;; Show changes to open files as they reach the disk.
(global-auto-revert-mode 1)
`
}

// Sublime returns settings for Sublime Text's LSP package.
func Sublime(command string) string {
	return `// agent-ls: install the LSP package, and save this as Packages/User/LanguageServers.sublime-settings.
// If that file has servers already, add the "agent-ls" entry beside them. Older versions
// of the package want the entry under "clients" in LSP.sublime-settings instead.
// Code actions work on a selection or at the cursor. To chat, write a message
// in any *.chat.md file and pick the code action "Agent: Send".
{
  "agent-ls": {
    "enabled": true,
    "command": [` + quote(command) + `],
    "selector": "source | text"
  }
}
`
}

// Zed returns an entry for Zed's settings.json, which may hold comments.
func Zed(command string) string {
	return `// agent-ls: add "agent_servers" to settings.json (zed: open settings file), or this entry to the one that is there.
// Then open the agent panel, and pick agent-ls in its + menu.
{
  "agent_servers": {
    "agent-ls": {
      "type": "custom",
      "command": ` + quote(command) + `,
      "args": ["acp"],
      "env": {}
    }
  }
}
`
}

// JetBrains returns the whole of ~/.jetbrains/acp.json, which is plain JSON. The IDE does not search the PATH.
func JetBrains(command string) (string, error) {
	absolute, err := exec.LookPath(command)
	if err != nil {
		return "", fmt.Errorf("cannot tell where agent-ls is installed: %w", err)
	}
	return `{
  "agent_servers": {
    "agent-ls": {
      "command": ` + quote(absolute) + `,
      "args": ["acp"],
      "env": {}
    }
  }
}
`, nil
}
