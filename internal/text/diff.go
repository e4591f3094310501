package text

import (
	"hash/maphash"
	"math/bits"
	"strings"
)

// MaxDiffLines bounds the memory of a diff, which needs about 70 bytes for each line. For a longer text,
// Diff returns one edit from the first difference to the last.
const MaxDiffLines = 2_000_000

// Diff returns whole-line edits that turn a into b. Time and memory grow about
// linearly; texts that differ throughout get larger edits than needed. Version 1 of the undo
// journal relies on the result for given texts never changing.
func Diff(a, b string) []Edit {
	if a == b {
		return nil
	}
	if max(strings.Count(a, "\n"), strings.Count(b, "\n")) > MaxDiffLines {
		start := lineStart(a, commonPrefix(a, b))
		// The common end may begin within a line, so the edit goes on to the end of that line.
		tail := len(a) - lineEnd(a, len(a)-commonSuffix(a[start:], b[start:]))
		return []Edit{{start, len(a) - tail, b[start : len(b)-tail]}}
	}
	from, to := splitLines(a), splitLines(b)
	var edits []Edit
	for _, h := range diffTexts(from, to) {
		edits = append(edits, Edit{from.starts[h.aStart], from.starts[h.aEnd], to.slice(h.bStart, h.bEnd)})
	}
	return edits
}

// hunk says that lines aStart up to aEnd became lines bStart up to bEnd.
type hunk struct{ aStart, aEnd, bStart, bEnd int }

// growth returns how many lines the hunk adds, less those that it removes.
func (h hunk) growth() int { return h.bEnd - h.bStart - (h.aEnd - h.aStart) }

// lines is a text split into lines. starts holds the offset of each line, and then the length of the text.
type lines struct {
	text   string
	starts []int
}

func splitLines(s string) lines {
	starts := make([]int, 1, strings.Count(s, "\n")+2)
	for offset := 0; offset < len(s); {
		offset = lineEnd(s, offset)
		starts = append(starts, offset)
	}
	return lines{s, starts}
}

func (l lines) count() int                  { return len(l.starts) - 1 }
func (l lines) slice(start, end int) string { return l.text[l.starts[start]:l.starts[end]] }
func (l lines) at(i int) string             { return l.slice(i, i+1) }

func diffTexts(a, b lines) []hunk {
	table := newLineTable(a.count()+b.count(), false)
	return diffIDs(table.ids(a), table.ids(b), len(table.texts))
}

// lineTable gives each distinct line an id, counting up from 0. It is a hash table of its own because a Go map makes
// a diff about a third slower.
type lineTable struct {
	ignoreEOL bool
	seed      maphash.Seed
	slots     []int32 // open addressing; each slot holds an index into texts plus one, or 0 if empty
	texts     []string
}

func newLineTable(maxLines int, ignoreEOL bool) *lineTable {
	return &lineTable{
		ignoreEOL: ignoreEOL,
		seed:      maphash.MakeSeed(),
		slots:     make([]int32, 1<<bits.Len(uint(maxLines+maxLines/4))),
		texts:     make([]string, 0, maxLines/2+maxLines/16),
	}
}

func (t *lineTable) ids(l lines) []int32 {
	ids := make([]int32, l.count())
	next := int32(0)
	for i := range ids {
		line := l.at(i)
		if t.ignoreEOL {
			line = trimEOL(line)
		}
		// In the second of two similar texts, most lines have the id after that of the line above. Try it before hashing.
		if int(next) >= len(t.texts) || t.texts[next] != line {
			next = t.id(line)
		}
		ids[i] = next
		next++
	}
	return ids
}

func (t *lineTable) id(line string) int32 {
	for hash := maphash.String(t.seed, line); ; hash++ {
		slot := &t.slots[hash&uint64(len(t.slots)-1)]
		if *slot == 0 {
			t.texts = append(t.texts, line)
			*slot = int32(len(t.texts))
		}
		if t.texts[*slot-1] == line {
			return *slot - 1
		}
	}
}

// diffIDs compares two texts given as line ids, all of which are less than distinct. It makes two passes. The first
// counts replacing a line as cheaper than removing one and adding one, which keeps a change in its place among
// repeated lines. The second looks for common lines in what the first left unpaired, which is everything if the first
// gave up.
func diffIDs(a, b []int32, distinct int) []hunk {
	m := newMatcher(len(a), len(b), distinct)
	as, bs := numbered(a), numbered(b)
	if restA, restB := m.matchEnds(as, bs); len(restA) > 0 && len(restB) > 0 {
		m.matchCheapest(restA, restB, cheapSwapCost)
	}
	for _, h := range m.hunks(len(b)) {
		m.matchCommon(as[h.aStart:h.aEnd], bs[h.bStart:h.bEnd])
	}
	return slide(m.hunks(len(b)), a, b)
}

// slide settles where each pure insertion or removal goes when equal lines allow several places: joined to the
// previous hunk if possible, and otherwise as far down as it can go.
func slide(hunks []hunk, a, b []int32) []hunk {
	out := hunks[:0]
	for i, h := range hunks {
		if n := len(out); n > 0 && h.canMoveUp(h.aStart-out[n-1].aEnd, a, b) {
			gap := h.aStart - out[n-1].aEnd
			h, out = hunk{out[n-1].aStart, h.aEnd - gap, out[n-1].bStart, h.bEnd - gap}, out[:n-1]
		}
		limit := len(a)
		if i+1 < len(hunks) {
			limit = hunks[i+1].aStart
		}
		for h.aEnd < limit && h.canMoveDown(a, b) {
			h = hunk{h.aStart + 1, h.aEnd + 1, h.bStart + 1, h.bEnd + 1}
		}
		out = append(out, h)
	}
	return out
}

// canMoveDown reports whether the hunk can move down by one line and still describe the same change.
func (h hunk) canMoveDown(a, b []int32) bool {
	return h.aStart == h.aEnd && b[h.bStart] == b[h.bEnd] || h.bStart == h.bEnd && a[h.aStart] == a[h.aEnd]
}

// canMoveUp reports whether the hunk can move up by distance lines and still describe the same change.
func (h hunk) canMoveUp(distance int, a, b []int32) bool {
	for up := 1; up <= distance; up++ {
		inserts := h.aStart == h.aEnd && b[h.bStart-up] == b[h.bEnd-up]
		removes := h.bStart == h.bEnd && a[h.aStart-up] == a[h.aEnd-up]
		if !inserts && !removes {
			return false
		}
	}
	return true
}
