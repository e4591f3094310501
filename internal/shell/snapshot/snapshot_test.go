package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/search"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// memoryStore keeps each content as its own reference.
type memoryStore struct{}

type content string

func (c content) Open() (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader(string(c))), nil
}

func (memoryStore) Store(node workspace.Node, from io.Reader) (workspace.Node, error) {
	data, err := io.ReadAll(from)
	node.Stored, node.Size = content(data), int64(len(data))
	return node, err
}

type fixture struct {
	*Tracker
	t     *testing.T
	dir   string
	ws    *workspace.Workspace
	trees []search.Tree
}

// newFixture takes names and contents in turn.
func newFixture(t *testing.T, files ...string) *fixture {
	if runtime.GOOS == "windows" {
		t.Skip("needs links and modes")
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	f := &fixture{Tracker: New(t.TempDir()), t: t, dir: dir, ws: workspace.New(workspace.Options{}), trees: []search.Tree{{Dir: dir, Start: "."}}}
	f.ws.SetFolders([]string{dir})
	t.Cleanup(func() { must(t, f.Close()) })
	f.write(files...)
	return f
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fixture) write(files ...string) {
	f.t.Helper()
	for file := range slices.Chunk(files, 2) {
		must(f.t, os.MkdirAll(filepath.Dir(f.path(file[0])), 0o755))
		must(f.t, os.WriteFile(f.path(file[0]), []byte(file[1]), 0o644))
	}
}

// want runs a command, and expects changes as "path before>after" and then what was lost.
func (f *fixture) want(command func(), expected ...string) {
	f.t.Helper()
	must(f.t, f.Before(f.t.Context(), f.trees))
	command()
	outcome, err := f.After(f.t.Context(), f.trees, f.ws, memoryStore{})
	must(f.t, err)
	show := func(n workspace.Node) any {
		return map[workspace.Kind]any{workspace.Absent: "-", workspace.File: n.Stored, workspace.Dir: "/"}[n.Kind]
	}
	var got []string
	for _, c := range outcome.Changes {
		got = append(got, fmt.Sprintf("%s %s>%s", c.Path.Name, show(c.Before), show(c.After)))
		if !c.Observed {
			f.t.Errorf("%s is not marked as observed", c.Path.Name)
		}
	}
	got = append(got, outcome.Lost...)
	if !slices.Equal(got, expected) {
		f.t.Errorf("got  %q\nwant %q", got, expected)
	}
}

func TestIgnoringIsNeitherDeletingNorCreating(t *testing.T) {
	f := newFixture(t, ".gitignore", "x", "d/same", "1", "d/edited", "1", "d/gone", "1", "f", "1")
	f.want(func() {
		f.write(".gitignore", "[df]", "d/edited", "2", "d/new", "1")
		must(t, os.Remove(f.path("d/gone")))
	}, "d/gone 1>-", ".gitignore x>[df]", "d/edited 1>2")
	f.want(func() { f.write(".gitignore", "x", "f", "22", "d/made", "1") }, ".gitignore [df]>x", "f 1>22")
}

func TestAnIgnoredFolderThatGoesIsLost(t *testing.T) {
	f := newFixture(t, ".gitignore", "build", "build/a", "1")
	f.want(func() { must(t, os.RemoveAll(f.path("build"))) }, "build/")
}

func TestOnlyTheDiskOutsideGitAndHiddenPathsCounts(t *testing.T) {
	f := newFixture(t, "a", "1", "keys/id", "1", ".git/index", "1", ".gitignore", "/inner", "inner/b", "1", "sub/c", "1")
	f.trees[0].Hidden = func(path string) bool { return path == "keys" }
	f.trees = append(f.trees, search.Tree{Dir: f.path("inner"), Start: "."}, search.Tree{Dir: f.dir, Start: "sub"})
	f.want(func() { f.write("a", "2", "keys/id", "2", ".git/index", "2", "inner/b", "2", "sub/c", "2") }, "a 1>2", "inner/b 1>2", "sub/c 1>2")
}

func TestFolderThatBecomesUnreadableIsNotDeleted(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root reads everything")
	}
	f := newFixture(t, "d/a", "1")
	f.want(func() { must(t, os.Chmod(f.path("d"), 0)) }, "d />/")
	f.want(func() { must(t, os.Chmod(f.path("d"), 0o755)) })
}

func TestRewriteThatTimestampsDoNotShow(t *testing.T) {
	f := newFixture(t, "a", "1")
	f.want(func() {
		f.write("a", "2")
		// This plays a clock too coarse to have moved since the copy was made.
		now, err := scan(t.Context(), f.trees)
		must(t, err)
		f.before[f.path("a")].Info = now[f.path("a")].Info
	}, "a 1>2")
	f.want(func() { f.write("a", "33") }, "a 2>33")
}

func TestSettledFilesAreNotCopiedAgain(t *testing.T) {
	f := newFixture(t, "edited", "1", "same", "12345")
	f.want(func() { f.write("edited", "22") }, "edited 1>22")
	f.started = time.Now().Add(time.Minute) // as if the files had been old already
	f.want(func() { f.write("same", "x") }, "same 12345>x")
	if want := int64(len("1" + "12345" + "22")); f.end != want {
		t.Errorf("the scratch file holds %d bytes, want %d", f.end, want)
	}
}

func TestScratchFileIsPrivateNamelessAndBounded(t *testing.T) {
	f := newFixture(t, "z", "kept")
	for i := range 30 {
		f.write("a", strings.Repeat(fmt.Sprint(i%10), 1000))
		f.want(func() {})
	}
	f.want(func() { f.write("z", "new") }, "z kept>new")
	info, err := f.copies.Stat()
	must(t, err)
	names, err := os.ReadDir(f.scratchDir)
	must(t, err)
	if info.Size() > 2100 || info.Mode() != 0o600 || len(names) > 0 {
		t.Errorf("size %d, mode %v, names %v", info.Size(), info.Mode(), names)
	}
}

func TestAfterNeedsABeforeThatSucceeded(t *testing.T) {
	f := newFixture(t, "a", "1")
	f.want(func() {})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := f.Before(ctx, f.trees); !errors.Is(err, context.Canceled) {
		t.Errorf("Before gave %v", err)
	}
	if _, err := f.After(t.Context(), f.trees, f.ws, memoryStore{}); err == nil {
		t.Error("After used an old copy")
	}
	f.want(func() { f.write("a", "2") }, "a 1>2")
}
