package lsptest

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/mirror"
)

// reportDelay is how long an editor with ReportsLate waits before it sends didChange.
const reportDelay = 15 * time.Millisecond

type buffer struct {
	text    text.Rope
	format  text.Format
	version int32
	// unsent holds the changes that the server has not been told of.
	unsent []mirror.ContentChange
	cursor int
	// savedAs is the text that was last saved, until TakeSave has returned it.
	savedAs *string
}

// WriteDisk writes a file behind the editor's back.
func (e *Editor) WriteDisk(name, content string) {
	e.t.Helper()
	e.check(os.MkdirAll(filepath.Dir(e.Path(name)), 0o755))
	e.check(os.WriteFile(e.Path(name), []byte(content), 0o644))
}

// Disk returns a file's bytes, or "(absent)".
func (e *Editor) Disk(name string) string {
	raw, err := os.ReadFile(e.Path(name))
	if err != nil {
		return "(absent)"
	}
	return string(raw)
}

// Buffer returns a buffer's text, or "(closed)".
func (e *Editor) Buffer(name string) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	if b := e.buffers[e.URI(name)]; b != nil {
		return b.text.String()
	}
	return "(closed)"
}

// WantDisk checks a file's bytes.
func (e *Editor) WantDisk(name, want string) {
	e.t.Helper()
	if got := e.Disk(name); got != want {
		e.t.Fatalf("the file %s holds %q, want %q", name, got, want)
	}
}

// WantBuffer checks a buffer's text.
func (e *Editor) WantBuffer(name, want string) {
	e.t.Helper()
	if got := e.Buffer(name); got != want {
		e.t.Fatalf("the buffer %s holds %q, want %q", name, got, want)
	}
}

// Open loads a file, which need not exist, into a buffer.
func (e *Editor) Open(name string) { e.update(func() { e.open(e.URI(name)) }) }

// OpenText opens a buffer with a text of its own, whatever the file holds.
func (e *Editor) OpenText(name, content string) {
	e.update(func() { e.show(e.URI(name), &buffer{text: text.NewRope(content, false)}) })
}

func (e *Editor) open(uri string) *buffer {
	if e.buffers[uri] == nil {
		path, _ := workspace.FilePath(uri)
		raw, _ := os.ReadFile(path)
		content, format, _ := text.Decode(raw)
		e.show(uri, &buffer{text: text.NewRope(content, false), format: format})
	}
	return e.buffers[uri]
}

func (e *Editor) show(uri string, b *buffer) {
	b.version, b.unsent, e.buffers[uri] = 0, nil, b
	e.Notify("textDocument/didOpen", Args{"textDocument": Args{"uri": uri, "languageId": "text", "version": 0, "text": b.text.String()}})
}

// Close drops a buffer without saving it.
func (e *Editor) Close(name string) { e.update(func() { e.close(e.URI(name)) }) }

func (e *Editor) close(uri string) {
	if e.buffers[uri] != nil {
		delete(e.buffers, uri)
		e.Notify("textDocument/didClose", Args{"textDocument": Args{"uri": uri}})
	}
}

// Save writes a buffer to its file.
func (e *Editor) Save(name string) {
	e.t.Helper()
	var err error
	e.update(func() { err = e.save(e.URI(name)) })
	e.check(err)
}

func (e *Editor) save(uri string) error {
	b := e.open(uri)
	e.report(uri, b)
	path, _ := workspace.FilePath(uri)
	raw, err := b.format.Encode(b.text.String())
	if err == nil {
		err = os.WriteFile(path, raw, 0o644)
	}
	b.savedAs = new(b.text.String())
	e.Notify("textDocument/didSave", Args{"textDocument": Args{"uri": uri}})
	return err
}

// TakeSave returns the text with which a buffer was saved since the last call, also where the server asked for that.
func (e *Editor) TakeSave(name string) (saved string, wasSaved bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	b := e.buffers[e.URI(name)]
	if b == nil || b.savedAs == nil {
		return "", false
	}
	saved, b.savedAs = *b.savedAs, nil
	return saved, true
}

// Type makes the edit that plan returns for the buffer's text at that very moment, and leaves the cursor after it.
func (e *Editor) Type(name string, plan func(content string, cursor int) text.Edit) {
	e.update(func() {
		uri := e.URI(name)
		b := e.open(uri)
		edit := plan(b.text.String(), b.cursor)
		e.edit(b, edit)
		b.cursor = edit.Start + len(edit.New)
		// If earlier changes are waiting to be reported, this one goes with them later.
		if len(b.unsent) == 1 {
			e.report(uri, b)
		}
	})
}

// Append types at the end of a buffer.
func (e *Editor) Append(name, typed string) {
	e.Type(name, func(content string, _ int) text.Edit {
		return text.Edit{Start: len(content), End: len(content), New: typed}
	})
}

// Replace types over the first place where a buffer has old.
func (e *Editor) Replace(name, old, typed string) {
	e.t.Helper()
	at := -1
	e.Type(name, func(content string, _ int) text.Edit {
		at = strings.Index(content, old)
		if at < 0 {
			return text.Edit{}
		}
		return text.Edit{Start: at, End: at + len(old), New: typed}
	})
	if at < 0 {
		e.t.Fatalf("the buffer %s has no %q: %q", name, old, e.Buffer(name))
	}
}

func (e *Editor) edit(b *buffer, edit text.Edit) {
	unit := e.config.Acts.Unit
	replaced := text.Range{Start: b.text.Position(edit.Start, unit), End: b.text.Position(edit.End, unit)}
	b.unsent = append(b.unsent, mirror.ContentChange{Range: &replaced, Text: edit.New})
	b.text = b.text.Replace(edit.Start, edit.End, edit.New)
	b.version++
	if b.cursor > edit.Start {
		b.cursor = max(b.cursor, edit.End) + len(edit.New) - (edit.End - edit.Start)
	}
}

// report sends didChange for the unsent changes of a buffer that is still open.
func (e *Editor) report(uri string, b *buffer) {
	if len(b.unsent) == 0 || e.buffers[uri] != b {
		return
	}
	var changes any = b.unsent
	if e.config.Acts.MergesChanges && len(b.unsent) > 1 {
		changes = []Args{{"text": b.text.String()}}
	}
	b.unsent = nil
	e.Notify("textDocument/didChange", Args{"textDocument": Args{"uri": uri, "version": b.version}, "contentChanges": changes})
}

// flush reports what is waiting, as editors do before they send a request.
func (e *Editor) flush() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for uri, b := range e.buffers {
		e.report(uri, b)
	}
}
