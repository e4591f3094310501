package text

import (
	"strings"
	"unicode/utf16"
)

// Unit is what the Character of a Position counts.
type Unit int

// The position encodings of LSP.
const (
	UTF16 Unit = iota
	UTF8
	UTF32
)

// Position is a place in a text, as in LSP. Both fields count from zero.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// Range is the text from Start up to End.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// Line returns line n, counted from zero, without its line ending. It returns "" if there is no such line.
func (r Rope) Line(n int) string {
	if n < 0 {
		return ""
	}
	return r.Slice(r.LineStart(n), r.lineTextEnd(n))
}

// LineStart returns the offset of line n, or Len past the last line.
func (r Rope) LineStart(n int) int {
	if n <= 0 {
		return 0
	}
	_, end := r.lineBreak(n - 1)
	return end
}

// Offset returns the byte offset of p. A position outside the text or past the end of its line gives the nearest
// valid offset. A position inside a character gives the start of that character.
func (r Rope) Offset(p Position, unit Unit) int {
	if p.Line < 0 || r.root == nil {
		return 0
	}
	start := r.LineStart(p.Line)
	if p.Character <= 0 {
		return start
	}
	m := unit.measure()
	return min(r.seek(m, r.countTo(m, start)+min(p.Character, r.Len())), r.lineTextEnd(p.Line))
}

// Position returns the position of a byte offset. An offset inside a character or a CRLF gives the position of its
// start.
func (r Rope) Position(offset int, unit Unit) Position {
	if offset <= 0 || r.root == nil {
		return Position{}
	}
	leaf, before := r.root.find(inBytes, offset)
	head := leaf.chunk[:boundary(leaf.chunk, min(offset-before[inBytes], len(leaf.chunk)))]
	line, m := before[inLines]+countLineEnds(head, r.loneCR), unit.measure()
	return Position{line, before[m] + leaf.countHead(m, len(head)) - r.countTo(m, r.LineStart(line))}
}

func (u Unit) measure() measure {
	switch u {
	case UTF8:
		return inBytes
	case UTF32:
		return inRunes
	default:
		return inUTF16
	}
}

// lineTextEnd returns the offset at which line n ends, before its line ending.
func (r Rope) lineTextEnd(n int) int {
	start, _ := r.lineBreak(n)
	return start
}

// lineBreak returns the span of the LF, CRLF or CR that ends line n.
func (r Rope) lineBreak(n int) (start, end int) {
	if n >= r.root.total(inLines) {
		return r.Len(), r.Len()
	}
	leaf, before := r.root.find(inLines, n)
	chunk := leaf.chunk
	hasLoneCR := r.loneCR && countLoneCRs(chunk) > 0
	for range n - before[inLines] + 1 {
		if hasLoneCR {
			start = end + strings.IndexAny(chunk[end:], "\r\n")
		} else {
			start = end + strings.IndexByte(chunk[end:], '\n')
		}
		end = start + 1
		if hasLoneCR && splits(chunk, end) {
			end++
		}
	}
	return before[inBytes] + boundary(chunk, start), before[inBytes] + end
}

// countTo returns the number of units before offset.
func (r Rope) countTo(m measure, offset int) int {
	leaf, before := r.root.find(inBytes, offset)
	return before[m] + leaf.countHead(m, offset-before[inBytes])
}

// seek returns the offset of the character that holds unit number index.
func (r Rope) seek(m measure, index int) int {
	leaf, before := r.root.find(m, index)
	index -= before[m]
	if leaf.counts[m] == len(leaf.chunk) {
		return before[inBytes] + runeStart(leaf.chunk, min(index, len(leaf.chunk)))
	}
	for i, c := range leaf.chunk {
		index--
		if m == inUTF16 && utf16.RuneLen(c) == 2 {
			index--
		}
		if index < 0 {
			return before[inBytes] + i
		}
	}
	return before[inBytes] + len(leaf.chunk)
}

// countHead returns the number of units in the first size bytes of a leaf.
func (n *node) countHead(m measure, size int) int {
	if n.counts[m] == len(n.chunk) {
		return size
	}
	units, runes := countUnits(n.chunk[:size])
	if m == inUTF16 {
		return units
	}
	return runes
}

func countUnits(s string) (utf16Units, runes int) {
	for _, c := range s {
		runes++
		if c > 0xFFFF {
			utf16Units++
		}
	}
	return utf16Units + runes, runes
}

func countLineEnds(s string, loneCR bool) int {
	if loneCR {
		return strings.Count(s, "\n") + countLoneCRs(s)
	}
	return strings.Count(s, "\n")
}

func countLoneCRs(s string) int {
	if all := strings.Count(s, "\r"); all > 0 {
		return all - strings.Count(s, "\r\n")
	}
	return 0
}
