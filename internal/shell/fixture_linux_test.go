package shell

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"agent-ls/internal/testing/testenv"
)

// reexecuted marks the run as an ordinary user.
const reexecuted = "AGENT_LS_TEST_ORDINARY_USER"

// TestAsOrdinaryUser repeats the sandbox's tests under another uid, since root passes other checks.
func TestAsOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as an ordinary user")
	}
	t.Parallel()
	const uid = 54321
	dir := must(os.MkdirTemp("", "ordinary"))
	t.Cleanup(func() { removeTree(dir) })
	for _, name := range []string{"bin", "home", "tmp"} {
		check(t, os.Mkdir(filepath.Join(dir, name), 0o755))
		check(t, os.Chown(filepath.Join(dir, name), uid, uid))
	}
	check(t, os.Chmod(dir, 0o755))
	// What lies in root's home is out of this user's reach: bwrap is copied, other programs are skipped.
	copyProgram(t, must(os.Executable()), dir+"/bin/shell.test")
	if bwrap, err := exec.LookPath("bwrap"); err == nil {
		copyProgram(t, bwrap, dir+"/bin/bwrap")
	}
	lendGoCache(t, dir+"/home/cache", uid)
	cmd := exec.CommandContext(t.Context(), dir+"/bin/shell.test", "-test.v", "-test.run=^TestSandbox")
	cmd.Dir = dir + "/home"
	cmd.Env = []string{"PATH=" + dir + "/bin:" + os.Getenv("PATH"), "HOME=" + cmd.Dir, "TMPDIR=" + dir + "/tmp",
		"GOCACHE=" + cmd.Dir + "/cache", "CGO_ENABLED=" + os.Getenv("CGO_ENABLED"), reexecuted + "=1", "AGENT_LS_NO_SKIP=" + os.Getenv("AGENT_LS_NO_SKIP")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uid}}
	output, err := cmd.CombinedOutput()
	t.Logf("%s", output)
	if err != nil || !strings.Contains(string(output), "--- PASS: TestSandbox") {
		t.Fatal("failed as an ordinary user:", err)
	}
}

// lendGoCache spares another user most of a minute of compiling the standard library. The links stay
// ours, so that user can only read them; one that cannot be made costs only time.
func lendGoCache(t *testing.T, to string, uid int) {
	if exec.Command("go", "build", "testing/internal/testdeps").Run() != nil {
		return
	}
	entries, _ := filepath.Glob(ask(t, "go", "env", "GOCACHE") + "/??/*-[ad]")
	for _, entry := range entries {
		dir := filepath.Join(to, filepath.Base(filepath.Dir(entry)))
		if !exists(dir) {
			check(t, errors.Join(os.MkdirAll(dir, 0o755), os.Chown(dir, uid, uid), os.Chown(to, uid, uid)))
		}
		_ = os.Link(entry, filepath.Join(dir, filepath.Base(entry)))
	}
}

// sandboxNamed also offers each sandbox as it works on a kernel that can neither close socket files nor
// intercept system calls.
func sandboxNamed(t testing.TB, name string) confiner {
	name, old := strings.CutSuffix(name, "-old")
	box := confiner(unconfined{})
	if name != None {
		if box = findSandbox(name, nil); box == nil {
			testenv.Missing(t, name+" does not work here")
		}
	}
	if b, ok := box.(bubblewrap); ok && old {
		return bubblewrap{path: b.path}
	}
	if l, ok := box.(landlock); ok && old {
		return landlock{abi: min(l.abi, abiTruncate)}
	}
	return box
}

// A machine is a home folder with a workspace in it, and a sandbox.
type machine struct {
	*testing.T
	box      confiner
	home, ws string
	policy   Policy
}

func inSandboxes(t *testing.T, names string, test func(*machine)) {
	t.Parallel()
	for name := range strings.FieldsSeq(names) {
		t.Run(name, func(t *testing.T) { test(newMachine(t, name)) })
	}
}

