package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"agent-ls/internal/testing/testenv"
	"agent-ls/internal/workspace/search"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type workspace struct {
	*Tracker
	t            testing.TB
	dir, scratch string
	trees        []search.Tree
}

// newWorkspace takes names and contents in turn.
func newWorkspace(t testing.TB, files ...string) *workspace {
	if runtime.GOOS == "windows" {
		t.Skip("needs links and modes")
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	w := &workspace{t: t, dir: dir, scratch: filepath.Join(t.TempDir(), "scratch"), trees: []search.Tree{{Dir: dir, Start: "."}}}
	w.Tracker = New(w.scratch)
	t.Cleanup(func() { must(t, w.Close()) })
	w.write(files...)
	return w
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workspace) write(files ...string) {
	w.t.Helper()
	for file := range slices.Chunk(files, 2) {
		must(w.t, os.MkdirAll(filepath.Dir(w.path(file[0])), 0o755))
		must(w.t, os.WriteFile(w.path(file[0]), []byte(file[1]), 0o644))
	}
}

func (w *workspace) around(command func()) ([]Change, []string) {
	w.t.Helper()
	must(w.t, w.Before(w.t.Context(), w.trees))
	command()
	changes, untracked, err := w.After(w.t.Context(), w.trees)
	must(w.t, err)
	return changes, untracked
}

// want runs a command, and expects changes as "path before>after" and then untracked files as "path?".
func (w *workspace) want(command func(), expected ...string) {
	w.t.Helper()
	show := func(n Node) string {
		return map[Kind]string{Absent: "-", File: string(n.Data), Link: "@" + string(n.Data), Dir: "/"}[n.Kind]
	}
	changes, untracked := w.around(command)
	var got []string
	for _, c := range changes {
		got = append(got, fmt.Sprintf("%s %s>%s", strings.TrimPrefix(c.Path, w.dir+"/"), show(c.Before), show(c.After)))
	}
	for _, path := range untracked {
		got = append(got, strings.TrimPrefix(path, w.dir+"/")+"?")
	}
	if !slices.Equal(got, expected) {
		w.t.Errorf("got  %q\nwant %q", got, expected)
	}
}

func (w *workspace) nodes() map[string]Node {
	nodes := map[string]Node{}
	must(w.t, filepath.WalkDir(w.dir, func(path string, entry fs.DirEntry, err error) error {
		must(w.t, err)
		info, err := entry.Info()
		must(w.t, err)
		node := Node{Kind: Dir, Mode: info.Mode().Perm()}
		if target, linkErr := os.Readlink(path); linkErr == nil {
			node = Node{Kind: Link, Data: []byte(target)}
		} else if !entry.IsDir() {
			node.Kind = File
			node.Data, err = os.ReadFile(path)
		}
		nodes[path] = node
		return err
	}))
	return nodes
}

// put makes no parents and removes no contents, so it fails if changes come in a wrong order.
func put(path string, from, to Node) (err error) {
	if from.Kind != Absent && (from.Kind != Dir || to.Kind != Dir) {
		err = os.Remove(path)
	}
	switch {
	case err != nil || to.Kind == Absent:
		return err
	case to.Kind == Link:
		return os.Symlink(string(to.Data), path)
	case to.Kind == File:
		err = os.WriteFile(path, to.Data, 0o600)
	case from.Kind != Dir:
		err = os.Mkdir(path, 0o700)
	}
	return errors.Join(err, os.Chmod(path, to.Mode))
}

func TestChangesUndoAndRepeatAnyCommand(t *testing.T) {
	w := newWorkspace(t)
	rng := rand.New(rand.NewPCG(1, 1))
	anyPath := func() string {
		path := w.dir
		for range 1 + rng.IntN(3) {
			path = filepath.Join(path, []string{"a", "a-b", "c"}[rng.IntN(3)])
		}
		return path
	}
	step := func() {
		// Many steps fail, as in a real command.
		switch path := anyPath(); rng.IntN(10) {
		case 0:
			_ = os.RemoveAll(path)
		case 1:
			_ = os.Rename(path, anyPath())
		case 2:
			_ = os.Symlink([]string{"a", "c", "absent"}[rng.IntN(3)], path)
		case 3:
			_ = os.Chmod(path, 0o700|fs.FileMode(rng.IntN(0o100)))
		case 4, 5:
			_ = os.MkdirAll(path, 0o755)
		default:
			_ = os.WriteFile(path, []byte(strings.Repeat(fmt.Sprint(rng.IntN(9)), rng.IntN(3))), 0o644)
		}
	}
	total := 0
	for round := range 200 {
		step()
		before := w.nodes()
		changes, untracked := w.around(func() {
			for range rng.IntN(12) {
				step()
			}
		})
		after := w.nodes()
		for _, c := range slices.Backward(changes) {
			if must(t, put(c.Path, c.After, c.Before)); c.Before.equal(c.After) {
				t.Fatalf("round %d: %s did not change", round, c.Path)
			}
		}
		undone := w.nodes()
		for _, c := range changes {
			must(t, put(c.Path, c.Before, c.After))
		}
		if untracked != nil || !maps.EqualFunc(undone, before, Node.equal) || !maps.EqualFunc(w.nodes(), after, Node.equal) {
			t.Fatalf("round %d: %v and untracked %v are not the way from\n%v to\n%v", round, changes, untracked, before, after)
		}
		total += len(changes)
	}
	if total < 200 {
		t.Errorf("the commands made only %d changes", total)
	}
}

func TestIgnoringIsNeitherDeletingNorCreating(t *testing.T) {
	w := newWorkspace(t, ".gitignore", "x", "d/same", "1", "d/edited", "1", "d/gone", "1", "f", "1")
	w.want(func() {
		w.write(".gitignore", "[df]", "d/edited", "2", "d/new", "1")
		must(t, os.Remove(w.path("d/gone")))
	}, "d/gone 1>-", ".gitignore x>[df]", "d/edited 1>2")

	changes, untracked := w.around(func() { w.write(".gitignore", "x", "f", "22", "d/made", "1") })
	if len(changes) != 1 || !slices.Contains(untracked, w.path("f")) || !slices.Contains(untracked, w.path("d/made")) {
		t.Errorf("got %v and untracked %v", changes, untracked)
	}
}

func TestOnlyTheDiskOutsideGitAndHiddenPathsCounts(t *testing.T) {
	w := newWorkspace(t, "a", "1", "keys/id", "1", ".git/index", "1", ".gitignore", "/inner", "inner/b", "1", "sub/c", "1")
	w.trees[0].Buffers = map[string]string{"a": "unsaved", "new": "unsaved"}
	w.trees[0].Hidden = func(path string) bool { return path == "keys" }
	w.trees = append(w.trees, search.Tree{Dir: w.path("inner"), Start: "."}, search.Tree{Dir: w.path("sub"), Start: "."})
	w.want(func() { w.write("a", "2", "keys/id", "2", ".git/index", "2", "inner/b", "2", "sub/c", "2") }, "a 1>2", "inner/b 1>2", "sub/c 1>2")
	w.want(func() { w.trees = w.trees[:1] })
	w.want(func() { w.trees = append(w.trees, search.Tree{Dir: w.path("inner"), Start: "."}) })
}

func TestWorkspaceThatIsRemoved(t *testing.T) {
	w := newWorkspace(t, "a", "1")
	w.want(func() { must(t, os.RemoveAll(w.dir)) }, "a 1>-", w.dir+" />-")
}

func TestFolderThatBecomesUnreadableIsNotDeleted(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root reads everything")
	}
	w := newWorkspace(t, "d/a", "1")
	w.want(func() { must(t, os.Chmod(w.path("d"), 0)) }, "d />/", "d/a?")
	if changes, _ := w.around(func() { must(t, os.Chmod(w.path("d"), 0o755)) }); len(changes) != 1 {
		t.Errorf("got %v", changes)
	}
}

