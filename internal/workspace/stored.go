package workspace

import (
	"bytes"
	"io"
)

// Stored is a file's content that is kept on disk, in the undo journal, instead of in memory.
type Stored interface {
	// Open streams the content. If the copy is damaged, a read fails before the end is reported.
	Open() (io.ReadCloser, error)
}

// HasContent reports whether the node's bytes are known, in memory or in the undo journal.
func (n Node) HasContent() bool { return n.Loaded || n.Stored != nil }

// Content streams the bytes of a node that has content.
func (n Node) Content() (io.ReadCloser, error) {
	if n.Loaded || n.Stored == nil {
		return io.NopCloser(bytes.NewReader(n.Data)), nil
	}
	return n.Stored.Open()
}

// InMemory returns the node with its stored content loaded. Content over MaxFileBytes stays where it is.
func (n Node) InMemory() (Node, error) {
	if n.Loaded || n.Stored == nil || n.Size > MaxFileBytes {
		return n, nil
	}
	content, err := n.Stored.Open()
	if err != nil {
		return n, err
	}
	defer content.Close()
	data := bytes.NewBuffer(make([]byte, 0, n.Size+bytes.MinRead))
	if _, err := data.ReadFrom(content); err != nil {
		return n, err
	}
	n.Data, n.Loaded = data.Bytes(), true
	return n, nil
}
