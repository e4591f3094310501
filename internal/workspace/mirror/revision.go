package mirror

import (
	"sync/atomic"

	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// Revision is one state of an open document. Revisions form a list from older to newer, so
// whoever holds one can follow a position through everything that was typed since.
type Revision struct {
	Text    text.Rope
	Version int32

	// change led from the previous revision to this one.
	change workspace.Splice
	next   atomic.Pointer[Revision]

	cachedSum    atomic.Pointer[text.Sum]
	cachedString atomic.Pointer[string]
}

// Next returns the revision after r, or nil.
func (r *Revision) Next() *Revision { return r.next.Load() }

// Newest returns the last revision that followed r before its document closed, or r itself.
func (r *Revision) Newest() *Revision {
	newest, _, _ := r.Follow(0, 0)
	return newest
}

// Follow carries a range of bytes in r to the newest revision. Text typed at either edge stays outside the range.
func (r *Revision) Follow(start, end int) (newest *Revision, newStart, newEnd int) {
	for next := r.Next(); next != nil; r, next = next, next.Next() {
		start, end = next.change.Carry(start, end)
	}
	return r, start, end
}

// String returns the whole text, which is joined only once.
func (r *Revision) String() string {
	if known := r.cachedString.Load(); known != nil {
		return *known
	}
	joined := r.Text.String()
	r.cachedString.Store(&joined)
	return joined
}

func (r *Revision) fingerprint() text.Sum {
	if known := r.cachedSum.Load(); known != nil {
		return *known
	}
	sum := text.Fingerprint(r.String())
	r.cachedSum.Store(&sum)
	return sum
}

// apply appends the revision that results from a change, and returns it.
func (r *Revision) apply(change ContentChange, version int32, unit text.Unit) *Revision {
	start, end := 0, r.Text.Len()
	if change.Range != nil {
		start, end = r.Text.Offset(change.Range.Start, unit), r.Text.Offset(change.Range.End, unit)
		start, end = min(start, end), max(start, end)
	}
	next := &Revision{Text: r.Text, Version: version}
	// Editors resend whole lines or documents, but Follow needs to know which bytes really changed.
	replaced := r.Text.Slice(start, end)
	if narrowed := text.Narrow(replaced, []text.Edit{{End: len(replaced), New: change.Text}}); len(narrowed) > 0 {
		edit := narrowed[0]
		next.change = workspace.Splice{Start: start + edit.Start, End: start + edit.End, Inserted: len(edit.New)}
		next.Text = r.Text.Replace(next.change.Start, next.change.End, edit.New)
	}
	r.next.Store(next)
	// Whoever holds an old revision keeps all later ones alive, so they must not each keep a copy of the text.
	r.cachedString.Store(nil)
	return next
}
