package models

import (
	"cmp"
	"fmt"
	"strconv"

	"agent-ls/internal/config"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/specs"
)

// CostOf returns what a request cost in US dollars: the provider's own figure, or else what the model's price gives.
func (m *Model) CostOf(usage llm.Usage) (dollars float64, known bool) {
	switch {
	case usage.Cost != nil:
		return *usage.Cost, true
	case m.price == nil:
		return 0, false
	}
	// Every request has input, so a count of 0 means that the server did not count.
	return m.price.Of(usage), usage.Input > 0 || *m.price == specs.Price{}
}

// HasPrice reports whether the cost of a request can be expected to be known.
func (m *Model) HasPrice() bool { return m.price != nil || m.reportsCost }

// withOwnPrices lays the user's prices over the known one, which may be nil.
func withOwnPrices(known *specs.Price, own config.Limits) *specs.Price {
	if cmp.Or(own.InputPrice, own.OutputPrice, own.CacheReadPrice, own.CacheWritePrice) == nil {
		return known
	}
	input, output, cacheRead, cacheWrite := own.InputPrice, own.OutputPrice, own.CacheReadPrice, own.CacheWritePrice
	if known != nil && input == nil {
		input, cacheRead, cacheWrite = &known.Input, cmp.Or(cacheRead, &known.CacheRead), cmp.Or(cacheWrite, &known.CacheWrite)
	}
	if known != nil {
		output = cmp.Or(output, &known.Output)
	}
	if input == nil || output == nil {
		return nil
	}
	return &specs.Price{Rates: specs.Rates{Input: *input, Output: *output, CacheRead: *cmp.Or(cacheRead, input), CacheWrite: *cmp.Or(cacheWrite, input)}}
}

// price reads OpenRouter's prices, which are for one token and in text. It writes -1 where they depend on the request.
func (e entry) price() *specs.Price {
	rate := func(name string) *float64 {
		perToken, err := strconv.ParseFloat(fmt.Sprint(valueAt(e.Pricing, name)), 64)
		if err != nil || !(perToken >= 0 && perToken < 1) {
			return nil
		}
		return new(perToken * 1e6)
	}
	return withOwnPrices(nil, config.Limits{
		InputPrice: rate("prompt"), OutputPrice: rate("completion"), CacheReadPrice: rate("input_cache_read"), CacheWritePrice: rate("input_cache_write"),
	})
}
