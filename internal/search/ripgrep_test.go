package search

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"agent-ls/internal/testenv"
)

// ripgrep returns the command that does what Search or Find does, but for the order.
func ripgrep(t testing.TB, tree Tree, args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Program(t, "rg"), slices.Concat([]string{"--hidden", "--no-require-git", "--path-separator=/"}, args, []string{tree.Start})...)
	cmd.Dir = tree.Dir
	return cmd
}

func outputLines(t *testing.T, cmd *exec.Cmd) (lines []string) {
	out, err := cmd.Output()
	must(t, err)
	for line := range strings.Lines(string(out)) {
		lines = append(lines, strings.TrimPrefix(strings.TrimRight(line, "\r\n"), "./"))
	}
	return lines
}

func TestSearchAgreesWithRipgrep(t *testing.T) {
	tree := goSource(t)
	for _, c := range [][2]string{
		{".", `ErrShortDst|ErrShortSrc`}, {".", `(?i)errshortdst`}, {".", `\w+Timeout\(ctx`},
		{"net", `[a-z]{12}[0-9]`}, {"unicode", `\p{Greek}`}, {"os", `^func .*\) error \{$`},
	} {
		tree := startingAt(tree, c[0])
		expected := outputLines(t, ripgrep(t, tree, "--sort=path", "--line-number", c[1]))
		got := search(t, tree, Query{Pattern: c[1]}).Matches
		if len(got) != len(expected) {
			t.Fatalf("%s: got %d matches, ripgrep has %d", c[1], len(got), len(expected))
		}
		for i, m := range got {
			text, ok := strings.CutPrefix(expected[i], fmt.Sprintf("%s:%d:", m.Path, m.Line))
			if !ok || len(text) <= MaxLineLength && text != m.Text {
				t.Fatalf("%s: got %v, ripgrep has %s", c[1], m, expected[i])
			}
		}
	}
	if !slices.Equal(find(t, tree, ""), outputLines(t, ripgrep(t, tree, "--sort=path", "--files"))) {
		t.Error("the files differ from those of ripgrep")
	}
}

// beside runs ours and ripgrep in turn, and reports the median of each.
func beside(b *testing.B, tree Tree, ours func(), args ...string) {
	var ourTimes, theirTimes []time.Duration
	for b.Loop() {
		start := time.Now()
		ours()
		ourTimes = append(ourTimes, time.Since(start))
		b.StopTimer()
		start = time.Now()
		// With its output dropped, ripgrep would stop at the first match.
		if _, err := ripgrep(b, tree, args...).Output(); err != nil && err.Error() != "exit status 1" {
			b.Fatal(err)
		}
		theirTimes = append(theirTimes, time.Since(start))
		b.StartTimer()
	}
	b.ReportMetric(medianMillis(ourTimes), "ms")
	b.ReportMetric(medianMillis(theirTimes), "rg-ms")
	b.ReportMetric(medianMillis(ourTimes)/medianMillis(theirTimes), "ratio")
}

func medianMillis(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

func BenchmarkSearch(b *testing.B) {
	tree := goSource(b)
	for _, c := range [][2]string{
		{"literal", `ErrShortDst`}, {"any-case", `(?i)errshortdst`}, {"shared-start", `ErrShortDst|ErrShortSrc`},
		{"alternation", `ErrShortDst|Frobnicate|kubernetes|LoadOrFail|zebra_fish`}, {"any-case-alternation", `(?i)frobnicate|kubernetes|sessionstore`},
		{"prefix", `func \w+Deadline\(\w{9}`}, {"inner", `\w+Timeout\(ctx`},
		{"no-literal", `[a-z]{30}\d`}, {"no-needle", `\w{40}\s\w{40}`}, {"many", `return`},
	} {
		b.Run(c[0], func(b *testing.B) {
			beside(b, tree, func() { search(b, tree, Query{Pattern: c[1], Limit: 50}) }, "--line-number", c[1])
		})
	}
}

func BenchmarkFind(b *testing.B) {
	tree := goSource(b)
	for name, glob := range map[string]string{"name": "*_windows_test.go", "path": "**/testdata/*.json"} {
		b.Run(name, func(b *testing.B) { beside(b, tree, func() { find(b, tree, glob) }, "--files") })
	}
}

func BenchmarkList(b *testing.B) {
	tree := goSource(b)
	for _, order := range []Sort{SortName, SortSize, SortModified} {
		b.Run(string(order), func(b *testing.B) {
			beside(b, tree, func() {
				_, _, err := List(b.Context(), tree, ListOptions{Depth: 10, Limit: 1000, Sort: order})
				must(b, err)
			}, "--files")
		})
	}
}

// BenchmarkCancel reports the longest time from a cancel to the end of the search.
func BenchmarkCancel(b *testing.B) {
	source := goSource(b)
	hugeLine := newTree(b, files{"line": strings.Repeat("wörd ", 20<<20)})
	for name, tree := range map[string]Tree{"tree": source, "huge-line": hugeLine} {
		b.Run(name, func(b *testing.B) {
			var longest time.Duration
			for b.Loop() {
				ctx, cancel := context.WithTimeout(b.Context(), 10*time.Millisecond)
				_, err := Search(ctx, []Tree{tree}, Query{Pattern: `\pL.{900}\d{30}`})
				deadline, _ := ctx.Deadline()
				longest = max(longest, time.Since(deadline))
				if cancel(); err == nil {
					b.Fatal("the search ended before the cancel")
				}
			}
			b.ReportMetric(longest.Seconds()*1000, "worst-ms")
		})
	}
}
