package acp_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-ls/internal/text"
)

// read is as careless as real clients are: a missing file is empty, and line ends, a BOM and invalid bytes are lost.
func (c *client) read(path string) (string, error) {
	c.reads = append(c.reads, filepath.Base(path))
	shown, isOpen := c.buffers[path]
	if !isOpen || !c.acts.showsBuffers {
		data, _ := os.ReadFile(path)
		shown = text.WithEOL(strings.TrimPrefix(strings.ToValidUTF8(string(data), ""), "\uFEFF"), "\n")
	}
	if c.onRead != nil {
		return c.onRead(shown)
	}
	return shown, nil
}

func (c *client) write(path, content string) (err error) {
	c.writes = append(c.writes, filepath.Base(path))
	if c.onWrite != nil {
		content, err = c.onWrite(content)
	}
	if err != nil {
		return err
	}
	c.buffers[path] = content
	if !c.acts.savesWrites {
		return nil
	}
	// A saved buffer follows its file from here on, as one that is not open does.
	delete(c.buffers, path)
	old, _ := os.ReadFile(path)
	return os.WriteFile(path, []byte(text.WithEOL(content, text.EOL(string(old)))), 0o644)
}

func (c *client) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.root, name)
}

func (c *client) writeDisk(name, content string) {
	c.must(errors.Join(os.MkdirAll(filepath.Dir(c.path(name)), 0o755), os.WriteFile(c.path(name), []byte(content), 0o644)))
}

// typeInto gives a file a buffer with unsaved text.
func (c *client) typeInto(name, content string) {
	c.locked(func() { c.buffers[c.path(name)] = content })
}

const missing = "(no such file)"

func (c *client) disk(name string) string {
	data, err := os.ReadFile(c.path(name))
	if err != nil {
		return missing
	}
	return string(data)
}

func (c *client) wantDisk(name, want string) {
	c.Helper()
	if got := c.disk(name); got != want {
		c.Fatalf("%s holds %q on disk, want %q; the model was told %q", name, got, want, c.results())
	}
}

// wantShown checks what the user sees in the editor.
func (c *client) wantShown(name, want string) {
	c.Helper()
	got := text.WithEOL(c.disk(name), "\n")
	c.locked(func() {
		if buffer, isOpen := c.buffers[c.path(name)]; isOpen {
			got = buffer
		}
	})
	if got != want {
		c.Fatalf("the editor shows %q in %s, want %q; the model was told %q", got, name, want, c.results())
	}
}

func (c *client) wantWrites(want ...string) {
	c.Helper()
	c.locked(func() {
		if !slices.Equal(c.writes, want) {
			c.Errorf("the client was asked to write %q, want %q", c.writes, want)
		}
	})
}
