//go:build unix

package search

import (
	"context"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// beside runs ours and ripgrep in turn, and reports the medians of wall and processor time.
func beside(b *testing.B, tree Tree, ours func(), args ...string) {
	var wall, cpu, theirWall, theirCPU []time.Duration
	for b.Loop() {
		start, used := time.Now(), processorTime(b)
		ours()
		wall, cpu = append(wall, time.Since(start)), append(cpu, processorTime(b)-used)
		b.StopTimer()
		cmd := ripgrep(b, tree, args...)
		start = time.Now()
		// With its output dropped, ripgrep would stop at the first match. It exits with 1 if there is none.
		if _, err := cmd.Output(); err != nil && cmd.ProcessState.ExitCode() != 1 {
			b.Fatal(err)
		}
		theirWall = append(theirWall, time.Since(start))
		theirCPU = append(theirCPU, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
		b.StartTimer()
	}
	b.ReportMetric(medianMillis(wall), "ms")
	b.ReportMetric(medianMillis(cpu), "cpu-ms")
	b.ReportMetric(medianMillis(wall)/medianMillis(theirWall), "/rg")
	b.ReportMetric(medianMillis(cpu)/medianMillis(theirCPU), "cpu/rg")
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func medianMillis(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

func BenchmarkSearch(b *testing.B) {
	tree := goSource(b)
	b.Run("beside-sorted", func(b *testing.B) {
		beside(b, tree, func() { search(b, tree, Query{Pattern: "ErrShortDst", Limit: 1000}) }, "--sort=path", "--line-number", "ErrShortDst")
	})
	for _, c := range [][2]string{
		{"literal", `ErrShortDst`}, {"any-case", `(?i)errshortdst`}, {"shared-start", `ErrShortDst|ErrShortSrc`},
		{"alternation", `ErrShortDst|Frobnicate|kubernetes|LoadOrFail|zebra_fish`}, {"any-case-alternation", `(?i)frobnicate|kubernetes|sessionstore`},
		{"prefix", `func \w+Deadline\(\w{9}`}, {"inner", `\w+Timeout\(ctx`},
		{"no-literal", `[a-z]{30}\d`}, {"no-needle", `\w{40}\s\w{40}`}, {"many", `return`},
	} {
		b.Run(c[0], func(b *testing.B) {
			query := Query{Pattern: c[1], Limit: 1000}
			if c[0] == "many" {
				query.Limit = 50
			}
			beside(b, tree, func() {
				if search(b, tree, query).Truncated != (c[0] == "many") {
					b.Fatal("only the pattern with many matches should stop early")
				}
			}, "--line-number", c[1])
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
				cancel()
				if err == nil {
					b.Fatal("the search ended before the cancel")
				}
			}
			b.ReportMetric(longest.Seconds()*1000, "worst-ms")
		})
	}
}
