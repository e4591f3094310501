package agentproto

import (
	"fmt"
	"math"
)

// Dollars formats a cost for the user. Below a dollar it has four decimals, unless whole cents are exact.
func Dollars(cost float64) string {
	const smallestShown = 0.0001
	switch {
	case cost >= 1 || cost == math.Round(cost*100)/100:
		return fmt.Sprintf("$%.2f", cost)
	case cost < smallestShown:
		return "under $0.0001"
	}
	return fmt.Sprintf("$%.4f", cost)
}
