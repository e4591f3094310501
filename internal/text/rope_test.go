package text

import (
	"math"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

var ropeParts = []string{"a", "word ", "é", "日", "😀", "\n", "\r\n", "\r", "\xE2", "\x82"}

func TestPositionsClamp(t *testing.T) {
	r := NewRope("é😀x\r\nb", true)
	for p, want := range map[Position]int{
		{0, 3}: 6, {0, 99}: 7, {0, math.MaxInt}: 7, {0, 2}: 2, {1, -1}: 9, {-1, 3}: 0, {2, 0}: 10, {math.MaxInt, 1}: 10,
	} {
		if got := r.Offset(p, UTF16); got != want {
			t.Errorf("Offset(%v) = %d, want %d", p, got, want)
		}
	}
	if r.Position(-1, UTF8) != (Position{}) || r.Position(99, UTF8) != (Position{1, 1}) {
		t.Error("offsets are not clamped")
	}
	if r.Line(-1) != "" || r.Line(2) != "" || r.Slice(9, 99) != "b" || r.Slice(5, -1) != "" {
		t.Error("lines or slices are not clamped")
	}
	if got := (Rope{}).Replace(3, 4, "x").String(); got != "x" {
		t.Errorf("got %q", got)
	}
}

// checkPositions walks s one character at a time and compares every place with the rope.
func checkPositions(t *testing.T, r Rope, s string, unit Unit) {
	t.Helper()
	var p Position
	start := 0
	for at := 0; ; {
		c, size := utf8.DecodeRuneInString(s[at:])
		ends := size == 0 || c == '\n' || c == '\r' && r.loneCR
		if strings.HasPrefix(s[at:], "\r\n") {
			size, ends = 2, true
		}
		for inside := range max(size, 1) {
			if got := r.Position(at+inside, unit); got != p {
				t.Fatalf("%q: Position(%d, %d) = %v, want %v", s, at+inside, unit, got, p)
			}
		}
		width := [...]int{UTF8: size, UTF16: utf16.RuneLen(c), UTF32: 1}[unit]
		if ends {
			width = 5
		}
		for inside := range width {
			if got := r.Offset(Position{p.Line, p.Character + inside}, unit); got != at {
				t.Fatalf("%q: Offset(%v + %d, %d) = %d, want %d", s, p, inside, unit, got, at)
			}
		}
		p.Character += width
		if ends {
			if r.Line(p.Line) != s[start:at] || r.LineStart(p.Line) != start {
				t.Fatalf("%q: line %d is %q at %d", s, p.Line, r.Line(p.Line), r.LineStart(p.Line))
			}
			p, start = Position{Line: p.Line + 1}, at+size
		}
		at += size
		if size == 0 {
			break
		}
	}
	if r.LineCount() != p.Line || r.LineStart(p.Line) != len(s) {
		t.Fatalf("%q has %d lines, want %d", s, r.LineCount(), p.Line)
	}
}

func checkShape(t *testing.T, r Rope, s string, n *node, offset int) {
	t.Helper()
	switch {
	case n == nil:
	case n.left == nil:
		if len(n.chunk) > maxChunk || len(n.chunk) < minChunk && n != r.root || splits(s, offset) {
			t.Fatalf("a chunk of %d bytes at %d", len(n.chunk), offset)
		}
	case max(n.left.height-n.right.height, n.right.height-n.left.height) > 1:
		t.Fatal("the tree is not balanced")
	default:
		checkShape(t, r, s, n.left, offset)
		checkShape(t, r, s, n.right, offset+n.left.counts[inBytes])
	}
}

func TestRopeUnderRandomEdits(t *testing.T) {
	random := seeded()
	for _, loneCR := range []bool{false, true} {
		s := strings.Repeat("ascii only\r\n", 900) + strings.Repeat("é😀", 900)
		r := NewRope(s, loneCR)
		for i := range 1200 {
			start := random.IntN(len(s) + 1)
			if r.root != nil && i%3 == 0 {
				start, _ = r.chunkAround(start)
			}
			end := min(len(s), start+random.IntN(pick(random, 1, 3, 3, 3, 40, 1500)))
			insert := randomText(random, pick(random, 0, 1, 1, 2, 20, 750), ropeParts...)
			old, oldText := r, s
			r, s = r.Replace(start, end, insert), s[:start]+insert+s[end:]
			if r.String() != s || r.Len() != len(s) || old.String() != oldText {
				t.Fatalf("edit %d went wrong", i)
			}
			if !r.Equal(s) || r.Equal(oldText) != (s == oldText) {
				t.Fatalf("after edit %d Equal is wrong", i)
			}
			checkShape(t, r, s, r.root, 0)
			if i%400 == 399 {
				checkPositions(t, r, s, Unit(i/400))
			}
		}
	}
}

func FuzzPositions(f *testing.F) {
	f.Add("é😀x\r\n\r", "\n", uint16(0), uint16(3), true)
	f.Add(strings.Repeat("日\r\n\xE2", 200), "\x82\xAC", uint16(600), uint16(0), false)
	f.Add("", "", uint16(0), uint16(0), false)
	f.Fuzz(func(t *testing.T, s, insert string, at, size uint16, loneCR bool) {
		s = Cut(s, 3*maxChunk)
		start := min(int(at), len(s))
		end := min(start+int(size), len(s))
		r := NewRope(s, loneCR).Replace(start, end, insert)
		for _, unit := range []Unit{UTF8, UTF16, UTF32} {
			checkPositions(t, r, s[:start]+insert+s[end:], unit)
		}
	})
}

func BenchmarkKeystroke5MB(b *testing.B) {
	for name, end := range map[string]string{"lines": "\n", "one line": " "} {
		b.Run(name, func(b *testing.B) {
			r, random := NewRope(strings.Repeat("a liné of the usual length in a program"+end, 128_000), true), seeded()
			for b.Loop() {
				p := Position{random.IntN(r.LineCount()), random.IntN(r.Len() / r.LineCount())}
				r = r.Replace(r.Offset(p, UTF16), r.Offset(p, UTF16), "x")
			}
		})
	}
}

func Benchmark400Positions(b *testing.B) {
	s, _ := program()
	r := NewRope(s, true)
	for b.Loop() {
		for i := range 400 {
			r.Position(i*(len(s)/400), UTF16)
		}
	}
}
