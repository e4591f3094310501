package history

import (
	"math"

	"agent-ls/internal/llm"
)

// Cost returns the US dollars that the conversation has cost, or nil if that is not known of every turn. Turns that were
// replaced count too, as they were paid for.
func (c *Conversation) Cost() *float64 {
	total, anyPriced := 0.0, false
	for _, t := range c.turns {
		answered, priced := false, false
		for _, r := range t.records {
			switch {
			case r.Unpriced:
				return nil
			case r.Cost != nil:
				total, priced, anyPriced = AddDollars(total, *r.Cost), true, true
			case r.Message != nil && r.Message.Role == llm.RoleAssistant:
				answered = true
			}
		}
		if answered && !priced {
			return nil
		}
	}
	if !anyPriced {
		return nil
	}
	return &total
}

// AddDollars rounds the sum, so that 0.1 and 0.2 make 0.3, in whatever order costs are added.
func AddDollars(a, b float64) float64 {
	const parts = 1e10
	return math.Round((a+b)*parts) / parts
}
