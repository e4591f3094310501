package workspace

import (
	"context"
	"errors"
	"path/filepath"

	"agent-ls/internal/text"
)

// Buffers is the editor's open documents, and the way to change files through the editor.
//
// LSP pushes every open document to us, and package mirror implements Buffers from that. Package fetched
// is for a protocol that can only be asked about one path at a time.
//
// A parameter named real is a Path.Real. A method that changes something returns nil only after it has seen
// the change happen. Otherwise its error is ErrRefused or ErrUnconfirmed.
type Buffers interface {
	Abilities() Abilities

	// Find returns the open document of a file.
	Find(real string) (Buffer, bool)
	// Below lists the open documents at or below a path, or all of them for "".
	Below(real string) []Buffer
	// URI returns the editor's own spelling of an open document. It does not wait for the editor.
	URI(real string) (uri string, open bool)
	// Text returns the current text of an open document. It waits for neither the editor nor the disk.
	Text(uri string) (content text.Rope, open bool)
	// TooLarge lists the files that are open with more than MaxDocumentBytes, whose buffers we cannot see.
	TooLarge() []string

	// Edit changes an open document, which must still be as Find returned it.
	Edit(ctx context.Context, base Buffer, edits []text.Edit) error
	// EditUnopened has the editor change a file that is not open, and create it first if asked.
	// It returns errors.ErrUnsupported to have this file written on disk after all.
	EditUnopened(ctx context.Context, uri, before, after string, create bool) error
	Rename(ctx context.Context, oldURI, newURI string) error
	Delete(ctx context.Context, uri string) error
	// Save asks the editor to save documents. Find tells afterwards whether it did.
	Save(ctx context.Context, uris []string)

	// Changed returns a channel that is closed when any document next opens, changes, is saved or closes.
	Changed() <-chan struct{}
	// OnSave names the function to call whenever the editor has saved a file.
	OnSave(saved func(real string))
}

// Abilities says which of the optional operations the editor supports.
type Abilities struct {
	Create, Rename, Delete, Save bool
}

// MaxDocumentBytes is the largest open document whose text we keep. A larger one is read from its
// file, and cannot be changed, as its buffer may hold text that the file lacks.
const MaxDocumentBytes = 64 << 20

var (
	// ErrRefused says that an edit did not land, so it may be sent again.
	ErrRefused = errors.New("the editor did not apply the edit")
	// ErrUnconfirmed says that an edit may or may not have landed, so it must not be sent again.
	ErrUnconfirmed = errors.New("the editor did not confirm the edit")
)

// Refusal is ErrRefused with the reason that the editor gave, which may be nil.
type Refusal struct{ Reason error }

func (Refusal) Error() string { return ErrRefused.Error() }
func (Refusal) Unwrap() error { return ErrRefused }

// BufferState is how an open document relates to its file.
type BufferState int

// The states of a buffer.
const (
	Saved    BufferState = iota // the buffer and the file hold the same text
	Unsaved                     // the buffer has changes that the file lacks
	Outdated                    // the buffer has no changes, and the file was rewritten or deleted under it
	Diverged                    // both have changed, so saving would destroy the file's changes
)

// Buffer is an open document at one moment.
type Buffer struct {
	URI, Real string
	Text      string
	State     BufferState
	HasFile   bool
	// LegacyEncoding says that the file is not Unicode, so it may be unable to hold new characters.
	LegacyEncoding bool
	// EditedByAgent says that some of the unsaved changes are the agent's.
	EditedByAgent bool
	// Version lets the implementation of Buffers tell in Edit whether the document has changed since.
	Version any
}

// HasUnsavedChanges reports whether closing the buffer would lose text.
func (b Buffer) HasUnsavedChanges() bool { return b.State == Unsaved || b.State == Diverged }

// IsLeftOver reports whether the buffer has merely outlived its deleted file.
func (b Buffer) IsLeftOver() bool { return b.State == Outdated && !b.HasFile }

// UnsavedBuffer is a document of the workspace with changes that its file lacks.
type UnsavedBuffer struct {
	Buffer
	Path Path
}

// Unsaved lists the workspace's documents whose text is newer than their files.
func (w *Workspace) Unsaved() []UnsavedBuffer {
	var unsaved []UnsavedBuffer
	for _, buffer := range w.buffers.Below("") {
		if !buffer.HasUnsavedChanges() || !filepath.IsAbs(buffer.Real) {
			continue
		}
		if p, err := w.Resolve(buffer.Real); err == nil {
			unsaved = append(unsaved, UnsavedBuffer{buffer, p})
		}
	}
	return unsaved
}

// OpenBuffers lists every open document, also those outside the workspace.
func (w *Workspace) OpenBuffers() []Buffer { return w.buffers.Below("") }

// OpenBelow lists the open documents at or below p. It leaves out those that are left over from deleted files.
func (w *Workspace) OpenBelow(p Path) []Path {
	var paths []Path
	for _, buffer := range w.buffers.Below(p.Real) {
		if !buffer.IsLeftOver() {
			paths = append(paths, p.Child(relativeTo(p.Real, buffer.Real)))
		}
	}
	return paths
}

// CanSave reports whether the editor saves buffers on request.
func (w *Workspace) CanSave() bool { return w.buffers.Abilities().Save }

// Save asks the editor to save documents, where CanSave. Unsaved tells afterwards what is left.
func (w *Workspace) Save(ctx context.Context, uris []string) { w.buffers.Save(ctx, uris) }

// Await waits until done returns true, calling it whenever a document changes. It returns false if ctx ends first.
func (w *Workspace) Await(ctx context.Context, done func() bool) bool {
	return Await(ctx, w.buffers, done)
}

// Await is Workspace.Await for a caller that has only the buffers.
func Await(ctx context.Context, buffers Buffers, done func() bool) bool {
	for {
		changed := buffers.Changed()
		if done() {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return done()
		}
	}
}

// NoBuffers is an editor with nothing open, so that everything is read from and written to the disk.
type NoBuffers struct{}

func (NoBuffers) Abilities() Abilities                            { return Abilities{} }
func (NoBuffers) Find(string) (Buffer, bool)                      { return Buffer{}, false }
func (NoBuffers) Below(string) []Buffer                           { return nil }
func (NoBuffers) URI(string) (string, bool)                       { return "", false }
func (NoBuffers) Text(string) (text.Rope, bool)                   { return text.Rope{}, false }
func (NoBuffers) TooLarge() []string                              { return nil }
func (NoBuffers) Edit(context.Context, Buffer, []text.Edit) error { return ErrRefused }
func (NoBuffers) Rename(context.Context, string, string) error    { return ErrRefused }
func (NoBuffers) Delete(context.Context, string) error            { return ErrRefused }
func (NoBuffers) Save(context.Context, []string)                  {}
func (NoBuffers) Changed() <-chan struct{}                        { return nil }
func (NoBuffers) OnSave(func(string))                             {}

func (NoBuffers) EditUnopened(context.Context, string, string, string, bool) error { return ErrRefused }
