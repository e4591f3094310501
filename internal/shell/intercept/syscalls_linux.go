package intercept

import (
	"encoding/binary"
	"maps"

	"golang.org/x/sys/unix"
)

// writeFlags are the flags of open that can change a file.
const writeFlags = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC

// A decoder turns the arguments of a system call into a Call.
type decoder func(t *thread, args [6]uint64) Call

// cwd stands for the directory argument of the calls that have none.
const cwd = uint64(unix.AT_FDCWD & 0xffffffff)

// decoders holds every system call that makes, changes or removes a path, by number. Those that need a file already
// open for writing, such as write and ftruncate, are covered by its open. Owners and times are left out, as undo does
// not restore them.
var decoders = withOlderCalls(map[uint32]decoder{
	unix.SYS_OPENAT:    func(t *thread, a [6]uint64) Call { return t.open(a[0], t.text(a[1]), a[2]) },
	unix.SYS_OPENAT2:   decodeOpenat2,
	unix.SYS_TRUNCATE:  func(t *thread, a [6]uint64) Call { return Call{Op: Write, Path: t.target(cwd, a[0])} },
	unix.SYS_MKDIRAT:   func(t *thread, a [6]uint64) Call { return Call{Op: MakeFolder, Path: t.entry(a[0], a[1])} },
	unix.SYS_MKNODAT:   func(t *thread, a [6]uint64) Call { return Call{Op: MakeLink, Path: t.entry(a[0], a[1])} },
	unix.SYS_SYMLINKAT: func(t *thread, a [6]uint64) Call { return Call{Op: MakeLink, Path: t.entry(a[1], a[2])} },
	unix.SYS_UNLINKAT:  func(t *thread, a [6]uint64) Call { return Call{Op: Remove, Path: t.entry(a[0], a[1])} },
	unix.SYS_FCHMOD:    func(t *thread, a [6]uint64) Call { return Call{Op: SetMode, Path: t.descriptor(a[0])} },
	unix.SYS_FCHMODAT:  func(t *thread, a [6]uint64) Call { return Call{Op: SetMode, Path: t.target(a[0], a[1])} },
	unix.SYS_FCHMODAT2: func(t *thread, a [6]uint64) Call {
		return Call{Op: SetMode, Path: t.resolve(a[0], t.text(a[1]), a[3]&unix.AT_SYMLINK_NOFOLLOW == 0)}
	},
	unix.SYS_LINKAT: func(t *thread, a [6]uint64) Call {
		from := t.resolve(a[0], t.text(a[1]), a[4]&unix.AT_SYMLINK_FOLLOW != 0)
		return Call{Op: MakeLink, From: from, Path: t.entry(a[2], a[3])}
	},
	unix.SYS_RENAMEAT2: func(t *thread, a [6]uint64) Call {
		call := decodeRenameat(t, a)
		if a[4]&unix.RENAME_EXCHANGE != 0 {
			call.Op = Exchange
		}
		call.OnlyIfAbsent = a[4]&unix.RENAME_NOREPLACE != 0
		return call
	},
})

func withOlderCalls(common map[uint32]decoder) map[uint32]decoder {
	maps.Copy(common, olderCalls)
	return common
}

func decodeRenameat(t *thread, a [6]uint64) Call {
	return Call{Op: Move, From: t.entry(a[0], a[1]), Path: t.entry(a[2], a[3])}
}

// decodeOpenat2 sees reads too, because this call keeps its flags in memory, where a filter cannot look.
func decodeOpenat2(t *thread, a [6]uint64) Call {
	var how [unix.SizeofOpenHow]byte
	t.read(a[2], how[:])
	flags, resolveFlags := binary.NativeEndian.Uint64(how[:]), binary.NativeEndian.Uint64(how[16:])
	if resolveFlags&unix.RESOLVE_IN_ROOT != 0 {
		t.root = t.descriptor(a[0])
	}
	return t.open(a[0], t.text(a[1]), flags)
}

func (t *thread) open(dirfd uint64, name string, flags uint64) Call {
	// O_TMPFILE makes a file without a name, which linkat may give it later.
	if flags&writeFlags == 0 || flags&unix.O_TMPFILE == unix.O_TMPFILE || flags&unix.O_PATH != 0 {
		return Call{}
	}
	call := Call{Op: Write, Path: t.resolve(dirfd, name, flags&(unix.O_NOFOLLOW|unix.O_EXCL) == 0)}
	if flags&unix.O_CREAT != 0 {
		call.Op, call.OnlyIfAbsent = Create, flags&unix.O_EXCL != 0
	}
	return call
}