func newMachine(t *testing.T, sandbox string) *machine {
	box := sandboxNamed(t, sandbox)
	home := resolve(must(os.MkdirTemp("", "h"))) // Short, as socket names must be.
	t.Cleanup(func() { removeTree(home) })
	m := &machine{T: t, box: box, home: home, ws: home + "/my shop"}
	m.write("main.txt", "hello\n")
	m.policy = Policy{
		Folders:   []string{m.ws},
		Protected: []string{".agent-ls.toml", ".vscode", ".husky", "tools/hooks/run"},
		Private:   []string{home + "/.ssh", home + "/.config/agent-ls", home + "/.absent"},
		Home:      home,
		Env: []string{"HOME=" + home, "PATH=" + home + "/bin:" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
			"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com"},
	}
	return m
}

func (m *machine) full() bool { return m.box.describe().Full }

func (m *machine) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~"); ok {
		return m.home + rest
	}
	return filepath.Join(m.ws, name)
}

func (m *machine) write(name, content string) {
	m.Helper()
	check(m, os.MkdirAll(filepath.Dir(m.path(name)), 0o755))
	check(m, os.WriteFile(m.path(name), []byte(content), 0o755))
}

func (m *machine) wantFile(name, content string) {
	m.Helper()
	if got, err := os.ReadFile(m.path(name)); err != nil || string(got) != content {
		m.Errorf("%s holds %q (%v), want %q", name, got, err, content)
	}
}

func (m *machine) wantAbsent(names ...string) {
	m.Helper()
	for _, name := range names {
		if _, err := os.Lstat(m.path(name)); err == nil {
			m.Errorf("%s exists", name)
		}
	}
}

func (m *machine) run(c Command) Result {
	m.Helper()
	box := m.box
	if c.Policy = m.policy; c.Unsandboxed {
		box = unconfined{}
	}
	result, err := run(m.Context(), c, box)
	check(m, err)
	return result
}

// outside runs a line as the user would.
func (m *machine) outside(line string) string {
	m.Helper()
	return m.succeeds(Command{Line: line, Unsandboxed: true})
}

func (m *machine) works(line string) string {
	m.Helper()
	return m.succeeds(Command{Line: line})
}

func (m *machine) succeeds(c Command) string {
	m.Helper()
	result := m.run(c)
	if result.ExitCode != 0 {
		m.Fatalf("%s: %+v", c.Line, result)
	}
	return result.Output
}

// fails wants a failure of the line itself, with a hint that holds some words.
func (m *machine) fails(line, hint string) {
	m.Helper()
	result := m.run(Command{Line: "echo started; " + line})
	if result.ExitCode <= 0 || result.ExitCode == 127 || !strings.HasPrefix(result.Output, "started") || !strings.Contains(result.Hint, hint) {
		m.Errorf("%s: want a failure with a hint about %q, got %+v", line, hint, result)
	}
}

// pause starts a line that stops after "before", and returns a function that lets it go on to "after".
func (m *machine) pause(name, before, after string) (resume func() Result) {
	fifo := m.path(name)
	check(m, syscall.Mkfifo(fifo, 0o600))
	done := make(chan Result, 1)
	go func() {
		result, _ := run(m.Context(), Command{Line: before + "; cat " + name + "; " + after, Policy: m.policy}, m.box)
		done <- result
	}()
	opened := make(chan *os.File, 1)
	go func() { opened <- must(os.OpenFile(fifo, os.O_WRONLY, 0)) }()
	select {
	case result := <-done:
		m.Fatalf("ended early: %+v", result)
		return nil
	case file := <-opened:
		return func() Result { file.Close(); return <-done }
	}
}

func (m *machine) installProbe() { copyProgram(m, must(os.Executable()), m.home+"/bin/probe") }

func copyProgram(t testing.TB, from, to string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(to), 0o755))
	// Written from here, the file could be held open by a parallel test's fork, and refuse to run.
	check(t, exec.Command("cp", from, to).Run())
	check(t, os.Chmod(to, 0o755))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