func TestRewriteThatTimestampsDoNotShow(t *testing.T) {
	w := newWorkspace(t, "a", "1")
	// This plays a clock too coarse to have moved since the copy was made.
	rewrite := func(content string) {
		w.write("a", content)
		r := w.baseline.records[w.path("a")]
		must(t, r.visit(func(it *search.Item) (err error) {
			r.info, err = it.Stat()
			return err
		}))
		r.racy = mayChangeUnseen(r.info, w.baseline.started)
	}
	w.want(func() { rewrite("2") }, "a 1>2")
	w.want(func() { w.write("a", "33") }, "a 2>33")
}

func TestSettledFilesAreNotReadAgain(t *testing.T) {
	w := newWorkspace(t, "edited", "1", "hidden", "1", "removed", "1", "same", "1")
	w.want(func() {})
	for _, r := range w.baseline.records {
		r.racy = false // as if time had passed
	}
	// With the pack swapped for a closed file, reading or making any copy fails.
	file := w.pack.file
	closed, err := createScratch(w.scratch)
	must(t, errors.Join(err, closed.Close()))
	w.pack.file = closed
	w.want(func() {})
	w.pack.file = file
	w.want(func() {
		w.write(".ignore", "hidden", "edited", "22")
		must(t, os.Remove(w.path("removed")))
	}, "removed 1>-", ".ignore ->hidden", "edited 1>22")
	w.want(func() { w.write("same", "22", "hidden", "22") }, "same 1>22")
}

