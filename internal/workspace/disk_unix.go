//go:build unix

package workspace

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// NonBlocking is the flag of os.OpenFile that keeps the opening of a FIFO from hanging.
const NonBlocking = syscall.O_NONBLOCK

// keepOwner gives a new file the owner and group of the file that it replaces. That is allowed only to root, or
// within the user's own groups, and those are the cases where the two would differ.
func keepOwner(file *os.File, replaced fs.FileInfo) {
	if stat, ok := replaced.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(stat.Uid), int(stat.Gid))
	}
}

func renameBetween(fromDir *os.Root, fromName string, toDir *os.Root, toName string) error {
	from, err := fromDir.Open(".")
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := toDir.Open(".")
	if err != nil {
		return err
	}
	defer to.Close()
	return unix.Renameat(int(from.Fd()), fromName, int(to.Fd()), toName)
}
