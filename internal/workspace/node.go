package workspace

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"
	"unsafe"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
)

// MaxFileBytes is the largest file that is loaded whole, and so the largest that can be edited.
const MaxFileBytes = 64 << 20

// Kind is what a path holds.
type Kind string

// The kinds. Special is a FIFO, a socket or a device.
const (
	Absent  Kind = ""
	File    Kind = "file"
	Link    Kind = "link"
	Dir     Kind = "dir"
	Special Kind = "special"
)

// DefaultMode leaves the mode of something new to the user's umask.
const DefaultMode = fs.ModeIrregular

const modeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// Node is what one path holds at one moment.
type Node struct {
	Kind Kind
	Mode fs.FileMode
	// Data is a file's bytes, a buffer's text or a link's target. It is unset unless Loaded.
	// It shares its memory with strings, to spare a dozen copies in each edit, so it must never be written to.
	Data   []byte
	Loaded bool
	// Stored is set where the undo journal holds the content, which then need not be loaded.
	Stored Stored
	// InBuffer says that Data is an open document's text.
	InBuffer bool
	// Unsaved says that the file lacks the buffer's changes, and Diverged that it also has its own.
	Unsaved, Diverged bool
	Size              int64
	Modified          time.Time
}

// NewFile is a file that does not exist yet.
func NewFile(content string) Node {
	return Node{Kind: File, Mode: DefaultMode, Data: bytesOf(content), Loaded: true, Size: int64(len(content))}
}

func bytesOf(s string) []byte {
	if s == "" {
		return []byte{}
	}
	return unsafe.Slice(unsafe.StringData(s), len(s))
}

// Text decodes a loaded file. Its only error is text.ErrBinary.
func (n Node) Text() (string, text.Format, error) {
	if n.InBuffer {
		return unsafe.String(unsafe.SliceData(n.Data), len(n.Data)), text.Format{}, nil
	}
	return text.Decode(n.Data)
}

// WithText returns the file with other text, in the given format.
func (n Node) WithText(content string, format text.Format) (Node, error) {
	n.Loaded, n.Stored = true, nil
	if format == (text.Format{}) {
		n.Data, n.Size = bytesOf(content), int64(len(content))
		return n, nil
	}
	data, err := format.Encode(content)
	n.Data, n.Size = data, int64(len(data))
	return n, err
}

// Same reports whether two nodes hold the same. A buffer and a file may differ in how they
// store one text, as the editor changes that when it loads and saves.
func (n Node) Same(other Node) bool {
	switch {
	case n.Kind != other.Kind:
		return false
	case n.Kind != File && n.Kind != Link:
		return true
	case !n.HasContent() || !other.HasContent():
		return n.Size == other.Size && n.Modified.Equal(other.Modified)
	case !n.Loaded || !other.Loaded:
		return n.sameAsStored(other)
	case bytes.Equal(n.Data, other.Data):
		return true
	case n.InBuffer == other.InBuffer:
		return false
	}
	a, _, errA := n.Text()
	b, _, errB := other.Text()
	return errA == nil && errB == nil && text.Fingerprint(a) == text.Fingerprint(b)
}

// Stat is Load without a file's contents.
func (w *Workspace) Stat(p Path) (Node, error) { return w.LoadUpTo(p, -1) }

// Load returns what p holds: the open buffer, unless the disk is newer.
func (w *Workspace) Load(p Path) (Node, error) { return w.LoadUpTo(p, MaxFileBytes) }

// LoadUpTo is Load, but leaves a file of more than maxBytes unloaded.
func (w *Workspace) LoadUpTo(p Path, maxBytes int64) (Node, error) {
	node, _, err := w.load(p, maxBytes)
	return node, err
}

// load also returns the open document that it looked at, or nil.
func (w *Workspace) load(p Path, maxBytes int64) (Node, *Buffer, error) {
	buffer, open := w.buffers.Find(p.Real)
	if !open {
		node, err := loadDisk(p, maxBytes)
		return node, nil, osError(p.Name, err)
	}
	if buffer.State == Outdated && p.inFolder() {
		node, err := loadDisk(p, maxBytes)
		return node, &buffer, osError(p.Name, err)
	}
	node := NewFile(buffer.Text)
	node.InBuffer, node.Unsaved, node.Diverged = true, buffer.State != Saved, buffer.State == Diverged
	if info, err := lstat(p); err == nil {
		node.Mode, node.Modified = info.Mode()&modeBits, info.ModTime()
	}
	return node, &buffer, nil
}

