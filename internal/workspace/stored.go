package workspace

import (
	"bytes"
	"crypto/sha256"
	"io"

	"agent-ls/internal/text"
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

// LoadContent returns the node with its stored content loaded. Content over MaxFileBytes stays where it is.
func (n Node) LoadContent() (Node, error) {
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

// CanDiff reports whether the node is absent, or loaded and short enough to be compared line by line.
func (n Node) CanDiff() bool {
	return n.Kind == Absent || n.Loaded && (len(n.Data) <= text.MaxDiffLines || bytes.Count(n.Data, []byte("\n")) <= text.MaxDiffLines)
}

// sameAsStored is Same for two nodes with content, of which at least one is not loaded.
func (n Node) sameAsStored(other Node) bool {
	switch {
	case n.Stored == other.Stored:
		return true
	case n.InBuffer != other.InBuffer:
		a, _ := n.LoadContent()
		b, _ := other.LoadContent()
		return a.Loaded && b.Loaded && a.Same(b)
	case n.Size != other.Size:
		return false
	}
	content, err := other.Content()
	if err != nil {
		return false
	}
	defer content.Close()
	return n.HasSameContent(content)
}

// HasSameContent reports whether a stream has exactly the node's bytes.
func (n Node) HasSameContent(other io.Reader) bool {
	own, err := n.Content()
	if err != nil {
		return false
	}
	defer own.Close()
	ownSum, otherSum := sha256.New(), sha256.New()
	_, errOwn := io.Copy(ownSum, own)
	_, errOther := io.Copy(otherSum, other)
	return errOwn == nil && errOther == nil && bytes.Equal(ownSum.Sum(nil), otherSum.Sum(nil))
}

func copyContent(to io.Writer, node Node) error {
	content, err := node.Content()
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(to, content)
	return err
}
