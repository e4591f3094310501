//go:build !amd64

package search

func skip(p *probeSet, data []byte, limit int) int { return skipWords(p, data, limit) }