// loadDisk reads a path on the disk. It opens the folders above p only once, as that is most of the cost of deleting a large folder.
func loadDisk(p Path, maxBytes int64) (node Node, err error) {
	err = inParent(p, func(dir *os.Root, name string) error {
		info, err := dir.Lstat(name)
		if err != nil {
			return err
		}
		node = Node{Kind: Special, Mode: info.Mode() & modeBits, Size: info.Size(), Modified: info.ModTime()}
		switch {
		case info.IsDir():
			node.Kind, node.Size = Dir, 0
		case info.Mode()&fs.ModeSymlink != 0:
			var target string
			target, err = dir.Readlink(name)
			node.Kind, node.Loaded, node.Data = Link, true, []byte(target)
		case info.Mode().IsRegular():
			node.Kind = File
			if node.Size <= maxBytes {
				node.Data, err = readUpTo(dir, p, info, maxBytes)
				node.Loaded, node.Size = true, int64(len(node.Data))
			}
		}
		return err
	})
	if isAbsent(err) {
		return Node{}, nil
	}
	return node, err
}

func readUpTo(dir *os.Root, p Path, info fs.FileInfo, maxBytes int64) ([]byte, error) {
	file, err := openRegular(dir, p, info)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := bytes.NewBuffer(make([]byte, 0, min(info.Size(), maxBytes)+bytes.MinRead))
	if n, err := data.ReadFrom(io.LimitReader(file, maxBytes+1)); err != nil {
		return nil, err
	} else if n > maxBytes {
		return nil, errChanged(p.Name)
	}
	return data.Bytes(), nil
}

// Open streams a file on disk that is too large to load.
func (w *Workspace) Open(p Path) (io.ReadCloser, error) {
	var file *os.File
	err := inParent(p, func(dir *os.Root, name string) error {
		seen, err := dir.Lstat(name)
		if err == nil {
			file, err = openRegular(dir, p, seen)
		}
		return err
	})
	if err != nil {
		return nil, osError(p.Name, err)
	}
	return file, nil
}

// RequireFile turns anything but a regular file into an error that says what to do instead.
func (w *Workspace) RequireFile(p Path, node Node) error {
	switch node.Kind {
	case Absent:
		return Errorf(agentproto.CodeNotFound, "File not found: %s%s", p.Name, w.Suggestion(p))
	case Dir:
		return Errorf(agentproto.CodeFailed, "%s is a directory. Use a directory tool.", p.Name)
	case Link:
		return errSwapped(p)
	case Special:
		return Errorf(agentproto.CodeAccessDenied, "Access denied: %s is not a regular file, but a pipe, socket or device.", p.Name)
	}
	return nil
}

// CheckEditable refuses new text for an open document whose file could not hold it.
func (w *Workspace) CheckEditable(p Path, newText string) error {
	buffer, open := w.buffers.Find(p.Real)
	if !open || !buffer.LegacyEncoding {
		return nil
	}
	content := buffer.Text
	if strings.ContainsRune(content, '\uFFFD') {
		return Errorf(agentproto.CodeFailed, "%s is not UTF-8, and its buffer shows U+FFFD for bytes that saving would destroy. "+
			"Ask the user to close it, or to reopen it in its own encoding.", p.Name)
	}
	disk, _ := loadDisk(p, MaxFileBytes)
	_, format, _ := disk.Text()
	// The encoding is only our guess, so it is trusted only where it can hold all of the present buffer.
	if _, err := format.Encode(content); err == nil {
		if _, err := format.Encode(newText); err != nil {
			return Errorf(agentproto.CodeFailed, "%s: %v", p.Name, err)
		}
	}
	return nil
}

// LoadSaved returns what p holds on disk, whatever its buffer holds.
func (w *Workspace) LoadSaved(p Path) (Node, error) {
	node, err := loadDisk(p, MaxFileBytes)
	return node, osError(p.Name, err)
}
