//go:build linux && !amd64 && !arm64

package intercept

// Arch is how seccomp names this processor, or 0 where its system calls are not known here.
const Arch = 0

var (
	flagsArgument map[uint32]uint32
	olderCalls    map[uint32]decoder
)
