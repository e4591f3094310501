package search

import "golang.org/x/sys/cpu"

func skip(p *probeSet, data []byte, limit int) int {
	if limit >= 32 && cpu.X86.HasAVX2 {
		return skipVectors(p, &data[0], limit)
	}
	return skipWords(p, data, limit)
}

// skipVectors does what skipWords does with AVX2, 32 offsets at a time.
//
//go:noescape
func skipVectors(p *probeSet, data *byte, limit int) int
