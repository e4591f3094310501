// Package sensor reads a thermometer's log.
package sensor

import (
	"strconv"
	"strings"
)

// Parse returns the readings in the order in which they were taken.
func Parse(log string) ([]int, error) {
	var readings []int
	for _, field := range strings.Fields(log) {
		reading, err := strconv.Atoi(field)
		if err != nil {
			return nil, err
		}
		readings = append(readings, reading)
	}
	return readings, nil
}
