package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// What the tools return at most.
const (
	maxMatches = 50
	maxEntries = 1000
)

// tree is a folder, a server in it, and ripgrep, whose path is empty where it is not installed.
type tree struct {
	*bench
	server  *client
	root    string
	ripgrep string
	rounds  int
}

func (b *bench) inTree(root string, rounds int, measures ...func(tree) error) error {
	c, err := b.serve(root, nil, nil)
	if err != nil {
		return err
	}
	defer c.close()
	ripgrep, err := exec.LookPath("rg")
	if err != nil {
		b.leftOut("ratios, and the comparison of answers", err)
	}
	var failures []error
	for _, measure := range measures {
		failures = append(failures, measure(tree{b, c, root, ripgrep, rounds}))
	}
	return errors.Join(failures...)
}

func (b *bench) inGoSource(measure func(tree) error) error {
	source, err := b.goSource()
	if err != nil {
		return err
	}
	return b.inTree(source, b.size(15, 1), measure)
}

func measureSearch(b *bench) error { return b.inGoSource(tree.searches) }

func measureFind(b *bench) error { return b.inGoSource(tree.listings) }

func measureCopies(b *bench) error {
	source, errSource := b.goSource()
	root, errRoot := b.workspace(nil)
	err := errors.Join(errSource, errRoot)
	for i := 0; i < b.size(10, 2) && err == nil; i++ {
		err = errors.Join(os.CopyFS(filepath.Join(root, fmt.Sprint("copy", i)), os.DirFS(source)), b.ctx.Err())
	}
	if err != nil {
		return err
	}
	b.settle()
	return b.inTree(root, b.size(5, 1), tree.searches, tree.listings, func(t tree) error {
		if used, err := usageOf(t.server.cmd.Process.Pid); err != nil {
			b.leftOut("memory", err)
		} else {
			b.print(row{"peak memory", used.peak, "MiB", 200, ""})
		}
		return nil
	})
}

// runRipgrep reads all the output: with none to write, ripgrep would stop at the first match.
func (t tree) runRipgrep(args ...string) (output string, took time.Duration, err error) {
	cmd := t.command(t.root, t.ripgrep, slices.Concat([]string{"--hidden", "--no-require-git", "--path-separator=/"}, args)...)
	start := time.Now()
	out, err := cmd.Output()
	took = time.Since(start)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		err = nil // no match
	}
	return string(out), took, err
}

// race times a call beside some runs of ripgrep, and prints its ratio to the first.
// It returns the last result, and the ratio to each run.
func (t tree) race(name string, target float64, tool string, arguments object, peers ...[]string) (result toolResult, ratios []float64, err error) {
	contestants := []func() (time.Duration, error){func() (took time.Duration, err error) {
		result, took, err = t.server.tool(tool, arguments)
		return took, err
	}}
	if t.ripgrep == "" {
		peers = nil
	}
	for _, args := range peers {
		contestants = append(contestants, func() (time.Duration, error) {
			_, took, err := t.runRipgrep(args...)
			return took, err
		})
	}
	times, err := inTurn(t.rounds, contestants...)
	if err != nil {
		return result, nil, err
	}
	ours := times[0].median()
	if len(peers) == 0 {
		t.print(row{name, ours, "ms", noTarget, result.Message})
		return result, nil, nil
	}
	for _, theirs := range times[1:] {
		ratios = append(ratios, ours/theirs.median())
	}
	t.print(row{name, ratios[0], "x", target, fmt.Sprintf("%.1f ms, rg %.1f ms. %s", ours, times[1].median(), result.Message)})
	return result, ratios, nil
}

func (t tree) searches() error {
	var beside, besideSorted []float64
	// Each has at most five matches in Go's src, so that ten copies are still read to the end.
	for _, few := range []struct{ name, pattern string }{
		{"literal", `ErrSchemeMismatch`},
		{"any case", `(?i)errschememismatch`},
		{"alternation", `ErrSchemeMismatch|Frobnicate|zebra_fish`},
		{"literal in an expression", `\w+Timeout\(ctx context`},
	} {
		ratios, err := t.search("file_search, "+few.name, 1.5, few.pattern, false, []string{"-n", "--sort=path", few.pattern})
		if err != nil {
			return err
		}
		if ratios != nil {
			beside, besideSorted = append(beside, ratios[0]), append(besideSorted, ratios[1])
		}
	}
	if beside != nil {
		t.print(row{"those four, geometric mean", geometricMean(beside), "x", 1.2, ""})
		t.print(row{"the worst of them beside rg --sort path", slices.Max(besideSorted), "x", 0.8, fmt.Sprintf("geometric mean %.2f", geometricMean(besideSorted))})
	}
	_, errNoLiteral := t.search("file_search, no literal", 3, `[A-Z][a-z]{20}[0-9]`, false)
	_, errMany := t.search("file_search, thousands of matches", 0.2, `return`, true)
	return errors.Join(errNoLiteral, errMany)
}

func (t tree) search(name string, target float64, pattern string, stopsEarly bool, more ...[]string) ([]float64, error) {
	result, ratios, err := t.race(name, target, "file_search", object{"pattern": pattern}, append([][]string{{"-n", pattern}}, more...)...)
	if err != nil {
		return nil, err
	}
	if result.Data.WasTruncated != stopsEarly {
		return nil, fmt.Errorf("%s does not suit this version of Go: %s", pattern, result.Message)
	}
	var found []string
	for _, m := range result.Data.Matches {
		found = append(found, fmt.Sprintf("%s:%d:%s", m.Path, m.Line, m.Text))
	}
	return ratios, t.agrees(found, maxMatches, "-n", pattern)
}

// agrees compares an answer with the start of ripgrep's.
func (t tree) agrees(ours []string, limit int, args ...string) error {
	if len(ours) == 0 {
		return fmt.Errorf("our answer to %q is empty, as that of a broken search would be", args)
	}
	if t.ripgrep == "" {
		return nil
	}
	output, _, err := t.runRipgrep(append([]string{"--sort=path"}, args...)...)
	if err != nil {
		return err
	}
	var theirs []string
	for line := range strings.Lines(output) {
		if theirs = append(theirs, strings.TrimRight(line, "\r\n")); len(theirs) == limit {
			break
		}
	}
	return sameLines("rg "+strings.Join(args, " "), ours, theirs)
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
