package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"agent-ls/internal/workspace/search"
)

type scanner struct {
	*Tracker
	fail    context.CancelCauseFunc
	entries atomic.Int64

	foundMu sync.Mutex // guards found.records during a walk
	found   *state
}

// scan describes what is in the trees. Files that plainly match the baseline, which are nearly all,
// are left out and marked there with the scan's number instead.
func (t *Tracker) scan(ctx context.Context, trees []search.Tree) (*state, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	t.scans++
	s := scanner{Tracker: t, fail: fail, found: &state{started: time.Now(), tops: map[string]bool{}, records: map[string]*record{}}}
	for _, tree := range trees {
		tree.Buffers = nil
		if err := s.scanTree(ctx, &tree); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err != nil && !isGone(err) && !errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
	}
	return s.found, nil
}

func topOf(tree search.Tree) string { return filepath.Join(tree.Dir, tree.Start) }

func (s *scanner) scanTree(ctx context.Context, tree *search.Tree) error {
	top := topOf(*tree)
	s.found.tops[top] = true
	err := search.Visit(*tree, func(it *search.Item) { s.visit(tree, []byte(top), it) })
	if errors.Is(err, fs.ErrPermission) {
		s.add(top, &record{ignored: true, opaque: true})
	}
	if err != nil || s.found.records[top].kind() != Dir {
		return err
	}
	prefix := strings.TrimSuffix(tree.Dir, string(filepath.Separator)) + string(filepath.Separator)
	err = search.Walk(ctx, *tree, func(it *search.Item) {
		var room [256]byte // keeps most paths off the heap
		s.visit(tree, append(append(room[:0], prefix...), filepath.FromSlash(it.Path)...), it)
	})
	s.found.records[top].opaque = err != nil
	return err
}

func (s *scanner) visit(tree *search.Tree, path []byte, it *search.Item) {
	old := s.baseline.records[string(path)]
	if old != nil && old.sameIn == s.scans {
		return // trees overlap
	}
	info, err := it.Stat()
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	ignored := it.Ignored || err != nil
	if !ignored && s.entries.Add(1) > s.limits.entries {
		s.fail(ErrTooManyEntries)
	}
	if old.hasData() && !ignored && !old.ignored && !old.racy && old.info == info && old.tree.Dir == tree.Dir && old.tree.Start == tree.Start {
		old.sameIn = s.scans
		return
	}
	s.add(string(path), &record{info: info, tree: tree, path: it.Path, ignored: ignored, opaque: ignored || it.Err != nil})
}

// add lets a tree that tracks the entry overrule an overlapping one that ignores it.
func (s *scanner) add(path string, r *record) {
	s.foundMu.Lock()
	defer s.foundMu.Unlock()
	if other := s.found.records[path]; other == nil || other.ignored {
		s.found.records[path] = r
	}
}
