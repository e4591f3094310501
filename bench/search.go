package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// These are the most matches and entries that the tools return.
const (
	maxMatches = 50
	maxEntries = 1000
)

// tree is a folder in which agent-ls and ripgrep are compared.
type tree struct {
	*bench
	server  *client
	root    string
	ripgrep string // its path, or "" if it is not installed
	rounds  int
}

func (b *bench) inTree(root string, rounds int, measure func(tree)) {
	c := b.serve(root, nil, nil)
	defer c.close()
	ripgrep, err := exec.LookPath("rg")
	if err != nil {
		b.leftOut("ratios, and the comparison of answers", err)
	}
	measure(tree{b, c, root, ripgrep, rounds})
}

func measureSearch(b *bench) { b.inTree(b.goSource(), b.size(15, 1), tree.searches) }

func measureFind(b *bench) { b.inTree(b.goSource(), b.size(15, 1), tree.listings) }

func measureCopies(b *bench) {
	root := b.workspace(nil)
	for i := range b.size(10, 2) {
		check(os.CopyFS(filepath.Join(root, fmt.Sprint("copy", i)), os.DirFS(b.goSource())))
		check(b.ctx.Err())
	}
	b.finishWrites()
	b.inTree(root, b.size(5, 1), func(t tree) {
		t.searches()
		t.listings()
		if used, err := usageOf(t.server.cmd.Process.Pid); err != nil {
			b.leftOut("memory", err)
		} else {
			b.print(row{"peak memory", used.peak, "MiB", 200, ""})
		}
	})
}

// runRipgrep reads all of ripgrep's output. If that were discarded, ripgrep would stop at the first match.
func (t tree) runRipgrep(args ...string) (output string, took time.Duration) {
	args = append([]string{"--hidden", "--no-require-git", "--path-separator=/"}, args...)
	cmd := t.command(t.root, t.ripgrep, args...)
	start := time.Now()
	out, err := cmd.Output()
	took = time.Since(start)
	const noMatch = 1
	require(err == nil || cmd.ProcessState.ExitCode() == noMatch, "rg %q: %w", args, err)
	return string(out), took
}

// race times a tool against ripgrep, which it runs with each list of arguments, and prints the ratio for the first.
// It returns the tool's last result and all the ratios.
func (t tree) race(name string, target float64, tool string, arguments object, rgArgs ...[]string) (toolResult, []float64) {
	var result toolResult
	contestants := []func() time.Duration{func() (took time.Duration) {
		result, took = t.server.tool(tool, arguments)
		return took
	}}
	if t.ripgrep == "" {
		ours := interleave(t.rounds, contestants...)[0].median()
		t.print(row{name, ours, "ms", noTarget, result.Message})
		return result, nil
	}
	for _, args := range rgArgs {
		contestants = append(contestants, func() time.Duration {
			_, took := t.runRipgrep(args...)
			return took
		})
	}
	times := interleave(t.rounds, contestants...)
	ours := times[0].median()
	var ratios []float64
	for _, theirs := range times[1:] {
		ratios = append(ratios, ours/theirs.median())
	}
	t.print(row{name, ratios[0], "x", target, fmt.Sprintf("%.1f ms, rg %.1f ms. %s", ours, times[1].median(), result.Message)})
	return result, ratios
}

func (t tree) searches() {
	var ratios, ratiosToSorted []float64
	// Each pattern has at most five matches in Go's src, so that even ten copies are read to the end.
	for _, rare := range []struct{ name, pattern string }{
		{"literal", `ErrSchemeMismatch`},
		{"any case", `(?i)errschememismatch`},
		{"alternation", `ErrSchemeMismatch|Frobnicate|zebra_fish`},
		{"literal in an expression", `\w+Timeout\(ctx context`},
	} {
		both := t.search("file_search, "+rare.name, 1.5, rare.pattern, false, []string{"-n", "--sort=path", rare.pattern})
		if both != nil {
			ratios, ratiosToSorted = append(ratios, both[0]), append(ratiosToSorted, both[1])
		}
	}
	if ratios != nil {
		t.print(row{"those four, geometric mean", geometricMean(ratios), "x", 1.2, ""})
		t.print(row{"the worst of them beside rg --sort path", slices.Max(ratiosToSorted), "x", 0.8,
			fmt.Sprintf("geometric mean %.2f", geometricMean(ratiosToSorted))})
	}
	t.search("file_search, no literal", 3, `[A-Z][a-z]{20}[0-9]`, false)
	t.search("file_search, thousands of matches", 0.2, `return`, true)
}

// search races file_search against plain ripgrep, and against any further runs of it, and compares the answers.
func (t tree) search(name string, target float64, pattern string, stopsEarly bool, rgArgs ...[]string) []float64 {
	rgArgs = append([][]string{{"-n", pattern}}, rgArgs...)
	result, ratios := t.race(name, target, "file_search", object{"pattern": pattern}, rgArgs...)
	require(result.Data.WasTruncated == stopsEarly, "%s does not suit this version of Go: %s", pattern, result.Message)
	var found []string
	for _, m := range result.Data.Matches {
		found = append(found, fmt.Sprintf("%s:%d:%s", m.Path, m.Line, m.Text))
	}
	t.compareWithRipgrep(found, maxMatches, "-n", pattern)
	return ratios
}

// compareWithRipgrep checks that our answer equals the first limit lines of ripgrep's.
func (t tree) compareWithRipgrep(ours []string, limit int, args ...string) {
	require(len(ours) > 0, "our answer to %q is empty, as that of a broken search would be", args)
	if t.ripgrep == "" {
		return
	}
	output, _ := t.runRipgrep(append([]string{"--sort=path"}, args...)...)
	theirs := strings.FieldsFunc(output, func(r rune) bool { return r == '\r' || r == '\n' })
	check(sameLines("rg "+strings.Join(args, " "), ours, theirs[:min(len(theirs), limit)]))
}

func sameLines(peer string, ours, theirs []string) error {
	for i := range min(len(ours), len(theirs)) {
		if ours[i] != theirs[i] {
			return fmt.Errorf("line %d of our answer is %q, and %s has %q", i+1, ours[i], peer, theirs[i])
		}
	}
	if len(ours) != len(theirs) {
		return fmt.Errorf("our answer has %d lines, and %s has %d", len(ours), peer, len(theirs))
	}
	return nil
}
