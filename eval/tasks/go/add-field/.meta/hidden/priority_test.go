package todo

import (
	"strings"
	"testing"
)

func TestPriority(t *testing.T) {
	const text = "open\tsweep\nopen\tnap\t-1\ndone\tshop\t9\nopen\tpay\t2\nopen\tdust\n"
	items, err := Load(text)
	if err != nil || len(items) != 5 || items[3].Priority != 2 {
		t.Fatalf("Load gave %v, %v", items, err)
	}
	if got := strings.Join(List(items), " "); got != "pay sweep dust nap" {
		t.Errorf("List gave %q", got)
	}
	if got := Save(items); got != text {
		t.Errorf("Save gave %q", got)
	}
}

func TestBadLines(t *testing.T) {
	for _, line := range []string{"open\tpay\tsoon", "open", "open\tpay\t1\t2"} {
		if _, err := Load(line); err == nil {
			t.Errorf("Load accepted %q", line)
		}
	}
}
