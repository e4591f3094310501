//go:build unix

package process

import (
	"os"
	"syscall"
	"time"
)

const (
	// linger is how long what a program leaves may take to finish by itself: bash does not wait for
	// the reader in `make > >(tee log)`.
	linger = 500 * time.Millisecond
	// grace is the time between SIGTERM and SIGKILL.
	grace = 300 * time.Millisecond
)

func exitCode(state *os.ProcessState) int {
	return statusCode(state.Sys().(syscall.WaitStatus))
}

func statusCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
