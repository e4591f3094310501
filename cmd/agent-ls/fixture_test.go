package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"

	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/testenv"
)

// With asProgram set, the test binary is agent-ls.
const asProgram = "AGENT_LS_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	os.Exit(m.Run())
}

type object = map[string]any

// user has a home, a project with todo.txt in it, and a scripted model.
type user struct {
	*testing.T
	home, project string
	model         *llmtest.Server
	env           []string
}

func newUser(t *testing.T, steps ...llmtest.Step) *user {
	t.Parallel()
	u := &user{T: t, home: t.TempDir(), project: filepath.Join(t.TempDir(), "my próject #1"), model: llmtest.Start(t, steps...)}
	u.env = []string{asProgram + "=1", "HOME=" + u.home, "USERPROFILE=" + u.home, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0",
		testenv.NoLanguageServers}
	u.write(filepath.Join(u.project, "todo.txt"), "milk\n")
	u.settings("")
	return u
}

func (u *user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) write(path, content string) {
	u.Helper()
	u.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
}

func (u *user) settingsFile() string {
	return filepath.Join(u.home, ".config", "agent-ls", "config.toml")
}

// settings selects the scripted model, after the given top-level keys.
func (u *user) settings(first string) {
	model, err := toml.Marshal(u.model.Settings(llmtest.Chat))
	u.must(err)
	u.write(u.settingsFile(), first+"\n"+string(model))
}

func (u *user) wantTodo(want string) {
	u.Helper()
	if got, err := os.ReadFile(filepath.Join(u.project, "todo.txt")); string(got) != want {
		u.Fatalf("todo.txt holds %q, want %q (%v)", got, want, err)
	}
}

func swap(from, to string) llmtest.Step {
	return llmtest.Calls("file_edit", object{"path": "todo.txt", "edits": []object{{"old_text": from, "new_text": to}}})
}

// command has no controlling terminal, whatever runs the tests.
func (u *user) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	u.must(err)
	ctx, cancel := context.WithTimeout(u.Context(), time.Minute)
	u.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = u.project, u.env, detached()
	return cmd
}

type outcome struct {
	*testing.T
	stdout, stderr string
}

func (u *user) run(status int, args ...string) outcome {
	u.Helper()
	return u.pipe("", status, args...)
}

func (u *user) pipe(input string, status int, args ...string) outcome {
	u.Helper()
	var stdout, stderr strings.Builder
	cmd := u.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		u.Fatalf("%q: %v, want status %d\n%s%s", args, err, status, &stdout, &stderr)
	}
	return outcome{u.T, stdout.String(), stderr.String()}
}

func (o outcome) printsExactly(want string) outcome {
	o.Helper()
	if o.stdout != want {
		o.Errorf("standard output is %q, want %q", o.stdout, want)
	}
	return o
}

func (o outcome) prints(parts ...string) outcome {
	o.Helper()
	wantParts(o.T, o.stdout, parts...)
	return o
}

func (o outcome) remarks(parts ...string) outcome {
	o.Helper()
	wantParts(o.T, o.stderr, parts...)
	return o
}

func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}
