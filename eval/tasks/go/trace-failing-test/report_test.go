package weather

import "testing"

func TestReport(t *testing.T) {
	const want = "median 14, change -5"
	if got, err := Report("14 21 17 12 9"); got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
