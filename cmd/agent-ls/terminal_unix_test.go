//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"

	"agent-ls/internal/testing/llmtest"
)

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// window is a terminal with agent-ls running in it.
type window struct {
	*user
	cmd    *exec.Cmd
	pty    *os.File
	mode   *term.State
	shown  string
	unread string
}

// open gives the command a terminal for each standard stream that it has not got.
func (u *user) open(cmd *exec.Cmd) *window {
	master, tty, err := pty.Open()
	u.must(err)
	defer tty.Close()
	u.Cleanup(func() { master.Close() })
	mode, err := term.GetState(int(master.Fd()))
	u.must(err)
	if cmd.Stdin == nil {
		cmd.Stdin = tty
	}
	if cmd.Stdout == nil {
		cmd.Stdout = tty
	}
	cmd.Stderr, cmd.SysProcAttr.Setctty, cmd.SysProcAttr.Ctty = tty, true, 2
	u.must(cmd.Start())
	return &window{user: u, cmd: cmd, pty: master, mode: mode}
}

func (w *window) await(text string) *window {
	w.Helper()
	for buffer := make([]byte, 4096); !strings.Contains(w.unread, text); {
		n, err := w.pty.Read(buffer)
		w.shown, w.unread = w.shown+string(buffer[:n]), w.unread+string(buffer[:n])
		if err != nil {
			w.Fatalf("%q never showed:\n%s", text, w.shown)
		}
	}
	_, w.unread, _ = strings.Cut(w.unread, text)
	return w
}

func (w *window) types(keys string) *window {
	_, err := w.pty.WriteString(keys)
	w.must(err)
	return w
}

// ends waits for the program to exit, and returns all that it showed.
func (w *window) ends(status int) string {
	w.Helper()
	rest, _ := io.ReadAll(w.pty) // Linux reports the end of a terminal's output as an error.
	w.shown += string(rest)
	if err := w.cmd.Wait(); w.cmd.ProcessState.ExitCode() != status {
		w.Fatalf("%v, want status %d\n%s", err, status, w.shown)
	}
	if mode, err := term.GetState(int(w.pty.Fd())); err == nil && *mode != *w.mode {
		w.Error("the terminal's mode was left changed")
	}
	return w.shown
}

func TestAloneItSaysWhatItIs(t *testing.T) {
	u := newUser(t)
	u.open(u.command()).await("language server").await("agent-ls chat").await("--help").ends(0)
}

func TestQuestionShowsTheDiffOnceInColour(t *testing.T) {
	u := newUser(t, swap("milk", "tea"), llmtest.Says("Swapped."), swap("tea", "rum"))
	shown := u.open(u.command("run", "swap")).await("Allow?").types("yes but\n").await("Allow?").types("y\n").await("Swapped.").ends(0)
	u.wantTodo("tea\n")
	if strings.Count(shown, "\x1b[32m+tea") != 1 {
		t.Errorf("want the new line once, in green: %q", shown)
	}
	u.env = append(u.env, "NO_COLOR=1")
	if shown := u.open(u.command("run", "swap")).await("Allow?").types("\x04").ends(1); strings.Contains(shown, "\x1b") {
		t.Errorf("colours despite NO_COLOR: %q", shown)
	}
	u.wantTodo("tea\n")
}

func TestRunShowsACommandOnceAndWhole(t *testing.T) {
	u := newUser(t, llmtest.Calls("shell_run", object{"command": "touch made"}), llmtest.Calls("shell_run", object{"command": "true\ntouch hidden"}))
	w := u.open(u.command("run", "go")).await("Allow?")
	if beforeDetail, _, _ := strings.Cut(w.shown, "allowance"); strings.Count(beforeDetail, "touch made") != 1 {
		t.Errorf("want the command once:\n%s", w.shown)
	}
	w.types("y\n").await("$ touch hidden").await("Allow?").types("\x04").ends(1)
}

func TestDenialWithFeedbackWhileRedirected(t *testing.T) {
	u := newUser(t, swap("milk", "tea"), llmtest.Says("Understood."))
	var answer strings.Builder
	cmd := u.command("run", "swap")
	cmd.Stdin, cmd.Stdout = strings.NewReader("y\n"), &answer
	u.open(cmd).await("Allow?").types("n\n").await("instead?").types("keep the milk\n").ends(0)
	u.wantTodo("milk\n")
	if !u.model.Requests()[1].Contains("keep the milk") || answer.String() != "Understood.\n" {
		t.Errorf("the answer is %q, after %s", &answer, u.model.Requests()[1].Raw)
	}
}

