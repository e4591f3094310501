//go:build linux

package histories

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"agent-ls/internal/text"
)

func (h *history) userActs() {
	pick(h, []func(){
		h.typeLine, h.typeLine, h.typeLine, h.save, h.save, h.formatAndSave, h.writeFromSecondWindow, h.makeFile, h.rename,
		h.commit, h.stash, h.popStash, h.switchBranch,
	})()
	// The server has seen all of the above once it has answered a request.
	h.ed.Menu("a.py", text.Range{}, nil)
}

func (h *history) open(name string) {
	if !slices.Contains(h.buffers(), name) {
		h.ed.Open(name)
		h.savedText[name] = h.ed.Buffer(name)
	}
}

// lineStart picks the start of a line, or the end of the text.
func (h *history) lineStart(content string) int {
	return strings.LastIndexByte(content[:h.random.IntN(len(content)+1)], '\n') + 1
}

func (h *history) typeLine() {
	name, line := h.someFile(), h.newLine("user")
	h.Logf("the user types %q in %s", line, name)
	h.open(name)
	h.ed.Type(name, func(content string, _ int) text.Edit {
		at := h.lineStart(content)
		return text.Edit{Start: at, End: at, New: line}
	})
}

func (h *history) save() {
	for _, name := range h.buffers() {
		h.saveBuffer(name)
	}
}

func (h *history) saveBuffer(name string) {
	h.Logf("the user saves %s", name)
	h.ed.Save(name)
	h.savedText[name] = h.ed.Buffer(name)
}

func (h *history) formatAndSave() {
	name := h.someFile()
	h.Logf("a formatter changes the quotes and spaces of %s", name)
	h.open(name)
	h.ed.Type(name, func(content string, _ int) text.Edit {
		return text.Edit{End: len(content), New: strings.NewReplacer("('", `( "`, "')", `" )`).Replace(content)}
	})
	h.saveBuffer(name)
}

func (h *history) writeFromSecondWindow() {
	name, line := h.someFile(), h.newLine("user")
	h.Logf("a second window saves %q into %s", line, name)
	content := h.ed.Disk(name)
	at := h.lineStart(content)
	h.ed.WriteDisk(name, content[:at]+line+content[at:])
}

func (h *history) makeFile() {
	name, line := h.newName(), h.newLine("user")
	h.Logf("the user makes %s with %q", name, line)
	h.ed.WriteDisk(name, line)
}

func (h *history) rename() {
	from, to := h.someFile(), h.newName()
	h.Logf("the user renames %s to %s", from, to)
	h.must(os.MkdirAll(filepath.Dir(h.ed.Path(to)), 0o755))
	h.must(os.Rename(h.ed.Path(from), h.ed.Path(to)))
}

func (h *history) commit() {
	h.git("add", "--all")
	h.git("commit", "--message=work")
}

func (h *history) stash()    { h.git("stash", "--include-untracked") }
func (h *history) popStash() { h.git("stash", "pop") }

func (h *history) switchBranch() {
	if !h.git("switch", "--create", "other") {
		h.git("switch", "-")
	}
}

// git may fail, as it does for a user: there is no stash to pop, or a switch would overwrite changes.
func (h *history) git(args ...string) (ok bool) {
	command := exec.Command("git", append([]string{"-c", "user.name=u", "-c", "user.email=u@example.com", "-c", "maintenance.auto=false"}, args...)...)
	command.Dir, command.Env = h.ed.Root, []string{"HOME=" + h.ed.Home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	err := command.Run()
	h.Logf("the user runs git %v: %v", args, err)
	return err == nil
}

// reloadCleanBuffers does what editors do when a file changes under a buffer that has no unsaved text.
func (h *history) reloadCleanBuffers() {
	for _, name := range h.buffers() {
		if saved, wasSaved := h.ed.TakeSave(name); wasSaved {
			h.savedText[name] = saved
		}
		switch buffer, disk := h.ed.Buffer(name), h.ed.Disk(name); buffer {
		case disk:
			h.savedText[name] = disk
		case h.savedText[name]:
			h.ed.Close(name)
			if disk != "(absent)" {
				h.open(name)
			}
		default:
			// An editor counts a buffer as modified until it is saved, whatever its text becomes.
			h.savedText[name] = "(modified)"
		}
	}
}
