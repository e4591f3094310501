//go:build unix

package workspace

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// nonBlocking keeps the open of a FIFO from hanging.
const nonBlocking = syscall.O_NONBLOCK

// keepOwner works only for root or within the user's groups, which is where it matters.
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
