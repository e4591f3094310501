package workspace

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"agent-ls/internal/text"
)

// document mirrors an open buffer. Workspace.mu guards it, and readers take a copy.
type document struct {
	uri, real string
	latest    *Revision
	// LSP has no dirty flag: a buffer is clean while it equals cleanSum, and the file was
	// rewritten under it when that no longer equals disk.
	cleanSum text.Sum
	disk     diskState
	// editedByAgent is set until the buffer is next known to be saved.
	editedByAgent bool
}

// Revision is one state of an open buffer. Whoever holds it can follow the later ones.
type Revision struct {
	Text    text.Rope
	Version int32

	// The edit that led here: the bytes from start to end became inserted many.
	start, end, inserted int
	next                 atomic.Pointer[Revision]
	sum                  atomic.Pointer[text.Sum]
	joined               atomic.Pointer[string]
}

// Next returns the revision after r, or nil.
func (r *Revision) Next() *Revision { return r.next.Load() }

// Follow carries a range of r to the latest revision. Text typed at either edge stays outside it.
func (r *Revision) Follow(start, end int) (latest *Revision, newStart, newEnd int) {
	for next := r.Next(); next != nil; r, next = next, next.Next() {
		start, end = next.carryRange(start, end)
	}
	return r, start, end
}

func (r *Revision) carryRange(start, end int) (newStart, newEnd int) {
	if newEnd = r.carry(end, false); start == end {
		return newEnd, newEnd
	}
	return min(r.carry(start, true), newEnd), newEnd
}

func (r *Revision) carry(offset int, afterInsertions bool) int {
	switch {
	case offset < r.start, offset == r.start && (r.end > r.start || !afterInsertions):
		return offset
	case offset >= r.end:
		return offset + r.inserted - (r.end - r.start)
	case afterInsertions:
		return r.start
	}
	return r.start + r.inserted
}

// whole is Text.String, made once.
func (r *Revision) whole() string {
	if known := r.joined.Load(); known != nil {
		return *known
	}
	joined := r.Text.String()
	r.joined.Store(&joined)
	return joined
}

func (r *Revision) fingerprint() text.Sum {
	if known := r.sum.Load(); known != nil {
		return *known
	}
	sum := text.Fingerprint(r.whole())
	r.sum.Store(&sum)
	return sum
}

// ContentChange is one entry of a didChange. With no Range, it replaces the whole text.
type ContentChange struct {
	Range *text.Range `json:"range"`
	Text  string      `json:"text"`
}

// DidOpen starts mirroring a buffer. loneCR says whether the editor ends lines at a CR with no LF.
func (w *Workspace) DidOpen(uri string, version int32, content string, loneCR bool) {
	if len(content) > MaxDocumentBytes {
		resolved := RealOf(uri, true)
		w.update(func() { w.stopMirroring(uri, resolved) })
		return
	}
	doc := &document{uri: uri, real: RealOf(uri, true), latest: &Revision{Text: text.NewRope(content, loneCR), Version: version}}
	doc.disk = stateOnDisk(doc.real)
	doc.cleanSum = doc.disk.sum
	w.update(func() {
		w.docs[uri] = doc
		delete(w.oversized, uri)
	})
}

// DidChange applies the editor's changes to the mirror.
func (w *Workspace) DidChange(uri string, version int32, changes []ContentChange) (err error) {
	w.update(func() {
		doc := w.docs[uri]
		if _, oversized := w.oversized[uri]; oversized {
			return
		} else if doc == nil {
			err = fmt.Errorf("%s is not open", uri)
			return
		}
		if len(changes) == 0 {
			changes = []ContentChange{{Range: &text.Range{}}}
		}
		for _, change := range changes {
			next := w.revise(doc.latest.Text, change)
			next.Version = version
			doc.latest.next.Store(next)
			doc.latest.joined.Store(nil) // an old revision keeps all the later ones alive
			doc.latest = next
		}
		if doc.latest.Text.Len() > MaxDocumentBytes {
			w.stopMirroring(uri, doc.real)
		}
	})
	return err
}

func (w *Workspace) revise(old text.Rope, change ContentChange) *Revision {
	start, end := 0, old.Len()
	if change.Range != nil {
		start, end = old.Offset(change.Range.Start, w.unit), old.Offset(change.Range.End, w.unit)
		start, end = min(start, end), max(start, end)
	}
	// Editors resend whole lines or documents; what follows a range needs the real change.
	replaced := old.Slice(start, end)
	narrowed := text.Narrow(replaced, []text.Edit{{End: len(replaced), New: change.Text}})
	if len(narrowed) == 0 {
		return &Revision{Text: old}
	}
	edit := narrowed[0]
	start, end = start+edit.Start, start+edit.End
	return &Revision{Text: old.Replace(start, end, edit.New), start: start, end: end, inserted: len(edit.New)}
}

// DidSave notes that a buffer and its file agree.
func (w *Workspace) DidSave(uri string) {
	resolved := RealOf(uri, true)
	disk := stateOnDisk(resolved)
	w.noteWrite(resolved)
	w.update(func() {
		if doc := w.docs[uri]; doc != nil {
			doc.disk, doc.cleanSum, doc.editedByAgent = disk, disk.sum, false
			// We cannot decode such a file as the editor does.
			if disk.legacy {
				doc.cleanSum = doc.latest.fingerprint()
			}
		}
	})
}

// DidClose stops mirroring a buffer.
func (w *Workspace) DidClose(uri string) {
	w.update(func() {
		delete(w.docs, uri)
		delete(w.oversized, uri)
	})
}

func (w *Workspace) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	close(w.changed)
	w.changed = make(chan struct{})
}

// Changed returns a channel that is closed when any document next opens, changes, is saved or closes.
func (w *Workspace) Changed() <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.changed
}

// Await waits until done holds, testing it whenever a document changes, and reports whether it does.
func (w *Workspace) Await(ctx context.Context, done func() bool) bool {
	for {
		changed := w.Changed()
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

// Latest returns the text of the document that the editor opened under this URI, or nil.
func (w *Workspace) Latest(uri string) *Revision {
	w.mu.Lock()
	defer w.mu.Unlock()
	if doc := w.docs[uri]; doc != nil {
		return doc.latest
	}
	return nil
}

// OpenURIs lists the open documents in order.
func (w *Workspace) OpenURIs() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Sorted(maps.Keys(w.docs))
}

func (w *Workspace) documents(keep func(*document) bool) []document {
	w.mu.Lock()
	defer w.mu.Unlock()
	var docs []document
	for _, doc := range w.docs {
		if keep(doc) {
			docs = append(docs, *doc)
		}
	}
	slices.SortFunc(docs, func(a, b document) int { return strings.Compare(a.uri, b.uri) })
	return docs
}

// buffer finds p's open document. Of several spellings, one with unsaved changes wins.
func (w *Workspace) buffer(p Path) (document, bool) {
	docs := w.documents(func(d *document) bool { return strings.EqualFold(d.real, p.Real) })
	docs = slices.DeleteFunc(docs, func(d document) bool { return d.real != p.Real && !sameFile(d.real, p.Real) })
	if len(docs) == 0 {
		return document{}, false
	}
	if len(docs) == 1 {
		return docs[0], true
	}
	return docs[max(0, slices.IndexFunc(docs, func(d document) bool { return d.latest.fingerprint() != d.cleanSum }))], true
}
