// Package mirror keeps a copy of every document that an LSP editor has open, and is the
// workspace.Buffers of such an editor.
//
// Start with mirror.go, which takes in the editor's notifications. state.go compares a buffer with its file.
// confirm.go and operations.go send changes to the editor, and watch the mirror to learn whether they landed.
package mirror

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// Editor sends requests to the editor. Each returns what the editor claims, which need not be true.
type Editor interface {
	Abilities() workspace.Abilities
	Edit(ctx context.Context, uri string, base *Revision, edits []text.Edit) (applied bool, err error)
	// EditUnopened edits a file that is not open, creating it first if asked.
	EditUnopened(ctx context.Context, uri string, base text.Rope, edits []text.Edit, create bool) (applied bool, err error)
	Rename(ctx context.Context, oldURI, newURI string) (applied bool, err error)
	Delete(ctx context.Context, uri string) (applied bool, err error)
	Save(ctx context.Context, uris []string) (saved []string, err error)
}

// Mirror is safe for concurrent use.
type Mirror struct {
	editor Editor
	unit   text.Unit
	// inBackground runs work that must not hold up the editor's next notification.
	inBackground func(work func())
	onSave       func(real string)

	// readingFiles is held by readPendingFiles.
	readingFiles sync.Mutex

	mu       sync.Mutex
	docs     map[string]*document // by the editor's URI
	tooLarge map[string]string    // the files of the open documents that are too large to mirror, by URI
	changed  chan struct{}        // closed and replaced whenever a document opens, changes, is saved or closes
	visits   int                  // the number of visits so far, from which each gets its order
}

// document is one open buffer. Mirror.mu guards it, and readers take a copy.
type document struct {
	uri, real string
	latest    *Revision
	// LSP has no dirty flag. A buffer counts as clean while its text has cleanSum, and its file
	// counts as rewritten once it differs from file. Both date from the last open or save.
	cleanSum text.Sum
	file     fileState
	// pendingRead is set from an open or a save until the file has been read for those two fields.
	pendingRead *pendingRead
	// editedByAgent is set until the buffer is next known to be saved.
	editedByAgent bool
	visit         visit
}

// New returns an empty mirror. unit is what the editor's columns count.
func New(editor Editor, unit text.Unit, inBackground func(work func())) *Mirror {
	return &Mirror{
		editor: editor, unit: unit, inBackground: inBackground, onSave: func(string) {},
		docs: map[string]*document{}, tooLarge: map[string]string{}, changed: make(chan struct{}),
	}
}

// ContentChange is one entry of a didChange. With no Range, it replaces the whole text.
type ContentChange struct {
	Range *text.Range `json:"range"`
	Text  string      `json:"text"`
}

// DidOpen starts mirroring a buffer. loneCR says whether the editor ends lines at a CR with no LF.
func (m *Mirror) DidOpen(uri string, version int32, content string, loneCR bool) {
	real := workspace.RealOf(uri, true)
	if len(content) > workspace.MaxDocumentBytes {
		m.update(func() { m.stopMirroring(uri, real) })
		return
	}
	opened := &Revision{Text: text.NewRope(content, loneCR), Version: version}
	m.update(func() {
		m.docs[uri] = &document{uri: uri, real: real, latest: opened, pendingRead: &pendingRead{}}
		m.noteVisit(m.docs[uri], 0)
		delete(m.tooLarge, uri)
	})
	m.inBackground(m.readPendingFiles)
}

// DidChange applies the editor's changes to the mirror.
func (m *Mirror) DidChange(uri string, version int32, changes []ContentChange) (err error) {
	if len(changes) == 0 {
		// The version still has to advance.
		changes = []ContentChange{{Range: &text.Range{}}}
	}
	m.update(func() {
		doc := m.docs[uri]
		if doc == nil {
			if _, isOpen := m.tooLarge[uri]; !isOpen {
				err = fmt.Errorf("%s is not open", uri)
			}
			return
		}
		for _, change := range changes {
			doc.latest = doc.latest.apply(change, version, m.unit)
		}
		if change := doc.latest.change; change != (workspace.Splice{}) {
			m.noteVisit(doc, change.Start)
		}
		if doc.latest.Text.Len() > workspace.MaxDocumentBytes {
			m.stopMirroring(uri, doc.real)
		}
	})
	return err
}

