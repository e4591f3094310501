//go:build unix

package main

import (
	"os"
	"os/exec"
	"syscall"
)

// detach keeps agent-ls from the terminal, where it would wait for the answer to a permission prompt. It also has a
// timeout interrupt agent-ls, which then ends its own commands.
func detach(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
}
