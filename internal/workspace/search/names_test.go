package search

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestNameFinderReadsOnlyTheFoldersThatChanged(t *testing.T) {
	dir := t.TempDir()
	write := func(name string) {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"a/b/one.key", "a/plain", "c/plain", "skipped/two.key"} {
		write(name)
	}
	// With an old date, the folder's next change shows however coarse the clock is.
	if err := os.Chtimes(filepath.Join(dir, "a/b"), time.Unix(1, 0), time.Unix(1, 0)); err != nil {
		t.Fatal(err)
	}
	var asked atomic.Int32
	finder := NameFinder{Dir: dir, Match: func(_, name string) (report, enter bool) {
		asked.Add(1)
		return strings.HasSuffix(name, ".key"), name != "skipped"
	}}
	want := func(settledBy time.Time, entriesRead int32, names ...string) {
		t.Helper()
		got, err := finder.find(t.Context(), settledBy)
		slices.Sort(got)
		if read := asked.Swap(0); err != nil || read != entriesRead || !slices.Equal(got, names) {
			t.Errorf("got %q and %v after %d entries, want %q after %d", got, err, read, names, entriesRead)
		}
	}
	future := time.Now().Add(time.Hour)
	want(time.Time{}, 7, "a/b/one.key")
	want(future, 7, "a/b/one.key") // The timestamps were too recent to be trusted.
	want(future, 0, "a/b/one.key")
	write("a/b/three.key")
	want(future, 2, "a/b/one.key", "a/b/three.key")
}