func TestLimits(t *testing.T) {
	w := newWorkspace(t, "big", "123456", "grows", "1", "idle", "123456", "small", "1")
	w.limits.file = 5
	w.want(func() { w.write("big", "1", "grows", "123456", "new", "123456", "small", "22") }, "small 1>22", "big?", "grows?", "new?")

	w = newWorkspace(t, "a", "1", "b", "22", "c", "333")
	w.limits.total = 4
	w.want(func() { w.write("a", "", "b", "", "c", "4444") }, "a 1>", "b 22>", "c?")
	w.want(func() { w.write("c", "") }, "c 4444>")

	w = newWorkspace(t, "old", "123", "touched", "123456")
	w.limits.command = 5
	w.want(func() { w.write("old", "4", "new1", "1", "new2", "12", "touched", "123456") }, "new1 ->1", "old 123>4", "new2?")

	w.limits.entries = 2
	if err := w.Before(t.Context(), w.trees); !errors.Is(err, ErrTooManyEntries) {
		t.Errorf("got %v", err)
	}
}

func TestScratchFileIsPrivateNamelessAndBounded(t *testing.T) {
	w := newWorkspace(t, "a", "0", "z", "kept")
	for i := range 30 {
		w.around(func() { w.write("a", strings.Repeat(fmt.Sprint(i%10), 1000)) })
	}
	w.want(func() { w.write("z", "new") }, "z kept>new")
	info, err := w.pack.file.Stat()
	must(t, err)
	names, err := os.ReadDir(w.scratch)
	must(t, err)
	if info.Size() > 2000 || info.Mode() != 0o600 || len(names) > 0 {
		t.Errorf("size %d, mode %v, names %v", info.Size(), info.Mode(), names)
	}
}

func TestAfterNeedsABeforeThatSucceeded(t *testing.T) {
	w := newWorkspace(t, "a", "1")
	w.want(func() {})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := w.Before(ctx, w.trees); !errors.Is(err, context.Canceled) {
		t.Errorf("Before gave %v", err)
	}
	if _, _, err := w.After(t.Context(), w.trees); err == nil {
		t.Error("After used an old baseline")
	}
	w.want(func() { w.write("a", "2") }, "a 1>2")
}

func BenchmarkCommand(b *testing.B) {
	root, err := exec.Command(testenv.Program(b, "go"), "env", "GOROOT").Output()
	must(b, err)
	source, err := filepath.EvalSymlinks(filepath.Join(strings.TrimSpace(string(root)), "src"))
	must(b, err)
	w := newWorkspace(b)
	w.trees = append(w.trees, search.Tree{Dir: source, Start: "."})
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			must(b, w.Close())
			w.around(func() {})
		}
	})
	b.Run("later", func(b *testing.B) {
		w.around(func() {})
		for i := 0; b.Loop(); i++ {
			if changes, _ := w.around(func() { w.write("a", fmt.Sprint("run ", i)) }); len(changes) != 1 {
				b.Fatalf("got %d changes", len(changes))
			}
		}
	})
}
