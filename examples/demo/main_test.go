package main

import (
	"strings"
	"testing"

	"agent-ls/internal/testing/testenv"
)

func TestDemoFixesTheSample(t *testing.T) {
	testenv.Program(t, "go")
	var out strings.Builder
	if err := demo(t.Context(), &out); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	rest := out.String()
	for _, want := range []string{"scripted", "test fails", "│ --- FAIL", "+\t\t\tshares[i]++", "│ ok", "test passes"} {
		var found bool
		_, rest, found = strings.Cut(rest, want)
		if !found {
			t.Fatalf("%q is missing, or out of order:\n%s", want, &out)
		}
	}
}
