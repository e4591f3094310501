package stats

import "testing"

func TestMedianOnlyReads(t *testing.T) {
	values := []int{3, 1, 2}
	if got := Median(values); got != 2 || values[0] != 3 || values[1] != 1 {
		t.Errorf("got %d, and the values are now %v", got, values)
	}
}
