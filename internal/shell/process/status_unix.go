//go:build unix

package process

import (
	"os"
	"syscall"
	"time"
)

// grace is the time between SIGTERM and SIGKILL.
const grace = 300 * time.Millisecond

func exitCode(state *os.ProcessState) int {
	return statusCode(state.Sys().(syscall.WaitStatus))
}

func statusCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
