package intercept

import "golang.org/x/sys/unix"

// Arch is how seccomp names this processor, or 0 where its system calls are not known here.
const Arch = unix.AUDIT_ARCH_X86_64

// flagsArgument says, for each call that opens a file, which argument holds the flags.
var flagsArgument = map[uint32]uint32{unix.SYS_OPEN: 1, unix.SYS_OPENAT: 2}

// olderCalls are the calls that newer processors lack.
var olderCalls = map[uint32]decoder{
	unix.SYS_OPEN:     func(t *thread, a [6]uint64) Call { return t.open(cwd, t.text(a[0]), a[1]) },
	unix.SYS_CREAT:    func(t *thread, a [6]uint64) Call { return Call{Op: Create, Path: t.target(cwd, a[0])} },
	unix.SYS_MKDIR:    func(t *thread, a [6]uint64) Call { return Call{Op: MakeFolder, Path: t.entry(cwd, a[0])} },
	unix.SYS_MKNOD:    func(t *thread, a [6]uint64) Call { return Call{Op: MakeLink, Path: t.entry(cwd, a[0])} },
	unix.SYS_SYMLINK:  func(t *thread, a [6]uint64) Call { return Call{Op: MakeLink, Path: t.entry(cwd, a[1])} },
	unix.SYS_UNLINK:   func(t *thread, a [6]uint64) Call { return Call{Op: Remove, Path: t.entry(cwd, a[0])} },
	unix.SYS_RMDIR:    func(t *thread, a [6]uint64) Call { return Call{Op: Remove, Path: t.entry(cwd, a[0])} },
	unix.SYS_CHMOD:    func(t *thread, a [6]uint64) Call { return Call{Op: SetMode, Path: t.target(cwd, a[0])} },
	unix.SYS_RENAMEAT: decodeRenameat,
	unix.SYS_RENAME: func(t *thread, a [6]uint64) Call {
		return Call{Op: Move, From: t.entry(cwd, a[0]), Path: t.entry(cwd, a[1])}
	},
	unix.SYS_LINK: func(t *thread, a [6]uint64) Call {
		return Call{Op: MakeLink, From: t.entry(cwd, a[0]), Path: t.entry(cwd, a[1])}
	},
}
