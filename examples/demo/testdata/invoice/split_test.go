package invoice

import (
	"slices"
	"testing"
)

func TestSplitLosesNoCent(t *testing.T) {
	got, want := Split(1000, 3), []int{334, 333, 333}
	if !slices.Equal(got, want) {
		t.Errorf("Split(1000, 3) = %v, want %v", got, want)
	}
}
