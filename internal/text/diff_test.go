package text

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agent-ls/internal/testing/testenv"
)

var diffParts = []string{"a\n", "a\n", "b\n", "c\n", "\n", "a\r\n", "d"}

func checkDiff(t *testing.T, a, b string) []Edit {
	t.Helper()
	edits := Diff(a, b)
	checkSorted(t, a, edits)
	if Apply(a, edits) != b || Apply(a, Narrow(a, edits)) != b {
		t.Fatalf("Diff(%.99q, %.99q) does not give b", a, b)
	}
	for _, e := range edits {
		if !atLineStart(a, e.Start) || e.End < len(a) && (!atLineStart(a, e.End) || lacksFinalEOL(e.New)) {
			t.Fatalf("Diff(%.99q, %.99q) has a part of a line: %#v", a, b, e)
		}
	}
	return edits
}

func changedLines(a string, edits []Edit) (n int) {
	for _, e := range edits {
		n += strings.Count(a[e.Start:e.End], "\n") + strings.Count(e.New, "\n")
	}
	return n
}

func randomLines(r *rand.Rand, count, distinct int) []string {
	out := make([]string, count)
	for i := range out {
		out[i] = fmt.Sprintln(r.IntN(distinct))
	}
	return out
}

// Undo data on disk depends on these results: the sum must never change.
func TestDiffIsCorrectAndStable(t *testing.T) {
	r, sum := seeded(), sha256.New()
	for range 5000 {
		fmt.Fprint(sum, checkDiff(t, randomText(r, 14, diffParts...), randomText(r, 14, diffParts...)))
	}
	for _, distinct := range []int{2, 50, 20_000} {
		a, b := randomLines(r, 30_000, distinct), randomLines(r, 29_000, distinct)
		fmt.Fprint(sum, checkDiff(t, strings.Join(a, ""), strings.Join(b, "")))
	}
	if got := fmt.Sprintf("%.8x", sum.Sum(nil)); got != "329808b60a9acd31" {
		t.Errorf("Diff's results changed: %s", got)
	}
}

func TestDiffIsTight(t *testing.T) {
	for _, distinct := range []int{1, 3, 100, 1 << 30} {
		for _, changes := range []int{200, 2000} {
			r := seeded()
			old := randomLines(r, 50_000, distinct)
			changed := slices.Clone(old)
			for i := range changes {
				changed[i*(len(old)/changes)+r.IntN(20)] = "new\n"
			}
			a := strings.Join(old, "")
			edits := checkDiff(t, a, strings.Join(changed, ""))
			if n := changedLines(a, edits); n > 2*changes || changes == 200 && len(edits) != changes {
				t.Errorf("%d changes among %d distinct lines: %d edits of %d lines", changes, distinct, len(edits), n)
			}
		}
	}
}

func TestDiffOfAMovedBlock(t *testing.T) {
	old := randomLines(seeded(), 20_000, 1<<30)
	a := strings.Join(old, "")
	if n := changedLines(a, checkDiff(t, a, strings.Join(slices.Concat(old[3000:], old[:3000]), ""))); n != 6000 {
		t.Errorf("%d lines changed", n)
	}
}

func TestUnified(t *testing.T) {
	a := "1\n2\n3\n4\n5\n6\n7\n8\n9\n10"
	want := "--- a/x\n+++ b/x\n@@ -1,4 +1,4 @@\n-1\n+one\n 2\n 3\n 4\n" +
		"@@ -7,4 +7,4 @@\n 7\n 8\n 9\n-10\n\\ No newline at end of file\n+10\n"
	if got := Unified("a/x", "b/x", a, []Edit{{0, 1, "one"}, {len(a), len(a), "\n"}}); got != want {
		t.Errorf("got\n%s", got)
	}
	if got := Unified("a/x", "b/x", a, nil); got != "" {
		t.Errorf("got %q for no edits", got)
	}
}

func TestGitAppliesUnified(t *testing.T) {
	git, dir, r := testenv.Program(t, "git"), t.TempDir(), seeded()
	names := []string{"%d.txt", "with space é %d"}
	if os.PathSeparator == '/' {
		names = append(names, "odd\"\t\n\\%d")
	}
	var patch strings.Builder
	want := map[string]string{}
	for i := range 200 {
		name, a := fmt.Sprintf(pick(r, names...), i), randomText(r, pick(r, 2, 60), diffParts...)
		var edits []Edit
		for at := r.IntN(5); at <= len(a); at += 3 + r.IntN(40) {
			edits = append(edits, Edit{at, min(len(a), at+r.IntN(3)), randomText(r, 2, diffParts...)})
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(a), 0o600); err != nil {
			t.Fatal(err)
		}
		want[name] = Apply(a, edits)
		patch.WriteString(Unified("a/"+name, "b/"+name, a, edits))
	}
	cmd := exec.CommandContext(t.Context(), git, "apply", "--whitespace=nowarn")
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(patch.String())
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES="+filepath.Dir(dir))
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for name, text := range want {
		if got, err := os.ReadFile(filepath.Join(dir, name)); err != nil || string(got) != text {
			t.Errorf("%q holds %q, want %q (%v)", name, got, text, err)
		}
	}
}

func BenchmarkDiff(b *testing.B) {
	s, reps := program()
	r := seeded()
	for name, texts := range map[string][2]string{
		"200 in 50,000 lines":     {s, mustReplace(b, s, reps)},
		"500,000 unrelated lines": {strings.Join(randomLines(r, 500_000, 100), ""), strings.Join(randomLines(r, 500_000, 100), "")},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Diff(texts[0], texts[1])
			}
		})
	}
}

func TestATextOfTooManyLinesGetsOneEditOfWholeLines(t *testing.T) {
	filler := strings.Repeat("x\n", MaxDiffLines)
	a, b := filler+"one\nsame\ntwo\nend\n", filler+"once\nsame\ntoo\nend\n"
	want := Edit{len(filler), len(a) - len("end\n"), "once\nsame\ntoo\n"}
	if got := Diff(a, b); len(got) != 1 || got[0] != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}
