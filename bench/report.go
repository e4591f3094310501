package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"time"
)

// samples are times in milliseconds.
type samples []float64

func (s *samples) add(d time.Duration) { *s = append(*s, millis(d)) }

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

func (s samples) percentile(p float64) float64 {
	return slices.Sorted(slices.Values(s))[int(math.Ceil(p/100*float64(len(s))))-1]
}

func (s samples) median() float64 { return s.percentile(50) }

func geometricMean(ratios []float64) float64 {
	product := 1.0
	for _, ratio := range ratios {
		product *= ratio
	}
	return math.Pow(product, 1/float64(len(ratios)))
}

// interleave runs the contestants alternately, so that other load on the machine slows them all alike, and returns
// the times of each. It drops the first round, which warms the caches.
func interleave(rounds int, contestants ...func() time.Duration) []samples {
	times := make([]samples, len(contestants))
	for round := range rounds + 1 {
		for i, contestant := range contestants {
			took := contestant()
			if round > 0 {
				times[i].add(took)
			}
		}
	}
	return times
}

const noTarget = -1

// row is one line of the report. It meets its target if value is no greater.
type row struct {
	name   string
	value  float64
	unit   string
	target float64
	detail string
}

type report struct {
	out         io.Writer
	judged      bool // whether rows are compared with their targets
	met, missed int
}

func (r *report) print(row row) {
	target, verdict := "", ""
	if row.target != noTarget && r.judged {
		target = fmt.Sprintf("<= %g", row.target)
		if row.value <= row.target {
			verdict, r.met = "met", r.met+1
		} else {
			verdict, r.missed = "MISSED", r.missed+1
		}
	}
	fmt.Fprintf(r.out, "  %-44s %8.2f %-4s %-7s %-6s %s\n",
		row.name, row.value, row.unit, target, verdict, row.detail)
}

func (r *report) leftOut(what string, why error) {
	fmt.Fprintf(r.out, "  left out: %s (%v)\n", what, why)
}

func (r *report) printTotals() {
	if r.judged {
		fmt.Fprintf(r.out, "\n%d targets met, %d missed\n", r.met, r.missed)
	}
}
