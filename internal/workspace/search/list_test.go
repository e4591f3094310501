package search

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestGlobs(t *testing.T) {
	tree := newTree(t, files{"a.go": "", "src/b.go": "", "src/b.md": "", "src/lib/c.go": "", "lib/d.go": ""})
	for _, c := range [][3]string{
		{".", "*.go", "a.go lib/d.go src/b.go src/lib/c.go"},
		{".", "./*.go", "a.go"},
		{".", "/*.go", "a.go"},
		{".", "lib/*.go", "lib/d.go"},
		{".", "src/", "src/b.go src/b.md src/lib/c.go"},
		{".", "{lib,src}/*.{go,md}", "lib/d.go src/b.go src/b.md"},
		{".", "!*.go", "src/b.md"},
		{".", "!src/**", "a.go lib/d.go"},
		{".", "!lib", "a.go src/b.go src/b.md"},
		{"src", "!src/lib", "src/b.go src/b.md"},
		{".", filepath.ToSlash(tree.Dir) + "/src/*.go", "src/b.go"},
		{"src", "lib/*.go", "src/lib/c.go"},
		{"src", "src/**/*.go", "src/b.go src/lib/c.go"},
	} {
		if got := strings.Join(find(t, startingAt(tree, c[0]), c[1]), " "); got != c[2] {
			t.Errorf("%s in %s: got %q, want %q", c[1], c[0], got, c[2])
		}
	}
}

func TestBracketsInAGlobAreAlsoAName(t *testing.T) {
	tree := newTree(t, files{"app/[id]/a.ts": "", "app/i/b.ts": "", "app/x/c.ts": "", "app/[[...all]]/d.ts": ""})
	want(t, find(t, tree, "app/[id]/*.ts"), "app/[id]/a.ts", "app/i/b.ts")
	want(t, find(t, tree, `app/\[id\]/*.ts`), "app/[id]/a.ts")
	want(t, find(t, tree, "**/[[...all]]/*"), "app/[[...all]]/d.ts")
}

func TestFindStopsAtTheLimit(t *testing.T) {
	tree := newTree(t, files{"a": "", "b/c": "", "d": "", ".ignore": "d"})
	for limit, expected := range map[int]string{3: "[.ignore a b/c] true", 4: "[.ignore a b/c d] false"} {
		found, truncated, err := Find(t.Context(), []Tree{tree}, "*", true, limit)
		must(t, err)
		want(t, []string{fmt.Sprint(paths(found), truncated)}, expected)
	}
}

func list(t *testing.T, tree Tree, options ListOptions) []string {
	t.Helper()
	entries, truncated, err := List(t.Context(), tree, options)
	must(t, err)
	var shown []string
	for _, e := range entries {
		shown = append(shown, e.Path+map[Type]string{TypeFile: fmt.Sprint("=", e.Size), TypeDirectory: "/", TypeSymlink: "@"}[e.Type])
	}
	if truncated {
		shown = append(shown, "...")
	}
	return shown
}

func TestList(t *testing.T) {
	tree := newTree(t, files{
		"a": "1", "B": "333", "c": "1", "src/Z/deep/x": "55555", "src/y": "22", "src/lib/": "", "Vendor/v": "",
		".git/HEAD": "", ".gitignore": "a",
	})
	want(t, list(t, tree, ListOptions{}), "src/", "Vendor/", "a=1", "B=3", "c=1")
	want(t, list(t, tree, ListOptions{Depth: 2, IncludeHidden: true}),
		".git/", "src/", "src/lib/", "src/Z/", "src/y=2", "Vendor/", "Vendor/v=0", ".gitignore=1", "a=1", "B=3", "c=1")
	want(t, list(t, tree, ListOptions{Depth: 9, Limit: 7}), "src/", "src/lib/", "src/Z/", "Vendor/", "a=1", "B=3", "c=1", "...")
	want(t, list(t, tree, ListOptions{Depth: 2, Limit: 5}), "src/", "Vendor/", "a=1", "B=3", "c=1", "...")
	want(t, list(t, tree, ListOptions{Limit: 5}), "src/", "Vendor/", "a=1", "B=3", "c=1")
	want(t, list(t, tree, ListOptions{Depth: 9, Limit: 4, Sort: SortSize}), "src/Z/deep/x=5", "B=3", "src/y=2", "a=1", "...")

	later := time.Now().Add(time.Hour)
	must(t, os.Chtimes(filepath.Join(tree.Dir, "src", "y"), later, later))
	want(t, list(t, tree, ListOptions{Depth: 9, Limit: 1, Sort: SortModified}), "src/y=2", "...")

	tree.Buffers = files{"src/y": "unsaved", "src/new/n": "new"}
	want(t, list(t, startingAt(tree, "src"), ListOptions{Depth: 2}), "src/lib/", "src/new/", "src/new/n=3", "src/Z/", "src/Z/deep/", "src/y=7")

	for start, expected := range map[string]error{"a": ErrNotDirectory, "absent": fs.ErrNotExist, ".git": fs.ErrPermission} {
		if _, _, err := List(t.Context(), startingAt(tree, start), ListOptions{}); !errors.Is(err, expected) {
			t.Errorf("start %s: got %v, want %v", start, err, expected)
		}
	}
}

func TestCutListIsTheStartOfTheWholeOne(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	contents := files{}
	for i := range 300 {
		contents[fmt.Sprint(pick(rng, "", "a/", "B/", "a/c/"), i)] = strings.Repeat("x", rng.IntN(1+rng.IntN(20)))
	}
	tree := newTree(t, contents)
	for _, order := range []Sort{SortSize, SortModified} {
		whole, _, err := List(t.Context(), tree, ListOptions{Depth: 5, Sort: order})
		must(t, err)
		for _, limit := range []int{1, 2, 7, 40, 140, len(whole) - 1, len(whole)} {
			got, truncated, err := List(t.Context(), tree, ListOptions{Depth: 5, Sort: order, Limit: limit})
			must(t, err)
			if !slices.Equal(got, whole[:limit]) || truncated != (limit < len(whole)) {
				t.Errorf("by %s, the first %d are wrong, or truncated is not %v", order, limit, truncated)
			}
		}
	}
}
