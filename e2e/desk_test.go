// Package e2e runs the built binary in real editors, and against a real model server.
package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"

	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type object = map[string]any

const sumGo = "package shop\n\nfunc Sum(prices []int) int {\n\ttotal := 0\n\tfor _, p := range prices {\n\t\ttotal -= p\n\t}\n\treturn total\n}\n"

// desk is a user's machine: a fresh home whose settings name the model, and a repository.
type desk struct {
	*testing.T
	home, project, binary string
	model                 *llmtest.Server
	env                   []string
	tmuxSocket            string
}

func newDesk(t *testing.T, steps ...llmtest.Step) *desk {
	d := &desk{T: t, home: testenv.EditorDir(t), project: filepath.Join(testenv.EditorDir(t), "shop"), binary: testenv.Binary(t), model: llmtest.Start(t, steps...)}
	d.env = []string{
		"HOME=" + d.home, "LANG=C.UTF-8", "TERM=xterm-256color", "GOFLAGS=-buildvcs=false", "GOPROXY=off", "GO_TELEMETRY_CHILD=2",
		"PATH=" + filepath.Dir(d.binary) + string(os.PathListSeparator) + os.Getenv("PATH"), testenv.NoLanguageServers,
	}
	d.useSettings(d.model.Settings(llmtest.Anthropic))
	d.write("go.mod", "module shop\n\ngo 1.21\n")
	d.write("sum.go", sumGo)
	d.write(".git/HEAD", "ref: refs/heads/main\n")
	return d
}

func (d *desk) useSettings(settings object) {
	encoded, err := toml.Marshal(settings)
	d.must(err)
	d.write(filepath.Join(d.home, ".config/agent-ls/config.toml"), string(encoded))
}

func (d *desk) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desk) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(d.project, name)
}

func (d *desk) write(name, content string) {
	d.Helper()
	d.must(errors.Join(os.MkdirAll(filepath.Dir(d.path(name)), 0o755), os.WriteFile(d.path(name), []byte(content), 0o644)))
}

func (d *desk) read(name string) string {
	raw, _ := os.ReadFile(d.path(name))
	return string(raw)
}

func (d *desk) run(program string, args ...string) string {
	d.Helper()
	var stderr strings.Builder
	command := exec.Command(program, args...)
	command.Dir, command.Env, command.Stderr = d.project, d.env, &stderr
	output, err := command.Output()
	if err != nil {
		d.Fatalf("%s %q: %v\n%s%s", program, args, err, output, &stderr)
	}
	return string(output)
}

// configure gives an editor the output of agent-ls setup, and nothing else.
func (d *desk) configure(editor, file string) {
	d.write(filepath.Join(d.home, file), d.run(d.binary, "setup", editor))
}

func (d *desk) tmux(args ...string) string {
	d.Helper()
	return d.run("tmux", append([]string{"-u", "-f", os.DevNull, "-S", d.tmuxSocket}, args...)...)
}

// open starts a program in a terminal of its own.
func (d *desk) open(command ...string) {
	testenv.Program(d, "tmux")
	d.tmuxSocket = filepath.Join(testenv.EditorDir(d), "tmux")
	d.tmux(append([]string{"new-session", "-d", "-x", "120", "-y", "50", "-c", d.project}, command...)...)
	d.Cleanup(func() {
		if d.Failed() {
			d.Log("the screen:\n" + d.screen())
		}
		d.tmux("kill-server")
	})
}

func (d *desk) screen() string { return d.tmux("capture-pane", "-p") }

func (d *desk) press(keys ...string) { d.tmux(append([]string{"send-keys"}, keys...)...) }

func (d *desk) typeText(typed string) { d.tmux("send-keys", "-l", "--", typed) }

// until polls, as a terminal has no events.
func (d *desk) until(what string, holds func() bool) {
	d.Helper()
	if !within(90*time.Second, holds) {
		d.Fatalf("timed out waiting for %s", what)
	}
}

func within(limit time.Duration, holds func() bool) bool {
	ticker := time.NewTicker(40 * time.Millisecond)
	defer ticker.Stop()
	for deadline := time.Now().Add(limit); !holds(); <-ticker.C {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (d *desk) see(part string) {
	d.Helper()
	d.seeAny(part)
}

// seeAny waits for one of parts, and returns the screen that has it.
func (d *desk) seeAny(parts ...string) (screen string) {
	d.Helper()
	d.until(strings.Join(parts, " or ")+" on the screen", func() bool {
		screen = d.screen()
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(screen, part) })
	})
	return screen
}

func (d *desk) seeNo(part string) {
	d.Helper()
	d.until("the screen without "+part, func() bool { return !strings.Contains(d.screen(), part) })
}

func (d *desk) awaitFile(name, want string) {
	d.Helper()
	if !within(30*time.Second, func() bool { return d.read(name) == want }) {
		d.Fatalf("%s holds %q, want %q", name, d.read(name), want)
	}
}

func edit(from, to string) llmtest.Step {
	return llmtest.Calls("file_edit", object{"path": "sum.go", "edits": []object{{"old_text": from, "new_text": to}}})
}
