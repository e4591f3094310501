package workspace

import (
	"slices"

	"agent-ls/internal/text"
)

// Selection is a document, or a range of it as it was when the user chose it.
type Selection struct {
	URI   string
	Range *text.Range
	// pinned is the text that Range was meant for. It is nil where the document was not open.
	pinned *text.Rope
}

// Select pins a range to the buffer's present text. It is quick enough for the read loop.
func (w *Workspace) Select(uri string, within *text.Range) Selection {
	selection := Selection{URI: uri, Range: within}
	if content, open := w.buffers.Text(uri); open {
		selection.pinned = &content
	}
	return selection
}

// Span is the bytes from Start to End of a file's Text.
type Span struct {
	Path       Path
	Text       string
	Start, End int
}

// SpanOf resolves the document of a selection that has a range, and converts that range to bytes.
func (w *Workspace) SpanOf(s Selection) (Span, error) {
	p, err := w.ResolveDocument(s.URI)
	if err != nil {
		return Span{}, err
	}
	var rope text.Rope
	if s.pinned != nil {
		rope = *s.pinned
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

// Carry finds a range of bytes of one text in a later one, by comparing the two.
func Carry(earlier, later string, start, end int) (newStart, newEnd int) {
	for _, edit := range slices.Backward(text.Narrow(earlier, text.Diff(earlier, later))) {
		start, end = Splice{edit.Start, edit.End, len(edit.New)}.Carry(start, end)
	}
	return start, end
}

// Splice says that the bytes from Start to End of a text were replaced by Inserted bytes.
type Splice struct {
	Start, End, Inserted int
}

// Carry returns where a range lies after the splice. Text inserted at either edge stays outside the range.
func (s Splice) Carry(start, end int) (newStart, newEnd int) {
	newEnd = s.carryOffset(end, false)
	if start == end {
		return newEnd, newEnd
	}
	return min(s.carryOffset(start, true), newEnd), newEnd
}

func (s Splice) carryOffset(offset int, isRangeStart bool) int {
	onlyInserts := s.Start == s.End
	switch {
	case offset < s.Start, offset == s.Start && (!onlyInserts || !isRangeStart):
		return offset
	case offset >= s.End:
		return offset + s.Inserted - (s.End - s.Start)
	case isRangeStart:
		return s.Start
	}
	return s.Start + s.Inserted
}
