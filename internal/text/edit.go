package text

import "strings"

// Edit replaces the bytes from Start up to End with New. A list of edits is
// sorted and does not overlap.
type Edit struct {
	Start, End int
	New        string
}

// Apply returns s with the edits made.
func Apply(s string, edits []Edit) string {
	if len(edits) == 0 {
		return s
	}
	size := len(s)
	for _, e := range edits {
		size += e.growth()
	}
	var out strings.Builder
	out.Grow(size)
	done := 0
	for _, e := range edits {
		out.WriteString(s[done:e.Start])
		out.WriteString(e.New)
		done = e.End
	}
	out.WriteString(s[done:])
	return out.String()
}

func (e Edit) growth() int { return len(e.New) - (e.End - e.Start) }

// Narrow shrinks each edit of a by dropping the text at its start and end that it does not change. It never splits a
// character or a CRLF, and it drops edits that change nothing.
func Narrow(a string, edits []Edit) []Edit {
	var narrowed []Edit
	for _, e := range edits {
		old := a[e.Start:e.End]
		if old == e.New {
			continue
		}
		head := commonPrefix(old, e.New)
		for head > 0 && (splits(a, e.Start+head) || splits(e.New, head)) {
			head--
		}
		tail := commonSuffix(old[head:], e.New[head:])
		for tail > 0 && (splits(a, e.End-tail) || splits(e.New, len(e.New)-tail)) {
			tail--
		}
		narrowed = append(narrowed, Edit{e.Start + head, e.End - tail, e.New[head : len(e.New)-tail]})
	}
	return narrowed
}

// splits reports whether offset lies inside a character or a CRLF.
func splits(s string, offset int) bool {
	return 0 < offset && offset < len(s) && (s[offset-1:offset+1] == "\r\n" || runeStart(s, offset) != offset)
}

func commonPrefix(a, b string) int {
	n, limit := 0, min(len(a), len(b))
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b string) int {
	i, j := len(a), len(b)
	for i > 0 && j > 0 && a[i-1] == b[j-1] {
		i, j = i-1, j-1
	}
	return len(a) - i
}
