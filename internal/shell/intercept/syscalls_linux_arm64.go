package intercept

import "golang.org/x/sys/unix"

// Arch is how seccomp names this processor, or 0 where its system calls are not known here.
const Arch = unix.AUDIT_ARCH_AARCH64

// flagsArgument says, for each call that opens a file, which argument holds the flags.
var flagsArgument = map[uint32]uint32{unix.SYS_OPENAT: 2}

// olderCalls are the calls that newer processors lack.
var olderCalls = map[uint32]decoder{unix.SYS_RENAMEAT: decodeRenameat}
