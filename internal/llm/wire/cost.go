package wire

// Charge is the part of a usage object in which OpenRouter, xAI and some gateways say what a request cost.
// Its fields take any type, as an odd figure must not cost the reply.
type Charge struct {
	Cost    any
	Details any `json:"cost_details"`
	OwnKey  any `json:"is_byok"`
	Ticks   any `json:"cost_in_usd_ticks"`
}

// Dollars returns nil where the provider named no cost.
func (c Charge) Dollars() *float64 {
	const ticksPerDollar = 1e10
	dollars, found := c.Cost.(float64)
	if parts, isObject := c.Cost.(Object); isObject {
		dollars, found = parts["total_cost"].(float64)
	}
	if ticks, inTicks := c.Ticks.(float64); inTicks {
		dollars, found = ticks/ticksPerDollar, true
	}
	// With the user's own key for the upstream provider, OpenRouter's cost is only its fee.
	if details, _ := c.Details.(Object); c.OwnKey == true {
		upstream, _ := details["upstream_inference_cost"].(float64)
		dollars += upstream
	}
	if !found || dollars < 0 {
		return nil
	}
	return &dollars
}
