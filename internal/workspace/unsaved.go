package workspace

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"agent-ls/internal/text"
)

const saveTimeout = 10 * time.Second

// diskState identifies the text of a document's file. The zero value means that there is none.
type diskState struct {
	sum    text.Sum
	legacy bool
	// info spares reading the file again. It is nil while a rewrite could keep the same time.
	info fs.FileInfo
}

func stateOnDisk(resolved string) diskState {
	content, format, info := textOnDisk(resolved)
	if info == nil {
		return diskState{}
	}
	state := diskState{sum: text.Fingerprint(content), legacy: format.IsLegacy()}
	if time.Since(info.ModTime()) > 2*time.Second {
		state.info = info
	}
	return state
}

// textOnDisk reads the file of a document that the editor opened, and gives no info where there is none.
func textOnDisk(resolved string) (string, text.Format, fs.FileInfo) {
	if !filepath.IsAbs(resolved) {
		return "", text.Format{}, nil
	}
	file, err := os.OpenFile(resolved, os.O_RDONLY|nonBlocking, 0)
	if err != nil {
		return "", text.Format{}, nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return "", text.Format{}, nil
	}
	raw := bytes.NewBuffer(make([]byte, 0, min(info.Size(), MaxFileBytes)+bytes.MinRead))
	_, _ = raw.ReadFrom(io.LimitReader(file, MaxFileBytes))
	content, format, err := text.Decode(raw.Bytes())
	if err != nil {
		content = raw.String()
	}
	return content, format, info
}

func (s diskState) current(resolved string) diskState {
	if s.info != nil {
		now, err := os.Stat(resolved)
		if err == nil && os.SameFile(now, s.info) && now.Size() == s.info.Size() && now.ModTime().Equal(s.info.ModTime()) {
			return s
		}
	}
	return stateOnDisk(resolved)
}

// standing is how a buffer relates to its file.
type standing int

const (
	saved    standing = iota
	unsaved           // the buffer is newer
	outdated          // the buffer is clean, and the file is newer
	diverged          // both changed
)

func (w *Workspace) standingOf(doc document) (standing, diskState) {
	disk, sum := doc.disk.current(doc.real), doc.latest.fingerprint()
	diskChanged := disk.sum != doc.disk.sum
	if !diskChanged && disk.info != doc.disk.info {
		// Or a file that was once too new to trust would be read at every look until its next save.
		w.mu.Lock()
		if live := w.docs[doc.uri]; live != nil && live.disk == doc.disk {
			live.disk = disk
		}
		w.mu.Unlock()
	}
	switch {
	case sum == disk.sum, sum == doc.cleanSum && !diskChanged:
		// A reload or a save may come with no notification that says so.
		w.mu.Lock()
		if live := w.docs[doc.uri]; live != nil && live.latest == doc.latest {
			live.disk, live.cleanSum, live.editedByAgent = disk, sum, false
		}
		w.mu.Unlock()
		return saved, disk
	case sum == doc.cleanSum, diskChanged && doc.latest.Text.Len() == 0 && doc.disk.sum == text.Sum{}:
		return outdated, disk
	case diskChanged:
		return diverged, disk
	}
	return unsaved, disk
}

// Buffer is an open document with changes that its file lacks.
type Buffer struct {
	Path          Path
	URI           string
	Text          text.Rope
	EditedByAgent bool
	// Diverged says that the file has changes of its own, which saving would destroy.
	Diverged bool
}

// Unsaved lists the workspace's documents whose text is newer than their files.
func (w *Workspace) Unsaved() []Buffer {
	var buffers []Buffer
	for _, doc := range w.documents(func(*document) bool { return true }) {
		p, err := w.Resolve(doc.real)
		if err != nil || !filepath.IsAbs(doc.real) {
			continue
		}
		if state, _ := w.standingOf(doc); state == unsaved || state == diverged {
			buffers = append(buffers, Buffer{p, doc.uri, doc.latest.Text, doc.editedByAgent, state == diverged})
		}
	}
	return buffers
}

// SavedText returns what an open document's file holds.
func (w *Workspace) SavedText(uri string) string {
	content, _, _ := textOnDisk(RealOf(uri, true))
	return content
}

// Save asks the editor, which must be able to, to save buffers. Unsaved tells what is left.
func (w *Workspace) Save(ctx context.Context, uris []string) {
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	done, _ := w.editor.Save(ctx, uris)
	for _, uri := range done {
		w.DidSave(uri)
	}
}

// Writes collects the files that the editor saved, or that Apply changed, while it is open.
type Writes struct {
	w     *Workspace
	paths map[string]bool
}

// WatchWrites starts a Writes.
func (w *Workspace) WatchWrites() *Writes {
	writes := &Writes{w, map[string]bool{}}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writes[writes] = struct{}{}
	return writes
}

// Close ends the watch, and returns the set of Path.Real that were written.
func (x *Writes) Close() map[string]bool {
	x.w.mu.Lock()
	defer x.w.mu.Unlock()
	delete(x.w.writes, x)
	return x.paths
}

func (w *Workspace) noteWrite(resolved string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for writes := range w.writes {
		writes.paths[resolved] = true
	}
}
