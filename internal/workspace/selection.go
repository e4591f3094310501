package workspace

import "agent-ls/internal/text"

// Selection is a document, or a range of it as it was when the user chose it.
type Selection struct {
	URI   string
	Range *text.Range
	// pinned is the buffer that Range was meant for; nil where the document was not open.
	pinned *Revision
}

// Select pins a range to the buffer's present text. It is quick enough for the read loop.
func (w *Workspace) Select(uri string, within *text.Range) Selection {
	return Selection{URI: uri, Range: within, pinned: w.Latest(uri)}
}

// Span is the bytes from Start to End of a file's Text.
type Span struct {
	Path       Path
	Text       string
	Start, End int
}

// SpanOf confines a selection that has a range, and finds it in its text.
func (w *Workspace) SpanOf(s Selection) (Span, error) {
	p, err := w.ResolveDocument(s.URI)
	if err != nil {
		return Span{}, err
	}
	var rope text.Rope
	if s.pinned != nil {
		rope = s.pinned.Text
	} else {
		node, err := w.Load(p)
		if err == nil {
			err = w.RequireFile(p, node)
		}
		if err != nil {
			return Span{}, err
		}
		content, _, err := node.Text()
		if err != nil {
			return Span{}, err
		}
		rope = text.NewRope(content, false)
	}
	start, end := rope.Offset(s.Range.Start, w.unit), rope.Offset(s.Range.End, w.unit)
	return Span{p, rope.String(), min(start, end), max(start, end)}, nil
}

// In returns the span in a later text of its file.
func (s Span) In(later string) Span {
	if later == s.Text {
		return s
	}
	s.Start, s.End = Carry(s.Text, later, s.Start, s.End)
	s.Text = later
	return s
}

// Carry finds a range of one text in a later one, as Revision.Follow does, but by comparing them.
func Carry(earlier, later string, start, end int) (newStart, newEnd int) {
	edits := text.Narrow(earlier, text.Diff(earlier, later))
	for i := len(edits) - 1; i >= 0; i-- {
		step := Revision{start: edits[i].Start, end: edits[i].End, inserted: len(edits[i].New)}
		start, end = step.carryRange(start, end)
	}
	return start, end
}
