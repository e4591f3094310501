package intercept

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// maxLinks is how many symbolic links the kernel follows in one path.
const maxLinks = 40

// A thread is stopped in a system call. Paths are resolved through its folder in /proc, because its working directory,
// its open files and its /tmp are not ours.
type thread struct {
	id int
	// root is where absolute paths start.
	root string
	// unreadable is set once the kernel has refused us a look at the thread.
	unreadable bool
}

func (t *thread) procDir() string { return "/proc/" + strconv.Itoa(t.id) }

// read copies the thread's memory. A bad address is no error here: the call itself will fail.
func (t *thread) read(address uint64, into []byte) int {
	local := []unix.Iovec{{Base: &into[0]}}
	local[0].SetLen(len(into))
	n, err := unix.ProcessVMReadv(t.id, local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(into)}}, 0)
	if err != nil && !errors.Is(err, unix.EFAULT) && !errors.Is(err, unix.ESRCH) {
		t.unreadable = true
	}
	return max(n, 0)
}

// text reads a C string. The kernel stops a read at the first page that is not mapped.
func (t *thread) text(address uint64) string {
	var buffer [unix.PathMax]byte
	name, _, _ := bytes.Cut(buffer[:t.read(address, buffer[:])], []byte{0})
	return string(name)
}

// entry resolves a path argument for a call that acts on a symbolic link itself.
func (t *thread) entry(dirfd, address uint64) string { return t.resolve(dirfd, t.text(address), false) }

// target resolves a path argument for a call that follows a symbolic link.
func (t *thread) target(dirfd, address uint64) string { return t.resolve(dirfd, t.text(address), true) }

// descriptor returns the path of an open file, or "" for a pipe, a socket or a number that is not open.
func (t *thread) descriptor(fd uint64) string {
	link := "/fd/" + strconv.Itoa(int(int32(fd)))
	if int32(fd) == unix.AT_FDCWD {
		link = "/cwd"
	}
	opened, err := os.Readlink(t.procDir() + link)
	if errors.Is(err, fs.ErrPermission) {
		t.unreadable = true
	}
	if !path.IsAbs(opened) {
		return ""
	}
	return opened
}

// resolve finds the path that the kernel will reach, one name at a time. It returns "" where there is none.
func (t *thread) resolve(dirfd uint64, name string, followLast bool) string {
	reached := t.root
	if !path.IsAbs(name) {
		reached = t.descriptor(dirfd)
	}
	rest := strings.TrimRight(name, "/")
	for links := 0; rest != "" && reached != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := path.Join(reached, part)
		if part == ".." && reached == t.root {
			continue
		}
		if rest == "" && !followLast {
			return next
		}
		target, isLink := t.readlink(next)
		if !isLink {
			reached = next
			continue
		}
		links++
		if links > maxLinks {
			return ""
		}
		if path.IsAbs(target) {
			reached = t.root
		}
		rest = strings.TrimRight(target+"/"+rest, "/")
	}
	return reached
}

// readlink reads a symbolic link as the thread would. /dev/stdout and /dev/fd lead through /proc/self, which means
// another process to each reader.
func (t *thread) readlink(name string) (target string, isLink bool) {
	seenFromHere := t.procDir() + "/root" + name
	for _, self := range []string{"/proc/self", "/proc/thread-self"} {
		if name == self {
			return "", false
		}
		if rest, ok := strings.CutPrefix(name, self+"/"); ok {
			seenFromHere = t.procDir() + "/" + rest
		}
	}
	target, err := os.Readlink(seenFromHere)
	return target, err == nil
}

// mayBeIn reports whether the thread could still be in a system call. It is not if it has ended or waits in another.
func (t *thread) mayBeIn(number uint32) bool {
	state, err := os.ReadFile(t.procDir() + "/syscall")
	if err != nil {
		return errors.Is(err, fs.ErrPermission)
	}
	current, _, _ := strings.Cut(strings.TrimSpace(string(state)), " ")
	return current == "running" || current == strconv.Itoa(int(number))
}
