package search

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"agent-ls/internal/testing/testenv"
)

type files = map[string]string

// isolate gives the test a home folder of its own, and keeps git's settings on this machine out.
func isolate(t testing.TB) (home string) {
	home = t.TempDir()
	for _, name := range []string{"GIT_CONFIG_GLOBAL", "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "XDG_CONFIG_HOME", "RIPGREP_CONFIG_PATH"} {
		t.Setenv(name, "")
		must(t, os.Unsetenv(name))
	}
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return home
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write makes files, and folders for names that end in a slash.
func write(t testing.TB, dir string, contents files) {
	t.Helper()
	for name, content := range contents {
		folder, base := filepath.Split(dir + "/" + name)
		must(t, os.MkdirAll(folder, 0o755))
		if base != "" {
			must(t, os.WriteFile(folder+base, []byte(content), 0o644))
		}
	}
}

func newTree(t testing.TB, contents files) Tree {
	t.Helper()
	isolate(t)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	write(t, dir, contents)
	return Tree{Dir: dir, Start: "."}
}

func startingAt(tree Tree, start string) Tree {
	tree.Start = start
	return tree
}

func goSource(t testing.TB) Tree {
	t.Helper()
	root, err := exec.Command(testenv.Program(t, "go"), "env", "GOROOT").Output()
	must(t, err)
	dir, err := filepath.EvalSymlinks(filepath.Join(strings.TrimSpace(string(root)), "src"))
	must(t, err)
	isolate(t)
	return Tree{Dir: dir, Start: "."}
}

func search(t testing.TB, tree Tree, query Query) Result {
	t.Helper()
	result, err := Search(t.Context(), []Tree{tree}, query)
	must(t, err)
	return result
}

func find(t testing.TB, tree Tree, glob string) []string {
	t.Helper()
	found, _, err := Find(t.Context(), []Tree{tree}, glob, false, 0)
	must(t, err)
	return paths(found)
}

func paths(found []File) (paths []string) {
	for _, file := range found {
		paths = append(paths, file.Path)
	}
	return paths
}

func lines(result Result) (lines []string) {
	for _, m := range result.Matches {
		lines = append(lines, fmt.Sprintf("%s:%d:%s", m.Path, m.Line, m.Text))
	}
	return lines
}

func want(t testing.TB, got []string, expected ...string) {
	t.Helper()
	if !slices.Equal(got, expected) {
		t.Errorf("got  %q\nwant %q", got, expected)
	}
}

func inWalkOrder(a, b string) int {
	return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/"))
}

func toUTF16(s string, bigEndian bool) string {
	var raw []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + s)) {
		raw = append(raw, byte(unit), byte(unit>>8))
		if bigEndian {
			slices.Reverse(raw[len(raw)-2:])
		}
	}
	return string(raw)
}

func pick(rng *rand.Rand, choices ...string) string { return choices[rng.IntN(len(choices))] }
