//go:build unix && !linux

package process

import (
	"os/exec"
	"syscall"
	"time"
)

// start gives the program a session and a process group. A process that leaves the group is not found.
func start(cmd *exec.Cmd, exited <-chan struct{}) (end func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() {
		if syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) != nil {
			return
		}
		select {
		case <-exited:
		case <-time.After(grace):
		}
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}, nil
}
