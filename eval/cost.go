package main

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// prices are in US dollars for a million tokens.
type prices struct {
	Input  float64 `json:"input"`
	Output float64 `json:"output"`
	Cached float64 `json:"cached"`
}

// parsePrices reads INPUT,OUTPUT[,CACHED]. Without the third, a cached token costs as much as any other input.
func parsePrices(value string) (*prices, error) {
	errFormat := errors.New("give two or three prices, as in 3,15,0.30")
	var numbers []float64
	for field := range strings.SplitSeq(value, ",") {
		number, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || number < 0 || math.IsNaN(number) || math.IsInf(number, 0) {
			return nil, errFormat
		}
		numbers = append(numbers, number)
	}
	switch len(numbers) {
	case 2:
		return &prices{numbers[0], numbers[1], numbers[0]}, nil
	case 3:
		return &prices{numbers[0], numbers[1], numbers[2]}, nil
	}
	return nil, errFormat
}

// costOf returns what agent-ls reported, or else what the prices give. p may be nil.
func (p *prices) costOf(used *tokenUsage) (dollars float64, known bool) {
	switch {
	case used != nil && used.Cost != nil:
		return *used.Cost, true
	case used == nil || p == nil:
		return 0, false
	}
	fresh := used.InputTokens - used.CachedTokens
	return (float64(fresh)*p.Input + float64(used.CachedTokens)*p.Cached + float64(used.OutputTokens)*p.Output) / 1e6, true
}
