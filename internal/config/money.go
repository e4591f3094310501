package config

import "math"

// asDollars takes a number that is not negative. TOML also has nan and inf.
func asDollars(value any) (float64, bool) {
	dollars, ok := asNumber(value)
	return dollars, ok && dollars >= 0 && !math.IsInf(dollars, 0)
}

func (m *merger) setBudget(target *float64, value any) (fault string) {
	dollars, ok := asDollars(value)
	if !ok || dollars == 0 {
		return "must be a number of US dollars above 0, without quotes, such as 2.50"
	}
	if !m.workspace || *target == 0 || dollars < *target {
		*target = dollars
	}
	return ""
}

func setPrice(target **float64, value any) (fault string) {
	dollars, ok := asDollars(value)
	if !ok {
		return "must be a number of US dollars for a million tokens, without quotes, such as 2.50"
	}
	*target = &dollars
	return ""
}
