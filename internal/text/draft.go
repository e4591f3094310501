package text

import (
	"slices"
	"sort"
	"strings"

	"github.com/sourcegraph/conc/iter"
)

const (
	draftBlockSize = 2048 // the usual size of a block, in bytes
	gramSize       = 6    // how many consecutive bytes a Bloom filter hashes together
	filterBits     = 13   // a filter has 2^filterBits bits
	maxProbedLines = 16   // how many lines of old_text are looked up in the filters
	manyBlocks     = 128  // from this many blocks up, their filters are filled in parallel
)

// draft is the text that Replace is working on. Every replacement must be looked for in the whole text, to be sure
// that it is unique. So the text is kept in blocks of whole lines, each with a Bloom filter that lets a search skip
// nearly all of them.
type draft struct {
	blocks []*block
	size   int
	// searchedPlainly counts the bytes for plainSearchBudget.
	searchedPlainly int
}

type block struct {
	text   string
	filter [1 << filterBits / 64]uint64 // has a bit set for every run of gramSize bytes in text
}

func newDraft(s string) *draft { return &draft{blocks: splitBlocks(s), size: len(s)} }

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

// gramBit returns the filter bit for the last gramSize bytes that were shifted into recent.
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

// mayHold returns the indexes of the blocks whose filters allow that they contain part, which has no newline.
func (d *draft) mayHold(part string) []int {
	var bits []uint64
	var recent uint64
	for i := range len(part) {
		recent = recent<<8 | uint64(part[i])
		if i+1 >= gramSize {
			bits = append(bits, gramBit(recent))
		}
	}
	var found []int
blocks:
	for i, b := range d.blocks {
		for n, bit := range bits {
			if b.filter[bit/64]&(1<<(bit%64)) == 0 {
				bits[0], bits[n] = bit, bits[0] // Test this bit first: it will probably rule out the next block too.
				continue blocks
			}
		}
		found = append(found, i)
	}
	return found
}

// candidates returns a set of blocks such that every match of oldLines, however it is indented, overlaps one of them.
// It tries the longest lines first, and keeps the smallest set.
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

// windows returns non-overlapping windows that together contain every match, with at least one extra line before and
// after it.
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

// rewrite replaces a window's text with s, keeping the blocks at either end that did not change. Windows after w
// become invalid.
func (d *draft) rewrite(w *window, s string) {
	d.size += len(s) - len(w.raw)
	first, end := w.first, w.end
	for ; first < end-1 && strings.HasPrefix(s, d.blocks[first].text); first++ {
		s = s[len(d.blocks[first].text):]
	}
	for ; first < end; end-- {
		rest, ok := strings.CutSuffix(s, d.blocks[end-1].text)
		if !ok || lacksFinalEOL(rest) {
			break
		}
		s = rest
	}
	d.blocks = slices.Replace(d.blocks, first, end, splitBlocks(s)...)
}

// window is a run of blocks that may contain a match.
type window struct {
	first, end int    // indexes of blocks
	offset     int    // of the window in the draft
	raw        string // the text as the file has it
	text       string // raw with each CRLF turned into LF
	crlfs      []int  // the offsets in text of the LFs that are CRLFs in raw
	matches    []match
	style      *indentStyle // nil until it is first needed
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

// rawOffset converts an offset in w.text to one in w.raw.
func (w *window) rawOffset(offset int) int { return offset + sort.SearchInts(w.crlfs, offset) }

// eolAt returns the line ending of the line at offset or, if that line has none, of the line before.
func (w *window) eolAt(offset int, fallback string) string {
	lf := lineEnd(w.text, offset) - 1
	if w.text[lf] != '\n' {
		lf = lineStart(w.text, offset) - 1
		if lf < 0 {
			return fallback
		}
	}
	if _, isCRLF := slices.BinarySearch(w.crlfs, lf); isCRLF {
		return "\r\n"
	}
	return "\n"
}