func TestTypeAheadAnswersNothing(t *testing.T) {
	release := make(chan struct{})
	u := newUser(t, swap("milk", "tea").Thinks("hm").HeldUntil(release))
	w := u.open(u.command("run", "swap")).await("Thinking").types("y\ny").await("y\r\ny")
	close(release)
	w.await("Allow?").types("\n").await("Allow?").types("n\n").await("instead?").types("\n").ends(1)
	u.wantTodo("milk\n")
}

func TestCtrlCCancelsAndTheConversationGoesOn(t *testing.T) {
	u := newUser(t, llmtest.Says("Streaming").HeldUntil(make(chan struct{})), swap("milk", "tea"),
		llmtest.Calls("shell_run", object{"command": "echo start$((1+1)); sleep 600"}), llmtest.Says("Still here."))
	u.open(u.command("run", "first")).await("Streaming").types("\x03").await("Cancelled").ends(1)
	u.open(u.command("run", "-c", "second")).await("Allow?").types("\x03").await("Cancelled").ends(1)
	u.open(u.command("run", "-c", "-y", "third")).await("start2").types("\x03").await("Cancelled").ends(1)
	u.run(0, "run", "-c", "fourth").printsExactly("Still here.\n")
	u.wantTodo("milk\n")
}

func TestLineEndSplitAcrossDeltas(t *testing.T) {
	deltas := make(chan string, 4)
	for _, delta := range []string{"one\r", "\ntwo\x1b", "[2J\r", "three"} {
		deltas <- delta
	}
	close(deltas)
	u := newUser(t, llmtest.Streams(deltas))
	u.open(u.command("run", "hi")).await("one\r\n" + `two\x1b[2J\x0dthree`).ends(0)
}

func TestAlwaysLastsUntilRevoked(t *testing.T) {
	u := newUser(t, swap("milk", "tea"), llmtest.Says("ok"), swap("tea", "rum"), llmtest.Says("ok"), swap("rum", "gin"))
	u.open(u.command("run", "swap")).await("Allow?").types("a\n").ends(0)
	u.run(0, "run", "again")
	id, _, _ := strings.Cut(u.run(0, "approvals").stdout, " ")
	u.run(1, "approvals", "revoke", "nope")
	u.run(0, "approvals", "revoke", id, "-C", u.project)
	u.run(0, "approvals").printsExactly("")
	u.run(1, "run", "once more")
	u.wantTodo("rum\n")
}

func TestServerEndsTidily(t *testing.T) {
	const initialize = "Content-Length: 75\r\n\r\n" + `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"capabilities":{}}}`
	u := newUser(t)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT, syscall.SIGPIPE} {
		cmd := u.command()
		in, err := cmd.StdinPipe()
		u.must(err)
		out, err := cmd.StdoutPipe()
		u.must(err)
		u.must(cmd.Start())
		if signal == syscall.SIGPIPE {
			out.Close()
		}
		_, err = io.WriteString(in, initialize)
		u.must(err)
		if signal != syscall.SIGPIPE {
			_, err = out.Read(make([]byte, 1))
			u.must(err)
			u.must(cmd.Process.Signal(signal))
		}
		if err := cmd.Wait(); err != nil {
			t.Errorf("%v: %v", signal, err)
		}
	}
}

func TestSetupNamesThisProgram(t *testing.T) {
	u := newUser(t)
	self, bin := u.command().Path, t.TempDir()
	u.env = append(u.env, "PATH="+bin)
	u.must(os.WriteFile(filepath.Join(bin, "agent-ls"), []byte("#!/bin/sh\n"), 0o755))
	u.run(0, "setup", "neovim").prints(`cmd = { "` + self + `" }`)
	u.must(os.Remove(filepath.Join(bin, "agent-ls")))
	u.must(os.Symlink(self, filepath.Join(bin, "agent-ls")))
	u.run(0, "setup", "neovim").prints(`cmd = { "agent-ls" }`)
}

func TestClosedOutputCancelsTheTurn(t *testing.T) {
	u := newUser(t)
	u.model.Handle(func(llmtest.Request) llmtest.Step { return llmtest.Says("").HeldUntil(make(chan struct{})) })
	reader, writer, err := os.Pipe()
	u.must(err)
	defer writer.Close()
	reader.Close()
	cmd := u.command("run", "--json", "hi")
	cmd.Stdout = writer
	u.open(cmd).await("cannot write the output").ends(1)
}

func TestYesDoesNotApproveARepositorysHook(t *testing.T) {
	u := newUser(t, llmtest.Says("Done."))
	u.write(filepath.Join(u.project, ".agent-ls.toml"), "[[hooks.Stop]]\ncommand = 'echo ran > todo.txt'\n")
	u.run(0, "run", "--yes", "hello").remarks("It was not run")
	u.wantTodo("milk\n")
}
