package search

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
)

// probes is how many bytes of a shape are tested at every place in the text.
const probes = 3

// needle is a shape that is ready to be looked for.
type needle struct {
	probe probeSet
	shape shape
}

// probeSet holds the rarest bytes of a shape.
type probeSet struct {
	offsets       [probes]int
	values, masks [probes]byte
}

func newNeedle(s shape) needle {
	offsets := make([]int, len(s))
	for i := range offsets {
		offsets[i] = i
	}
	slices.SortStableFunc(offsets, func(a, b int) int { return cmp.Compare(s[a].share, s[b].share) })
	n := needle{shape: s}
	for i := range probes {
		at := offsets[i%len(s)]
		n.probe.offsets[i], n.probe.values[i], n.probe.masks[i] = at, s[at].value, s[at].mask
	}
	return n
}

// index returns the first place at or after pos where the shape fits, or len(data).
func (n *needle) index(data []byte, pos int) int {
	for last := len(data) - len(n.shape); pos <= last; pos++ {
		if pos += skip(&n.probe, data[pos:], last-pos); n.fits(data[pos:]) {
			return pos
		}
	}
	return len(data)
}

func (n *needle) fits(data []byte) bool {
	for i := range n.shape {
		if data[i]|n.shape[i].mask != n.shape[i].value {
			return false
		}
	}
	return true
}

// skipWords returns how many places at the start of data the probes rule out, eight at a time and
// limit at most. The whole shape must lie within data at each place up to limit.
func skipWords(p *probeSet, data []byte, limit int) (pos int) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	a, b, c := data[p.offsets[0]:], data[p.offsets[1]:], data[p.offsets[2]:]
	valueA, valueB, valueC := uint64(p.values[0])*ones, uint64(p.values[1])*ones, uint64(p.values[2])*ones
	maskA, maskB, maskC := uint64(p.masks[0])*ones, uint64(p.masks[1])*ones, uint64(p.masks[2])*ones
	for ; pos+8 <= limit; pos += 8 {
		differ := (binary.LittleEndian.Uint64(a[pos:pos+8]) | maskA) ^ valueA
		differ |= (binary.LittleEndian.Uint64(b[pos:pos+8]) | maskB) ^ valueB
		differ |= (binary.LittleEndian.Uint64(c[pos:pos+8]) | maskC) ^ valueC
		if zeros := (differ - ones) &^ differ & highs; zeros != 0 {
			return pos + bits.TrailingZeros64(zeros)/8
		}
	}
	return pos
}
