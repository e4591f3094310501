package text

import (
	"strings"
	"unicode/utf8"
)

// Chunks hold about minChunk to maxChunk bytes, unless the whole text is
// shorter, and never end within a character or a CRLF.
const (
	minChunk = 256
	maxChunk = 1024
)

// Rope is an immutable text that is cheap to edit and to address by line and
// character. The zero value is empty. Offsets out of range are clamped.
type Rope struct {
	root   *node
	loneCR bool
}

// NewRope returns s as a rope. LF and CRLF always end a line. If loneCR is set, so does a CR by itself: LSP requires
// that, but Neovim, Helix and Emacs do not count it.
func NewRope(s string, loneCR bool) Rope { return Rope{buildTree(s, loneCR), loneCR} }

// Len returns the size in bytes.
func (r Rope) Len() int { return r.root.total(inBytes) }

// LineCount returns one more than the number of line ends.
func (r Rope) LineCount() int { return r.root.total(inLines) + 1 }

// String returns the whole text.
func (r Rope) String() string { return r.Slice(0, r.Len()) }

// Equal reports whether the whole text is s, and copies nothing.
func (r Rope) Equal(s string) bool { return r.Len() == len(s) && (s == "" || r.root.equal(s)) }

// Slice returns the bytes from start up to end.
func (r Rope) Slice(start, end int) string {
	start, end = r.clamp(start, end)
	var out strings.Builder
	out.Grow(end - start)
	r.root.write(&out, start, end)
	return out.String()
}

// Replace returns the rope with s in place of the bytes from start up to end.
func (r Rope) Replace(start, end int, s string) Rope {
	if r.root == nil {
		return NewRope(s, r.loneCR)
	}
	start, end = r.clamp(start, end)
	// Also rebuild a neighbouring chunk if its bytes could join the new text to form one character or a CRLF.
	from, _ := r.chunkAround(start - utf8.UTFMax)
	_, to := r.chunkAround(end + utf8.UTFMax)
	if start-from+len(s)+to-end < minChunk {
		from, _ = r.chunkAround(from - 1)
		_, to = r.chunkAround(to)
	}
	middle := buildTree(r.Slice(from, start)+s+r.Slice(end, to), r.loneCR)
	return Rope{join(join(r.root.before(from), middle), r.root.after(to)), r.loneCR}
}

func (r Rope) clamp(start, end int) (int, int) {
	start = max(0, min(start, r.Len()))
	return start, max(start, min(end, r.Len()))
}

// chunkAround returns the bounds of the chunk that holds offset.
func (r Rope) chunkAround(offset int) (start, end int) {
	leaf, before := r.root.find(inBytes, offset)
	return before[inBytes], before[inBytes] + len(leaf.chunk)
}

// measure is a unit in which text is counted.
type measure int

const (
	inBytes measure = iota
	inLines
	inUTF16
	inRunes
)

type counts [inRunes + 1]int

func (c counts) plus(d counts) counts {
	return counts{c[0] + d[0], c[1] + d[1], c[2] + d[2], c[3] + d[3]}
}

// node is a node of an AVL tree. A leaf has a chunk of text, and any other node has both children. Nodes never
// change, so ropes share them.
type node struct {
	left, right *node
	chunk       string
	counts      counts
	height      int
}

func buildTree(s string, loneCR bool) *node {
	if s == "" {
		return nil
	}
	if len(s) <= maxChunk {
		leaf := &node{chunk: s, counts: counts{inBytes: len(s), inLines: countLineEnds(s, loneCR)}}
		leaf.counts[inUTF16], leaf.counts[inRunes] = countUnits(s)
		return leaf
	}
	middle := boundary(s, len(s)/2)
	return join(buildTree(s[:middle], loneCR), buildTree(s[middle:], loneCR))
}

// boundary moves an offset that is within a character or a CRLF to its start.
func boundary(s string, offset int) int {
	for splits(s, offset) {
		offset--
	}
	return offset
}

func (n *node) total(m measure) int {
	if n == nil {
		return 0
	}
	return n.counts[m]
}

// find returns the leaf that holds the unit with this index, or the nearest leaf if the index is out of range. It
// also returns the counts of all the text before that leaf.
func (n *node) find(m measure, index int) (leaf *node, before counts) {
	for n.left != nil {
		if index < before[m]+n.left.counts[m] {
			n = n.left
		} else {
			n, before = n.right, before.plus(n.left.counts)
		}
	}
	return n, before
}

func (n *node) write(out *strings.Builder, start, end int) {
	switch {
	case start >= end:
	case n.left == nil:
		out.WriteString(n.chunk[start:end])
	default:
		middle := n.left.counts[inBytes]
		n.left.write(out, start, min(end, middle))
		n.right.write(out, max(start-middle, 0), end-middle)
	}
}

// equal reports whether the tree's text is s, which must have the same length.
func (n *node) equal(s string) bool {
	if n.left == nil {
		return n.chunk == s
	}
	middle := n.left.counts[inBytes]
	return n.left.equal(s[:middle]) && n.right.equal(s[middle:])
}

// before returns the tree of the text before offset, which must be a boundary between chunks.
func (n *node) before(offset int) *node {
	switch {
	case offset <= 0:
		return nil
	case offset >= n.counts[inBytes]:
		return n
	}
	return join(n.left.before(offset), n.right.before(offset-n.left.counts[inBytes]))
}

// after returns the tree of the text from offset on, which must be a boundary between chunks.
func (n *node) after(offset int) *node {
	switch {
	case offset <= 0:
		return n
	case offset >= n.counts[inBytes]:
		return nil
	}
	return join(n.left.after(offset), n.right.after(offset-n.left.counts[inBytes]))
}

// join concatenates two trees, and keeps the result balanced.
func join(left, right *node) *node {
	switch {
	case left == nil:
		return right
	case right == nil:
		return left
	case left.height > right.height+1:
		return rotate(left.left, join(left.right, right))
	case right.height > left.height+1:
		return rotate(join(left, right.left), right.right)
	}
	return pair(left, right)
}

// rotate joins two trees whose heights differ by at most two.
func rotate(l, r *node) *node {
	switch {
	case l.height > r.height+1 && l.left.height >= l.right.height:
		return pair(l.left, pair(l.right, r))
	case l.height > r.height+1:
		return pair(pair(l.left, l.right.left), pair(l.right.right, r))
	case r.height > l.height+1 && r.right.height >= r.left.height:
		return pair(pair(l, r.left), r.right)
	case r.height > l.height+1:
		return pair(pair(l, r.left.left), pair(r.left.right, r.right))
	}
	return pair(l, r)
}

func pair(left, right *node) *node {
	height := max(left.height, right.height) + 1
	return &node{left: left, right: right, counts: left.counts.plus(right.counts), height: height}
}
