//go:build unix

package search

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestLinksAndFIFOsAreNotOpened(t *testing.T) {
	outside := newTree(t, files{"file": "x", "rules": "*"}).Dir
	tree := newTree(t, files{"real": "x"})
	for name, target := range (files{"alias": "real", "loop": ".", "out": outside, ".gitignore": outside + "/rules"}) {
		must(t, os.Symlink(target, filepath.Join(tree.Dir, name)))
	}
	for _, name := range []string{"pipe", ".ignore", ".git"} {
		must(t, unix.Mkfifo(filepath.Join(tree.Dir, name), 0o600))
	}
	want(t, lines(search(t, tree, Query{Pattern: "x"})), "real:1:x")
	want(t, list(t, tree, ListOptions{Depth: 3}), "alias@", "loop@", "out@", "pipe=0", "real=1")
	for start, expected := range map[string]error{"pipe": ErrNotRegular, "out": ErrNotRegular, "out/file": ErrNotDirectory} {
		if _, err := Search(t.Context(), []Tree{startingAt(tree, start)}, Query{}); !errors.Is(err, expected) {
			t.Errorf("start %s: got %v, want %v", start, err, expected)
		}
	}
}

func TestWhatIsSwappedInDuringTheWalkIsNotOpened(t *testing.T) {
	outside := newTree(t, files{"file": "x outside"}).Dir
	tree := newTree(t, files{"file": "x", "folder/file": "x", "kept": "x", "pipe": "x"})
	// Hidden is asked after a folder is read and before its entries are opened.
	tree.Hidden = func(name string) bool {
		switch path := filepath.Join(tree.Dir, name); name {
		case "file":
			must(t, errors.Join(os.Remove(path), os.Symlink(outside+"/file", path)))
		case "folder":
			must(t, errors.Join(os.RemoveAll(path), os.Symlink(outside, path)))
		case "pipe":
			must(t, errors.Join(os.Remove(path), unix.Mkfifo(path, 0o600)))
		}
		return false
	}
	result := search(t, tree, Query{Pattern: "x"})
	want(t, lines(result), "kept:1:x")
	want(t, paths(result.Unreadable), "file", "folder", "pipe")
}

func TestUnreadableFolderIsSkipped(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root reads everything")
	}
	tree := newTree(t, files{"locked/": "", "open/a": "x"})
	must(t, os.Chmod(filepath.Join(tree.Dir, "locked"), 0))
	want(t, list(t, tree, ListOptions{Depth: 2}), "locked/", "open/", "open/a=1")
	want(t, paths(search(t, tree, Query{Pattern: "x"}).Unreadable), "locked")
}

func TestDescriptorsAreFewAndAllClosed(t *testing.T) {
	contents := files{}
	for i := range 300 {
		contents[fmt.Sprint(i, "/sub/file")] = "x"
	}
	tree := newTree(t, contents)
	var limit unix.Rlimit
	must(t, unix.Getrlimit(unix.RLIMIT_NOFILE, &limit))
	must(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 100, Max: limit.Max}))
	defer func() { must(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &limit)) }()
	for range 120 {
		search(t, tree, Query{Pattern: "x", Limit: 1})
		if _, err := Search(t.Context(), []Tree{tree, startingAt(tree, "0/sub/absent")}, Query{}); !errors.Is(err, os.ErrNotExist) {
			t.Fatal(err)
		}
	}
	if got := len(search(t, tree, Query{Pattern: "x"}).Matches); got != len(contents) {
		t.Errorf("got %d matches, want %d", got, len(contents))
	}
}
