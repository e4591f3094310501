//go:build linux

package histories

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

// turn is what one of the agent's turns did.
type turn struct {
	id string
	// added are the agent's lines. removed are the user's lines that the turn took away, and mayRemove those that it was meant to.
	added, removed []string
	mayRemove      map[string]bool

	undone, wasUndoneBefore bool
}

// agentActs runs a turn of one call.
func (h *history) agentActs() {
	t, before := &turn{mayRemove: map[string]bool{}}, h.lines()
	name, line := h.someFile(), h.newLine("agent")
	t.added = uniqueLine.FindAllString(line, -1)
	var result *lsptest.Turn
	userActedMeanwhile := false
	if h.random.IntN(2) == 0 {
		result = h.begin(h.fileTool(t, name, line)).Wait()
	} else {
		userActedMeanwhile = h.random.IntN(2) == 0
		result = h.runCommand(t, name, line, userActedMeanwhile)
	}
	h.must(result.Err)
	h.Logf("turn %d: %s", len(h.turns), result.Results()[0].Message)
	h.reloadCleanBuffers()
	after := h.lines()
	for line, where := range before {
		// A user who stashes or switches branch during a command takes lines away themselves.
		if !isUsers(line) || after[line] != "" || userActedMeanwhile {
			continue
		}
		// An earlier turn may have removed the line from a buffer, so that only the file on disk still had it.
		if slices.ContainsFunc(h.turns, func(earlier *turn) bool { return earlier.mayRemove[line] && !earlier.undone }) {
			continue
		}
		if !t.mayRemove[line] {
			h.Fatalf("the turn lost %s, which was in %s", line, where)
		}
		t.removed = append(t.removed, line)
	}
	t.id, h.turns = result.TurnID, append(h.turns, t)
	h.total.turns.Add(1)
}

func (h *history) begin(tool string, arguments lsptest.Args) *lsptest.Turn {
	h.Logf("the agent calls %s %q", tool, arguments)
	h.model.Script(llmtest.Calls(tool, arguments), llmtest.Says("Done."))
	return h.ed.Begin(agentproto.ChatParams{Message: "go"})
}

func (t *turn) allowRemoving(contents ...string) {
	for _, line := range uniqueLine.FindAllString(strings.Join(contents, "\n"), -1) {
		t.mayRemove[line] = true
	}
}

func (h *history) fileTool(t *turn, name, line string) (tool string, arguments lsptest.Args) {
	content := h.ed.Buffer(name)
	if content == "(closed)" {
		content = h.ed.Disk(name)
	}
	old, _, _ := strings.Cut(content[h.lineStart(strings.TrimSuffix(content, "\n")):], "\n")
	switch h.random.IntN(6) {
	case 0:
		return "file_write", lsptest.Args{"path": h.newName(), "content": line}
	case 1:
		return "file_move", lsptest.Args{"from": name, "to": h.newName()}
	case 2:
		t.allowRemoving(content, h.ed.Disk(name))
		return "file_delete", lsptest.Args{"path": name}
	case 3:
		t.allowRemoving(old)
		return "file_edit", lsptest.Swap(name, old+"\n", line)
	}
	return "file_edit", lsptest.Swap(name, old+"\n", old+"\n"+line)
}

// runCommand can have the user act while the command runs, before or after the command's own change.
func (h *history) runCommand(t *turn, name, line string, userActsMeanwhile bool) *lsptest.Turn {
	h.total.commands.Add(1)
	line = fmt.Sprintf("%q", strings.TrimSpace(line))
	commands := []string{
		"echo " + line + " >> " + name,
		"mkdir -p src ignored; echo " + line + " > " + h.newName(),
		fmt.Sprintf("{ echo %s; cat %s; } > tmp && mv tmp %[2]s", line, name),
		"mkdir -p src ignored; mv " + name + " " + h.newName(),
		"rm " + name,
	}
	command := pick(h, commands)
	allowRemoving := func() {
		if strings.HasPrefix(command, "rm ") {
			t.allowRemoving(h.ed.Disk(name), h.ed.Buffer(name))
		}
	}
	allowRemoving()
	if !userActsMeanwhile {
		return h.begin("shell_run", lsptest.Args{"command": command}).Wait()
	}

	// The command reads a pipe. Opening its other end waits until the command gets there, and closing that lets it go on.
	pipe := h.ed.Path("ignored/pipe")
	h.must(os.MkdirAll(h.ed.Path("ignored"), 0o755))
	h.must(syscall.Mkfifo(pipe, 0o600))
	running := h.begin("shell_run", lsptest.Args{"command": pick(h, []string{"cat ignored/pipe; " + command, command + "; cat ignored/pipe"})})
	// A command can be refused, and then nobody else would open the pipe.
	standIn := make(chan *os.File)
	go func() {
		running.Wait()
		reader, _ := os.OpenFile(pipe, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		standIn <- reader
	}()
	gate, err := os.OpenFile(pipe, os.O_WRONLY, 0)
	h.must(err)
	h.userActs()
	h.userActs()
	allowRemoving()
	h.must(gate.Close())
	h.must((<-standIn).Close())
	h.must(os.Remove(pipe))
	return running
}
