package text

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// randomText joins up to limit of the parts.
func randomText(r *rand.Rand, limit int, parts ...string) string {
	var out strings.Builder
	for range r.IntN(limit + 1) {
		out.WriteString(pick(r, parts...))
	}
	return out.String()
}

// program returns 50,000 lines, four in five of them repeated, and 200 scattered changes.
func program() (string, []Replacement) {
	var out strings.Builder
	var reps []Replacement
	for i := range 10_000 {
		line := fmt.Sprintf("\tif err := handler%d(ctx, request, options); err != nil {\n", i)
		out.WriteString(line + "\t\treturn fmt.Errorf(\"cannot handle the request: %w\", err)\n\t}\n\tcount++\n\n")
		if i%50 == 7 {
			reps = append(reps, Replacement{Old: line, New: strings.Replace(line, "ctx", "parent", 1)})
		}
	}
	return out.String(), reps
}

func mustReplace(t testing.TB, s string, reps []Replacement) string {
	t.Helper()
	edits, _, err := Replace(s, reps)
	if err != nil {
		t.Fatal(err)
	}
	checkSorted(t, s, edits)
	return Apply(s, edits)
}

func checkSorted(t testing.TB, s string, edits []Edit) {
	t.Helper()
	done := 0
	for _, e := range edits {
		if e.Start < done || e.End < e.Start || e.End > len(s) {
			t.Fatalf("edits of %q are out of order or range: %#v", s, edits)
		}
		done = e.End
	}
}
