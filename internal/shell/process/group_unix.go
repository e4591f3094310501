//go:build unix && !linux

package process

import (
	"os/exec"
	"syscall"
	"time"
)

// start gives the program a session and a process group. A process that leaves the group is not found.
func start(cmd *exec.Cmd, _ Spec, exited <-chan struct{}) (end func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	group := -cmd.Process.Pid
	emptyWithin := func(wait time.Duration) bool {
		for deadline := time.Now().Add(wait); syscall.Kill(group, 0) == nil; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				return false
			}
		}
		return true
	}
	return func() {
		select {
		case <-exited:
			if emptyWithin(linger) {
				return
			}
		default:
		}
		if syscall.Kill(group, syscall.SIGTERM) == nil && !emptyWithin(grace) {
			_ = syscall.Kill(group, syscall.SIGKILL)
		}
	}, nil
}
