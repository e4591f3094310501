// Package search walks workspace folders to search, find and list their files. It keeps no index.
//
// Paths are slash paths within a [Tree]'s Dir. No link below Dir is ever followed.
package search

import (
	"errors"
	"fmt"
	"io/fs"
	"time"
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
	// Hidden says what is never entered or reported. It may be nil.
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

// Info is what the file system says of an entry. Equal values mean that it shows no change.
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
	// Message gives the fault and the fix.
	Message string
}

func (e *ArgumentError) Error() string { return e.Argument + ": " + e.Message }

var (
	// ErrNotDirectory is a Start that is no folder where one is needed, or that leads through a file or link.
	ErrNotDirectory = errors.New("not a directory")
	// ErrNotRegular is a FIFO, socket, device or link where a file is needed.
	ErrNotRegular = errors.New("not a regular file")
	// ErrProtected is a Start that is hidden or lies in .git. It is also an [fs.ErrPermission].
	ErrProtected = fmt.Errorf("%w: .git and protected folders are never entered", fs.ErrPermission)

	errTooDeep = fmt.Errorf("more than %d folders deep", MaxDepth)
)

// dirent is a name in a folder.
type dirent struct {
	name string
	typ  Type
}

func (i Info) modifiedTime() time.Time { return time.Unix(0, i.Modified).UTC() }
