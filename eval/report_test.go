package main

import (
	"math"
	"strings"
	"testing"
)

func TestWilsonInterval(t *testing.T) {
	for _, c := range []struct {
		successes, trials int
		low, high         float64
	}{{0, 12, 0, 0.2425}, {12, 12, 0.7575, 1}, {81, 263, 0.2553, 0.3662}, {1, 29, 0.0061, 0.1718}} {
		if low, high := wilsonInterval(c.successes, c.trials); math.Abs(low-c.low) > 1e-4 || math.Abs(high-c.high) > 1e-4 {
			t.Errorf("%+v: got %.4f to %.4f", c, low, high)
		}
	}
}

func TestSignTest(t *testing.T) {
	for _, c := range []struct {
		first, second int
		want          float64
	}{{0, 0, 1}, {3, 3, 1}, {6, 0, 2.0 / 64}, {2, 8, 2 * 56.0 / 1024}, {1000, 1000, 1}} {
		if got := signTest(c.first, c.second); math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAReportedCostWinsAndAnUnknownOneIsNotZero(t *testing.T) {
	run := &record{}
	for _, usage := range []string{`{"inputTokens":1000000,"cost":0.25}`, `{"inputTokens":1000000}`, `{"inputTokens":0}`} {
		run.results = append(run.results, summarize([]byte(`{"type":"usage","usage":`+usage+"}\n{\"type\":\"do")))
	}
	var printed strings.Builder
	for _, given := range []*prices{nil, {Input: 2}} {
		run.Prices = given
		if err := printReport(&printed, run); err != nil {
			t.Fatal(err)
		}
	}
	wantParts(t, printed.String(), "crash 1 1000000 0 0 - ", "crash 1 - - - - ", ">=2000000 >=0 >=0 >=$0.2500", ">=$2.2500")
}
