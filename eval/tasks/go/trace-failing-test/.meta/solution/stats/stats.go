// Package stats describes lists of numbers. Its functions only read their arguments.
package stats

import "slices"

// Median returns the middle value, or the greater of the two middle ones.
func Median(values []int) int {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return sorted[len(sorted)/2]
}

// Change returns the last value less the first.
func Change(values []int) int {
	return values[len(values)-1] - values[0]
}