// DidSave notes that the editor has written a buffer to its file. The file is read in the background.
func (m *Mirror) DidSave(uri string) {
	m.onSave(workspace.RealOf(uri, true))
	m.updateDocument(uri, func(doc *document) {
		doc.pendingRead, doc.editedByAgent = &pendingRead{saved: doc.latest}, false
	})
	m.inBackground(m.readPendingFiles)
}

// DidClose stops mirroring a buffer.
func (m *Mirror) DidClose(uri string) {
	m.update(func() {
		delete(m.docs, uri)
		delete(m.tooLarge, uri)
	})
}

// stopMirroring forgets a document that is too large, until it is opened again. The caller holds m.mu.
func (m *Mirror) stopMirroring(uri, real string) {
	delete(m.docs, uri)
	m.tooLarge[uri] = real
}

// update makes a change under the lock, and wakes everyone who waits on Changed.
func (m *Mirror) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	close(m.changed)
	m.changed = make(chan struct{})
}

func (m *Mirror) updateDocument(uri string, change func(*document)) {
	m.update(func() {
		if doc := m.docs[uri]; doc != nil {
			change(doc)
		}
	})
}

// Changed returns a channel that is closed when any document next opens, changes, is saved or closes.
func (m *Mirror) Changed() <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.changed
}

// OnSave must be called before the first notification.
func (m *Mirror) OnSave(saved func(real string)) { m.onSave = saved }

// Abilities are the editor's.
func (m *Mirror) Abilities() workspace.Abilities { return m.editor.Abilities() }

// Latest returns the current revision of the document that the editor opened under this URI, or nil.
func (m *Mirror) Latest(uri string) *Revision {
	m.mu.Lock()
	defer m.mu.Unlock()
	if doc := m.docs[uri]; doc != nil {
		return doc.latest
	}
	return nil
}

// Text returns the text of Latest.
func (m *Mirror) Text(uri string) (text.Rope, bool) {
	if latest := m.Latest(uri); latest != nil {
		return latest.Text, true
	}
	return text.Rope{}, false
}

// OpenURIs lists the open documents in order.
func (m *Mirror) OpenURIs() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Sorted(maps.Keys(m.docs))
}

// TooLarge lists the files of the open documents that are not mirrored.
func (m *Mirror) TooLarge() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.tooLarge))
}

// URI returns the URI under which a file is open.
func (m *Mirror) URI(real string) (string, bool) {
	doc, open := m.documentOf(real)
	return doc.uri, open
}

// Find returns the open document of a file.
func (m *Mirror) Find(real string) (workspace.Buffer, bool) {
	doc, open := m.documentOf(real)
	if !open {
		return workspace.Buffer{}, false
	}
	return m.describe(doc), true
}

// Below lists the open documents at or below a path, or all of them for "".
func (m *Mirror) Below(real string) (buffers []workspace.Buffer) {
	for _, doc := range m.documents(func(doc *document) bool { return real == "" || workspace.Within(real, doc.real) }) {
		buffers = append(buffers, m.describe(doc))
	}
	return buffers
}

// documents returns copies of the wanted documents, ordered by URI.
func (m *Mirror) documents(wanted func(*document) bool) []document {
	m.mu.Lock()
	defer m.mu.Unlock()
	var docs []document
	for _, doc := range m.docs {
		if wanted(doc) {
			docs = append(docs, *doc)
		}
	}
	slices.SortFunc(docs, func(a, b document) int { return strings.Compare(a.uri, b.uri) })
	return docs
}

// documentOf finds a file's open document. A file can be open twice, through a link or in another
// letter case, and then the buffer with unsaved changes wins.
func (m *Mirror) documentOf(real string) (document, bool) {
	docs := m.documents(func(doc *document) bool { return strings.EqualFold(doc.real, real) })
	docs = slices.DeleteFunc(docs, func(doc document) bool { return doc.real != real && !workspace.IsRespelling(doc.real, real) })
	switch len(docs) {
	case 0:
		return document{}, false
	case 1:
		return docs[0], true
	}
	edited := slices.IndexFunc(docs, func(doc document) bool { return doc.latest.fingerprint() != m.withFileRead(doc).cleanSum })
	return docs[max(0, edited)], true
}
