package shell

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"agent-ls/internal/shell/cmdline"
	"agent-ls/internal/testing/testenv"
)

const everyWay = "bubblewrap landlock none"

// stubborn leaves a daemon that ignores SIGTERM and holds a lock on main.txt for as long as it lives.
const stubborn = `exec 9<main.txt; flock 9; trap '' TERM; (setsid sleep 300 &); sleep 300 & echo up`

func (m *machine) treeEnded(wait bool) bool {
	file := must(os.Open(m.path("main.txt")))
	defer file.Close()
	how := syscall.LOCK_EX | syscall.LOCK_NB
	if wait {
		how = syscall.LOCK_EX
	}
	return syscall.Flock(int(file.Fd()), how) == nil
}

func TestSandboxEndsTheWholeTree(t *testing.T) {
	testenv.Program(t, "flock")
	inSandboxes(t, everyWay, func(m *machine) {
		if got := m.works(stubborn); got != "up\n" || !m.treeEnded(false) {
			m.Errorf("after an exit: %q", got)
		}
		if got := m.run(Command{Line: stubborn + "; wait", Timeout: 300 * time.Millisecond}); !got.TimedOut || got.ExitCode != -1 || !m.treeEnded(false) {
			m.Errorf("after a timeout: %+v", got)
		}
		ctx, cancel := context.WithCancel(m.Context())
		defer cancel()
		got, err := run(ctx, Command{Line: stubborn + "; wait", Policy: m.policy, Output: func(string) {
			if m.treeEnded(false) {
				m.Error("the lock does not show a running tree")
			}
			cancel()
		}}, m.box)
		if !errors.Is(err, context.Canceled) || got.Output != "up\n" || got.TimedOut || !m.treeEnded(false) {
			m.Errorf("after a cancel: %+v, %v", got, err)
		}
	})
}

func TestSandboxLetsProcessesFinish(t *testing.T) {
	inSandboxes(t, everyWay, func(m *machine) {
		// Both waits are short, so a busy machine may miss them. Without them no try succeeds.
		eventually := func(what string, try func() string) {
			for range 20 {
				if strings.Contains(try(), "finished") {
					return
				}
			}
			m.Errorf("%s never finished", what)
		}
		eventually("a reader that bash does not wait for", func() string { return m.works("exec > >(read x; sleep 0.05; echo $x); echo finished") })
		eventually("a trap", func() string {
			ctx, cancel := context.WithCancel(m.Context())
			defer cancel()
			line := "trap 'read -t 0.05 <> <(:); echo finished; exit' TERM; sleep 300 & echo up; wait"
			got, _ := run(ctx, Command{Line: line, Policy: m.policy, Output: func(string) { cancel() }}, m.box)
			return got.Output
		})
	})
}

func TestTreeEndsWhenItsSupervisorIsSignalled(t *testing.T) {
	testenv.Program(t, "flock")
	inSandboxes(t, None, func(m *machine) {
		if got := m.run(Command{Line: stubborn + "; kill $PPID; wait"}); got.TimedOut || !m.treeEnded(false) {
			m.Errorf("got %+v", got)
		}
	})
}

func TestCommandEndsWhenTheServerIsKilled(t *testing.T) {
	const variable = "AGENT_LS_TEST_WORKSPACE"
	if ws := os.Getenv(variable); ws != "" {
		policy := Policy{Folders: []string{ws}, Env: []string{"PATH=" + os.Getenv("PATH")}}
		_, _ = Run(t.Context(), Command{Line: stubborn + "; wait", Policy: policy, Output: func(string) { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL) }})
		return
	}
	testenv.Program(t, "flock")
	inSandboxes(t, everyWay, func(m *machine) {
		server := exec.Command(must(os.Executable()), "-test.run=^"+t.Name()+"$")
		server.Env = append(os.Environ(), variable+"="+m.ws, "TMPDIR="+m.home, chooserVariable+"="+m.box.describe().Name)
		if err := server.Run(); err == nil || !strings.Contains(err.Error(), "killed") || !m.treeEnded(true) {
			m.Errorf("got %v", err)
		}
		m.works("true")
		if m.full() {
			m.wantAbsent(".git")
		}
	})
}

func TestSandboxWaitsForNoInput(t *testing.T) {
	testenv.Program(t, "git")
	inSandboxes(t, everyWay, func(m *machine) {
		m.policy.Env = append(m.policy.Env, "GIT_EDITOR=sleep 300;", "GIT_PAGER=sleep 300")
		m.outside("git init -q && git add .")
		leaked := must(syscall.Open(os.DevNull, syscall.O_RDONLY, 0)) // as an editor may leave one to us
		defer func() { _ = syscall.Close(leaked) }()
		if got := m.works("cat; ls /proc/self/fd/ | xargs"); got != "0 1 2 3\n" {
			m.Errorf("descriptors beyond the streams and ls's own: %q", got)
		}
		m.fails("read x < /dev/tty", "")
		if got := m.run(Command{Line: "git commit"}); got.TimedOut || got.ExitCode == 0 {
			m.Errorf("got %+v", got)
		}
	})
}

func TestSandboxReportsWhatHappened(t *testing.T) {
	inSandboxes(t, everyWay, func(m *machine) {
		m.write("sub/x", "")
		got := m.run(Command{Line: `pwd; echo "$HOME" >&2; printf '\033[31mé\033[0m'; exit 3`, Dir: m.path("sub")})
		want := Result{Output: m.path("sub") + "\n" + m.home + "\né", ExitCode: 3, Sandboxed: m.box.describe().Name != None}
		if got != want {
			m.Errorf("got %+v, want %+v", got, want)
		}
		if got := m.run(Command{Line: "kill -9 $$"}); got.ExitCode != 137 {
			m.Errorf("got %+v", got)
		}
		if got := m.run(Command{Line: "yes | head -1; -x"}); got.ExitCode != 127 || strings.Contains(got.Output, "pipe") {
			m.Errorf("got %+v", got)
		}
		streamed := 0
		got = m.run(Command{Line: "echo first; yes | head -c 600000; echo last", Output: func(s string) { streamed += len(s) }})
		if !got.Truncated || len(got.Output) > MaxOutputBytes || !strings.HasPrefix(got.Output, "first\n") || !strings.HasSuffix(got.Output, "last\n") ||
			streamed == 0 || streamed > MaxStreamBytes+100 {
			m.Errorf("%d bytes kept, %d streamed", len(got.Output), streamed)
		}
		for _, bad := range []Command{{Line: "pwd", Dir: m.path("absent")}, {Line: "a\x00b"}, {Line: strings.Repeat(":", cmdline.MaxLineBytes+1)}} {
			bad.Policy = m.policy
			if _, err := run(m.Context(), bad, m.box); err == nil {
				m.Errorf("no error for %.20q in %q", bad.Line, bad.Dir)
			}
		}
		m.works(": " + strings.Repeat("x", cmdline.MaxLineBytes-2))
	})
}

func BenchmarkRun(b *testing.B) {
	for name := range strings.FieldsSeq(everyWay) {
		b.Run(name, func(b *testing.B) {
			box, home := sandboxNamed(b, name), b.TempDir()
			policy := Policy{Folders: []string{b.TempDir()}, Protected: []string{".vscode", ".husky"}, Home: home, Private: []string{home + "/.ssh"}}
			for b.Loop() {
				if result, err := run(b.Context(), Command{Line: "true", Policy: policy}, box); err != nil || result.ExitCode != 0 {
					b.Fatal(result, err)
				}
			}
		})
	}
}
