package shell

// Where a command's system calls cannot be intercepted, only a read-only mount can keep it from making a protected name,
// and a mount needs something to cover. That placeholder is an empty folder, which git does not show, marked by its
// sticky bit. Key stores that are absent from a writable folder always get one.
//
// Removing a placeholder would end the protection of every command that has it mounted, in any server. So each command
// holds a shared lock on it, and the last one to end removes it. If a server is killed, the next command cleans up.

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// maxClaimTries bounds the race with other commands that remove a placeholder as we take it.
const maxClaimTries = 100

// reserve returns the mount points that keep the paths as they are. It makes a placeholder for each path that is
// absent.
func (m *mounts) reserve(paths []string) []string {
	var points []string
	for _, path := range paths {
		if !withinAny(path, m.access.writable) {
			continue
		}
		if point := m.claim(path); point != "" {
			points = append(points, point)
		}
	}
	return points
}

// claim returns the mount point that protects a path: the path itself, or a placeholder for its first missing folder.
// It returns "" if no mount is possible or needed.
func (m *mounts) claim(path string) (point string) {
	for range maxClaimTries {
		point = path
		for _, dir := range ancestors(path) {
			if info, err := os.Lstat(dir); slices.Contains(m.access.writable, dir) || err == nil && info.IsDir() && !isPlaceholder(info) {
				break
			}
			point = dir
		}
		err := os.Mkdir(point, 0o755|fs.ModeSticky)
		made := err == nil
		if !made && !errors.Is(err, fs.ErrExist) {
			break
		}
		info, err := os.Lstat(point)
		switch {
		case err != nil:
			continue
		case info.Mode()&fs.ModeSymlink != 0:
			return "" // The path is a link to nothing, and a link cannot be a mount point.
		case !made && !isPlaceholder(info):
			return point
		case m.hold(point):
			m.placeholders = append(m.placeholders, point)
			return point
		}
	}
	// We may not write the parent folder. If we own it, a command could change its mode and then make the name, so the
	// whole folder becomes read-only.
	parent := filepath.Dir(point)
	if info, err := os.Stat(parent); err == nil && int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return ""
	}
	return parent
}

func isPlaceholder(info fs.FileInfo) bool { return info.IsDir() && IsPlaceholder(info.Mode()) }

// hold locks a placeholder until the job ends. It returns false if another command has just removed the placeholder.
func (m *mounts) hold(path string) bool {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return false
	}
	lock := func(how int) error { return syscall.Flock(int(dir.Fd()), how) }
	current := func() bool {
		held, _ := dir.Stat()
		named, _ := os.Lstat(path)
		return os.SameFile(held, named)
	}
	if errors.Is(lock(syscall.LOCK_SH), syscall.EINTR) || !current() {
		dir.Close()
		return false
	}
	m.cleanups = append(m.cleanups, func() {
		defer dir.Close()
		_ = lock(syscall.LOCK_UN)
		if errors.Is(lock(syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
			return
		}
		if current() && errors.Is(syscall.Rmdir(path), syscall.ENOTEMPTY) {
			// The user put files in it meanwhile, so it is theirs now.
			if info, err := dir.Stat(); err == nil {
				_ = dir.Chmod(info.Mode() &^ fs.ModeSticky)
			}
		}
		_ = lock(syscall.LOCK_UN) // A child between fork and exec may share the descriptor.
	})
	return true
}
