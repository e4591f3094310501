package specs

import "agent-ls/internal/llm"

// Rates are in US dollars for a million tokens.
type Rates struct {
	Input, Output, CacheRead, CacheWrite float64
}

// Price is what a model costs.
type Price struct {
	Rates
	// Long applies to the whole of a request that has more than LongAbove tokens of input, unless that is 0.
	LongAbove int
	Long      Rates
}

// Of returns the cost of one request, in US dollars.
func (p *Price) Of(usage llm.Usage) float64 {
	rates := p.Rates
	if p.LongAbove > 0 && usage.Input > p.LongAbove {
		rates = p.Long
	}
	tokens := func(count int) float64 { return float64(max(count, 0)) / 1e6 }
	return tokens(usage.Input-usage.Cached-usage.CacheWrite)*rates.Input + tokens(usage.Cached)*rates.CacheRead +
		tokens(usage.CacheWrite)*rates.CacheWrite + tokens(usage.Output)*rates.Output
}
