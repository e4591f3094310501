// Package weather sums up a day.
package weather

import (
	"fmt"

	"example.com/weather/sensor"
	"example.com/weather/stats"
)

// Report describes a thermometer's log in one line.
func Report(log string) (string, error) {
	readings, err := sensor.Parse(log)
	if err != nil || len(readings) == 0 {
		return "no readings", err
	}
	return fmt.Sprintf("median %d, change %+d", stats.Median(readings), stats.Change(readings)), nil
}
