package search

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"agent-ls/internal/testing/testenv"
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
