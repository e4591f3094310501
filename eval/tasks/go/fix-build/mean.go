// Package mean averages numbers.
package mean

// Of returns the arithmetic mean, or 0 for no values.
func Of(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	return sum / len(values)
}
