package main

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"agent-ls/internal/testing/llmtest"
)

func TestAnUnconfinedJobOutlivesTheRun(t *testing.T) {
	// Once told to go on, the job prints more than a pipe holds, and checks that its input is still open.
	const script = `exec 3<>go; echo up; read -r -t 60 <&3 && seq 100000 && { read -r -t 0.1; echo "status $?" > done; }`
	u := newUser(t, llmtest.Calls("shell_run", object{"command": script, "background": true}), llmtest.Says("It runs."))
	goOn, done := filepath.Join(u.project, "go"), filepath.Join(u.project, "done")
	u.must(syscall.Mkfifo(goOn, 0o600))
	u.must(syscall.Mkfifo(done, 0o600))
	answers, err := os.OpenFile(done, os.O_RDWR, 0)
	u.must(err)
	defer answers.Close()

	u.run(0, "run", "--unconfined", "Start the server.")
	signal, err := os.OpenFile(goOn, os.O_WRONLY|syscall.O_NONBLOCK, 0) // This fails if no process has it open.
	u.must(err)
	_, err = signal.WriteString("\n")
	u.must(err)
	u.must(signal.Close())

	const timedOut = "status 142\n"
	answer := make([]byte, len(timedOut))
	u.must(answers.SetReadDeadline(time.Now().Add(30 * time.Second)))
	if _, err := io.ReadFull(answers, answer); string(answer) != timedOut {
		t.Errorf("the job answered %q (%v), want %q", answer, err, timedOut)
	}
}

func TestUnconfinedCommandsDoNotCopyTheWorkspace(t *testing.T) {
	u := newUser(t, llmtest.Calls("shell_run", object{"command": "echo tea > todo.txt"}), llmtest.Says("Done."))
	u.run(0, "run", "--unconfined", "Swap it.")
	u.wantTodo("tea\n")
	if _, err := os.Stat(filepath.Join(u.home, ".local", "state", "agent-ls", "scratch")); err == nil {
		t.Error("the folder for the copy of the workspace was made")
	}
}
