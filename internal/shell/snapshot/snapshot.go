// Package snapshot learns what changed while a command ran, by comparing the workspace with a copy from before. It is
// the fallback for unsandboxed commands and for systems on which package record cannot work. It cannot tell who made a
// change, so its changes are marked as observed. It does not look into ignored folders or .git.
//
// Start with [Tracker]. compare.go has the comparison.
package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"agent-ls/internal/workspace/search"
)

// The limits of the copy.
const (
	// MaxFileSize is the bytes of one file.
	MaxFileSize = 32 << 20
	// MaxTotalSize is the bytes of all files.
	MaxTotalSize = 2 << 30
	// MaxEntries is the files, links and folders of the workspace.
	MaxEntries = 500_000
)

// timestampTick is how long a file's timestamps may fail to show a second write. Some file systems round to two seconds.
const timestampTick = 2100 * time.Millisecond

var errTooManyEntries = fmt.Errorf("the workspace has more than %d files that are not ignored; "+
	"list generated folders in .gitignore or .agentignore", MaxEntries)

// Tracker holds the copy, from one command to the next. It is safe for concurrent use.
type Tracker struct {
	scratchDir string

	mu sync.Mutex
	// copies is a scratch file with the contents of the files, one after another, up to the offset end.
	copies *os.File
	end    int64
	// before is what the last Before found, by absolute path, at the time started. It is nil if that failed.
	before  map[string]*entry
	started time.Time
}

type entry struct {
	search.Info
	// folder is the workspace folder, and name the slash path in it.
	folder, name string
	// ignored is also set for a folder that could not be read. Nothing is known of what such a folder holds.
	ignored bool
	target  string
	content *io.SectionReader // nil where there is no copy
}

// New returns a tracker that will keep its scratch file in scratchDir, making that if need be.
func New(scratchDir string) *Tracker { return &Tracker{scratchDir: scratchDir} }

// Another returns an empty tracker, for a command that runs beside the others.
func (t *Tracker) Another() *Tracker { return New(t.scratchDir) }

// Check reports whether the trees can be copied. It makes the copy if there is none yet.
func (t *Tracker) Check(ctx context.Context, trees []search.Tree) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.before != nil {
		return nil
	}
	return t.refresh(ctx, trees)
}

// Before brings the copy up to date. It reads only the files whose timestamps have changed.
func (t *Tracker) Before(ctx context.Context, trees []search.Tree) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.refresh(ctx, trees)
}

func (t *Tracker) refresh(ctx context.Context, trees []search.Tree) error {
	previous, started := t.before, time.Now()
	t.before = nil
	found, err := scan(ctx, trees)
	if err != nil {
		return err
	}
	var files []*entry
	var reused int64
	for abs, e := range found {
		if old := previous[abs]; old != nil && old.content != nil && t.isUnchanged(old, e) {
			e.content = old.content
			reused += e.Size
		}
		if e.Type == search.TypeFile && e.Size <= MaxFileSize {
			files = append(files, e)
		}
	}
	// Once most of the scratch file holds stale copies, it is written again from the start.
	if reused <= t.end/2 {
		if err := t.restart(files); err != nil {
			return err
		}
		reused = 0
	}
	if err := t.copyMissing(ctx, files, MaxTotalSize-reused); err != nil {
		return err
	}
	t.before, t.started = found, started
	return nil
}

// isUnchanged reports whether the timestamps prove that an entry of the last Before is still the same.
func (t *Tracker) isUnchanged(old, now *entry) bool {
	return old.Info == now.Info && time.Unix(0, old.Changed).Add(timestampTick).Before(t.started)
}

func (t *Tracker) restart(files []*entry) (err error) {
	for _, e := range files {
		e.content = nil
	}
	t.end = 0
	if t.copies != nil {
		return t.copies.Truncate(0)
	}
	if err := os.MkdirAll(t.scratchDir, 0o700); err != nil {
		return err
	}
	t.copies, err = createScratch(t.scratchDir)
	return err
}

// copyMissing copies the files that have no copy, the smallest first, as far as there is room.
func (t *Tracker) copyMissing(ctx context.Context, files []*entry, room int64) error {
	slices.SortFunc(files, func(a, b *entry) int { return cmp.Compare(a.Size, b.Size) })
	for _, e := range files {
		if e.content != nil || e.Size > room || ctx.Err() != nil {
			continue
		}
		data, err := e.read()
		if err != nil {
			continue // If this file changes, the change says that its original was not kept.
		}
		if _, err := t.copies.WriteAt(data, t.end); err != nil {
			return err
		}
		e.content = io.NewSectionReader(t.copies, t.end, int64(len(data)))
		t.end, room = t.end+e.content.Size(), room-e.content.Size()
	}
	return ctx.Err()
}

// read returns a file's content. It follows no link on the way, in case one has just replaced a folder.
func (e *entry) read() (data []byte, err error) {
	errVisit := search.Visit(search.Tree{Dir: e.folder, Start: e.name}, func(it *search.Item) {
		var file io.ReadCloser
		file, err = it.Open()
		if err == nil {
			defer file.Close()
			data = make([]byte, e.Size)
			_, err = io.ReadFull(file, data)
		}
	})
	return data, errors.Join(errVisit, err)
}

// scan lists the trees. A tree that is absent is empty.
func scan(ctx context.Context, trees []search.Tree) (map[string]*entry, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var mu sync.Mutex
	found := map[string]*entry{}
	for _, tree := range trees {
		add := func(it *search.Item) {
			e := newEntry(tree.Dir, it)
			abs := filepath.Join(tree.Dir, it.Path)
			mu.Lock()
			defer mu.Unlock()
			// Where trees overlap, the one that does not ignore an entry decides.
			if e != nil && (found[abs] == nil || found[abs].ignored) {
				found[abs] = e
			}
			if len(found) > MaxEntries {
				fail(errTooManyEntries)
			}
		}
		err := search.Visit(tree, add)
		if err == nil {
			err = search.Walk(ctx, tree, add)
		}
		isAbsent := errors.Is(err, fs.ErrNotExist) || errors.Is(err, search.ErrNotDirectory) || errors.Is(err, search.ErrProtected)
		if err != nil && !isAbsent {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
	}
	return found, context.Cause(ctx)
}

// newEntry returns nil for what has just gone, and for a FIFO, a socket or a device.
func newEntry(folder string, it *search.Item) *entry {
	info, err := it.Stat()
	if err != nil || info.Type == search.TypeOther {
		return nil
	}
	e := &entry{Info: info, folder: folder, name: it.Path, ignored: it.Ignored || it.Err != nil}
	if info.Type == search.TypeSymlink {
		e.target, _ = it.Readlink()
	}
	return e
}

// Close drops the copy.
func (t *Tracker) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	copies := t.copies
	t.copies, t.end, t.before = nil, 0, nil
	if copies == nil {
		return nil
	}
	return copies.Close()
}
