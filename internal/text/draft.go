package text

import (
	"slices"
	"sort"
	"strings"

	"github.com/sourcegraph/conc/iter"
)

const (
	draftBlockSize = 2048
	gramSize       = 6
	filterBits     = 13
	maxProbedLines = 16
	// manyBlocks are worth sharing among the processors.
	manyBlocks = 128
)

// draft is a text under replacement. Each replacement must be checked against
// the whole text, so it is kept in blocks of whole lines, each with a Bloom
// filter that lets a search skip nearly all of them.
type draft struct {
	blocks []*block
	size   int
}

type block struct {
	text   string
	filter [1 << filterBits / 64]uint64 // of all runs of gramSize bytes
}

func newDraft(s string) *draft { return &draft{splitBlocks(s), len(s)} }

func (d *draft) String() string { return joinBlocks(d.blocks) }

func splitBlocks(s string) []*block {
	var blocks []*block
	for s != "" {
		end := len(s)
		if end > draftBlockSize*3/2 {
			end = lineEnd(s, draftBlockSize)
		}
		blocks, s = append(blocks, &block{text: s[:end]}), s[end:]
	}
	if len(blocks) >= manyBlocks {
		iter.ForEach(blocks, func(b **block) { (*b).fillFilter() })
		return blocks
	}
	for _, b := range blocks {
		b.fillFilter()
	}
	return blocks
}

func (b *block) fillFilter() {
	s := b.text
	if len(s) > 4<<filterBits { // A line this long would set nearly every bit.
		for i := range b.filter {
			b.filter[i] = ^uint64(0)
		}
		return
	}
	var recent uint64
	for i := range len(s) {
		recent = recent<<8 | uint64(s[i])
		bit := gramBit(recent)
		b.filter[bit/64] |= 1 << (bit % 64)
	}
}

// gramBit hashes the last gramSize bytes.
func gramBit(recent uint64) uint64 {
	const goldenRatio = 0x9E3779B97F4A7C15
	return recent << (64 - 8*gramSize) * goldenRatio >> (64 - filterBits)
}

func joinBlocks(blocks []*block) string {
	texts := make([]string, len(blocks))
	for i, b := range blocks {
		texts[i] = b.text
	}
	return strings.Join(texts, "")
}

// mayHold returns the indexes of the blocks that may hold part of a line.
func (d *draft) mayHold(part string) []int {
	var bits []uint64
	var recent uint64
	for i := range len(part) {
		if recent = recent<<8 | uint64(part[i]); i+1 >= gramSize {
			bits = append(bits, gramBit(recent))
		}
	}
	var found []int
blocks:
	for i, b := range d.blocks {
		for n, bit := range bits {
			if b.filter[bit/64]&(1<<(bit%64)) == 0 {
				bits[0], bits[n] = bit, bits[0] // What ruled out this block likely rules out the next.
				continue blocks
			}
		}
		found = append(found, i)
	}
	return found
}

// candidates returns blocks of which every match touches one, however it is indented.
func (d *draft) candidates(oldLines []string) []int {
	parts := make([]string, len(oldLines))
	for i, line := range oldLines {
		parts[i] = strings.Trim(line, blanks)
	}
	slices.SortStableFunc(parts, func(a, b string) int { return len(b) - len(a) })
	fewest := d.mayHold(parts[0])
	for _, part := range parts[1:min(len(parts), maxProbedLines)] {
		if len(fewest) <= 2 || len(part) < gramSize {
			break
		}
		if found := d.mayHold(part); len(found) < len(fewest) {
			fewest = found
		}
	}
	return fewest
}

// windows returns separate stretches of the draft that hold every match, each
// with at least a line to spare on either side.
func (d *draft) windows(oldLines []string) []*window {
	var windows []*window
	for _, i := range d.candidates(oldLines) {
		first, end := i, i+1
		for spare := 0; end < len(d.blocks) && spare <= len(oldLines); end++ {
			spare += strings.Count(d.blocks[end].text, "\n")
		}
		for spare := 0; first > 0 && spare <= len(oldLines); first-- {
			spare += strings.Count(d.blocks[first-1].text, "\n")
		}
		if n := len(windows); n > 0 && first <= windows[n-1].end {
			windows[n-1].end = end
		} else {
			windows = append(windows, &window{first: first, end: end})
		}
	}
	offset, next := 0, 0
	for _, w := range windows {
		for ; next < w.first; next++ {
			offset += len(d.blocks[next].text)
		}
		w.load(joinBlocks(d.blocks[w.first:w.end]), offset)
	}
	return windows
}

// rewrite gives a window new text. Only the windows before it stay valid.
func (d *draft) rewrite(w *window, s string) {
	d.size += len(s) - len(w.raw)
	first, end := w.first, w.end
	for ; first < end-1 && strings.HasPrefix(s, d.blocks[first].text); first++ {
		s = s[len(d.blocks[first].text):]
	}
	for ; first < end; end-- {
		rest, ok := strings.CutSuffix(s, d.blocks[end-1].text)
		if !ok || isOpen(rest) {
			break
		}
		s = rest
	}
	d.blocks = slices.Replace(d.blocks, first, end, splitBlocks(s)...)
}

// window is a run of blocks, seen with LF for CRLF.
type window struct {
	first, end int // blocks
	offset     int // in the draft
	raw, text  string
	crlfs      []int // the offsets in text of the LFs that are CRLFs in raw
	matches    []match
	style      *indentStyle // found on first use
}

func (w *window) load(raw string, offset int) {
	w.raw, w.text, w.offset = raw, raw, offset
	for at := 0; ; at += len("\r\n") {
		i := strings.Index(raw[at:], "\r\n")
		if i < 0 {
			break
		}
		at += i
		w.crlfs = append(w.crlfs, at-len(w.crlfs))
	}
	if len(w.crlfs) > 0 {
		w.text = strings.ReplaceAll(raw, "\r\n", "\n")
	}
}

func (w *window) rawOffset(offset int) int { return offset + sort.SearchInts(w.crlfs, offset) }

// eolAt returns the line end of the line at offset, or else of the line before.
func (w *window) eolAt(offset int, fallback string) string {
	lf := lineEnd(w.text, offset) - 1
	if w.text[lf] != '\n' {
		if lf = lineStart(w.text, offset) - 1; lf < 0 {
			return fallback
		}
	}
	if _, isCRLF := slices.BinarySearch(w.crlfs, lf); isCRLF {
		return "\r\n"
	}
	return "\n"
}
