// Package search walks workspace folders to search, find and list their files. It keeps no index.
//
// Start at [Search], [Find] or [List]. All three use the parallel walk in walk.go, which reads folders (folder.go)
// and applies ignore rules (ignore.go). Search passes each file to a scanner (scan.go), which looks for text that
// every match must contain (literals.go) and runs the regexp on the lines that have it (dfa.go).
//
// Paths use slashes and are relative to a [Tree]'s Dir. A symlink below Dir is never followed.
package search

import (
	"errors"
	"fmt"
	"io/fs"
)

// MaxDepth is how many levels below its start a walk goes.
const MaxDepth = 100

// Tree is a place to walk. Its functions take slash paths within Dir and are called concurrently.
type Tree struct {
	// Dir is a workspace folder: absolute, with links resolved.
	Dir string
	// Start is ".", or the path of a folder or file with links resolved. It is walked even if ignored.
	Start string
	// Buffers holds unsaved text by path, also of files that are not yet on disk.
	Buffers map[string]string
	// Hidden reports whether a path must never be entered or listed. It may be nil.
	Hidden func(path string) bool
	// Secret says which files Search skips and reports as skipped. It may be nil.
	Secret func(path string) bool
}

// File names a file in one of the trees that were passed.
type File struct {
	Tree int
	Path string
}

// Type is the kind of a folder's entry.
type Type string

// The types of entry.
const (
	TypeFile      Type = "file"
	TypeDirectory Type = "directory"
	TypeSymlink   Type = "symlink"
	// TypeOther is a FIFO, socket or device. List shows it as a file.
	TypeOther Type = "other"
)

// Info is an entry's metadata. Two equal values mean that the file system shows no change between them.
type Info struct {
	Type Type
	// Mode holds the permission, setuid, setgid and sticky bits.
	Mode  fs.FileMode
	Size  int64
	Inode uint64
	// Modified and Changed are Unix nanoseconds. Programs can set Modified; on Unix they cannot set Changed.
	Modified, Changed int64
}

// ArgumentError is a pattern or glob that cannot be used.
type ArgumentError struct {
	// Argument is "pattern" or "glob".
	Argument string
	// Message says what is wrong and how to fix it.
	Message string
}

func (e *ArgumentError) Error() string { return e.Argument + ": " + e.Message }

var (
	// ErrNotDirectory means that Start, or a name on the path to it, must be a folder but is not.
	ErrNotDirectory = errors.New("not a directory")
	// ErrNotRegular means that a FIFO, socket, device or symlink was found in place of a file.
	ErrNotRegular = errors.New("not a regular file")
	// ErrProtected means that Start is hidden or inside .git. It is also an [fs.ErrPermission].
	ErrProtected = fmt.Errorf("%w: .git and protected folders are never entered", fs.ErrPermission)

	errTooDeep = fmt.Errorf("more than %d folders deep", MaxDepth)
)

// dirent is a name in a folder.
type dirent struct {
	name string
	typ  Type
}
