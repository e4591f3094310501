//go:build unix

package search

import (
	"errors"
	"io"
	"io/fs"

	"golang.org/x/sys/unix"
)

// openFlags make it safe if an entry was replaced after its folder was read: a symlink is not followed, and a FIFO
// does not block.
const openFlags = unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY

// dir is an open folder. Its methods take one name, never a path.
type dir struct{ fd int }

func openTop(path string) (*dir, error) { return (&dir{unix.AT_FDCWD}).openDir(path) }

func (d *dir) close() { _ = unix.Close(d.fd) }

func (d *dir) openDir(name string) (*dir, error) {
	fd, err := retry(func() (int, error) { return unix.Openat(d.fd, name, openFlags|unix.O_DIRECTORY, 0) })
	if errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) {
		err = ErrNotDirectory
	}
	if err != nil {
		return nil, err
	}
	return &dir{fd}, nil
}

func (d *dir) openFile(name string) (io.ReadCloser, error) {
	fd, err := retry(func() (int, error) { return unix.Openat(d.fd, name, openFlags, 0) })
	if err != nil {
		return nil, err
	}
	var st unix.Stat_t
	_, err = retry(func() (int, error) { return 0, unix.Fstat(fd, &st) })
	if err == nil && st.Mode&unix.S_IFMT != unix.S_IFREG {
		err = ErrNotRegular
	}
	if err != nil {
		_ = unix.Close(fd)
		return nil, err
	}
	return &rawFile{fd: fd, left: st.Size}, nil
}

func (d *dir) stat(name string) (Info, error) {
	var st unix.Stat_t
	_, err := retry(func() (int, error) { return 0, unix.Fstatat(d.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) })
	if err != nil {
		return Info{}, err
	}
	info := Info{
		Type: TypeOther, Mode: fs.FileMode(st.Mode & 0o777), Size: st.Size, Inode: st.Ino,
		Modified: st.Mtim.Nano(), Changed: st.Ctim.Nano(),
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		info.Type = TypeFile
	case unix.S_IFDIR:
		info.Type = TypeDirectory
	case unix.S_IFLNK:
		info.Type = TypeSymlink
	}
	if st.Mode&unix.S_ISUID != 0 {
		info.Mode |= fs.ModeSetuid
	}
	if st.Mode&unix.S_ISGID != 0 {
		info.Mode |= fs.ModeSetgid
	}
	if st.Mode&unix.S_ISVTX != 0 {
		info.Mode |= fs.ModeSticky
	}
	return info, nil
}

func (d *dir) readlink(name string) (string, error) {
	buf := make([]byte, unix.PathMax)
	n, err := retry(func() (int, error) { return unix.Readlinkat(d.fd, name, buf) })
	if err != nil {
		return "", err
	}
	return string(buf[:n]), nil
}

// rawFile reads a file with fewer system calls than os.File, which registers with the runtime's poller and needs an
// extra read to see the end.
type rawFile struct {
	fd   int
	left int64 // the bytes not yet read, going by the size when the file was opened
}

func (f *rawFile) Read(p []byte) (int, error) {
	n, err := retry(func() (int, error) { return unix.Read(f.fd, p) })
	if err != nil {
		return 0, err
	}
	f.left -= int64(n)
	if n < len(p) && (n == 0 || f.left == 0) {
		return n, io.EOF
	}
	return n, nil
}

func (f *rawFile) Close() error { return unix.Close(f.fd) }

// retry repeats a system call that a signal interrupted.
func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err == nil || !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
