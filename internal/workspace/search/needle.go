package search

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
)

// probes is how many bytes of a shape are tested at every offset of the text. The whole shape is compared only where
// they all match.
const probes = 3

// needle is a shape that is ready to be looked for.
type needle struct {
	probe probeSet
	shape shape
}

// probeSet holds the rarest bytes of a shape and their offsets in it. skip_amd64.s reads its fields.
type probeSet struct {
	offsets       [probes]int
	values, masks [probes]byte
}

func newNeedle(s shape) needle {
	offsets := make([]int, len(s))
	for i := range offsets {
		offsets[i] = i
	}
	slices.SortStableFunc(offsets, func(a, b int) int { return cmp.Compare(s[a].frequency, s[b].frequency) })
	n := needle{shape: s}
	for i := range probes {
		at := offsets[i%len(s)]
		n.probe.offsets[i], n.probe.values[i], n.probe.masks[i] = at, s[at].value, s[at].mask
	}
	return n
}

// index returns the first offset at or after pos where the shape matches, or len(data).
func (n *needle) index(data []byte, pos int) int {
	for last := len(data) - len(n.shape); pos <= last; pos++ {
		pos += skip(&n.probe, data[pos:], last-pos)
		if n.fits(data[pos:]) {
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

// skipWords returns how many offsets at the start of data the probes rule out, at most limit. It tests eight offsets
// at a time in a 64-bit word. data must have room for the whole shape at the offset limit.
func skipWords(p *probeSet, data []byte, limit int) (pos int) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	a, b, c := data[p.offsets[0]:], data[p.offsets[1]:], data[p.offsets[2]:]
	valueA, valueB, valueC := uint64(p.values[0])*ones, uint64(p.values[1])*ones, uint64(p.values[2])*ones
	maskA, maskB, maskC := uint64(p.masks[0])*ones, uint64(p.masks[1])*ones, uint64(p.masks[2])*ones
	for ; pos+8 <= limit; pos += 8 {
		differ := (binary.LittleEndian.Uint64(a[pos:pos+8]) | maskA) ^ valueA
		differ |= (binary.LittleEndian.Uint64(b[pos:pos+8]) | maskB) ^ valueB
		differ |= (binary.LittleEndian.Uint64(c[pos:pos+8]) | maskC) ^ valueC
		// This sets the high bit of the first byte of differ that is zero, which is where all the probes match.
		if zeros := (differ - ones) &^ differ & highs; zeros != 0 {
			return pos + bits.TrailingZeros64(zeros)/8
		}
	}
	return pos
}
