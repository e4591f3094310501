// Package intercept stops a command just before each system call that would change a path, so that the caller can
// keep the original or refuse the call. It uses seccomp user notification, and so works only on Linux.
//
// A process can alter a path after it was read here. What this package reports is therefore a record of ordinary
// programs and no defence against a hostile one: mounts and Landlock are that.
//
// Start with [Call]. syscalls_linux.go lists the system calls, and listener_linux.go answers them.
package intercept

import "slices"

// Op is what a call does to a path.
type Op int

// The operations.
const (
	Write      Op = iota // opens or truncates a file that exists
	Create               // opens a file for writing, and makes it if it is absent
	MakeFolder           // mkdir
	MakeLink             // makes a symbolic link or a special file, or a hard link to From
	SetMode              // chmod
	Remove               // unlink or rmdir
	Move                 // renames From to Path
	Exchange             // swaps From and Path
)

// Call is a system call that has not yet taken effect, and may still fail.
type Call struct {
	Op Op
	// Path and From are absolute. They hold no symbolic link that the call would follow. Path is empty if the call
	// turns out to change no path.
	Path, From string
	// OnlyIfAbsent says that an open or a rename will fail if Path exists.
	OnlyIfAbsent bool
}

// Paths returns the paths that the call names.
func (c Call) Paths() []string {
	return slices.DeleteFunc([]string{c.From, c.Path}, func(path string) bool { return path == "" })
}

// Moves reports whether the call takes a file or a whole folder to another name.
func (c Call) Moves() bool { return c.Op == Move || c.Op == Exchange }

// Handler decides about a command's calls. Its methods are called one at a time.
type Handler interface {
	// Before runs while the call waits. An error makes the call fail, with the error's syscall.Errno or else EIO.
	Before(Call) error
	// Unreadable reports a call that went ahead although its path could not be read.
	Unreadable()
	// Tick runs many times a second. idle says that every call that went ahead so far has returned.
	Tick(idle bool)
}
