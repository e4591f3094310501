package mean

import "testing"

func TestOf(t *testing.T) {
	if got := Of([]float64{1, 2}); got != 1.5 {
		t.Errorf("Of(1, 2) = %v, want 1.5", got)
	}
	if got := Of(nil); got != 0 {
		t.Errorf("Of() = %v, want 0", got)
	}
}
