package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"agent-ls/internal/search"
)

// refresh replaces the baseline. Copies that are still right are kept, and the rest are made in a
// second pass, once it is known how much room there is.
func (t *Tracker) refresh(ctx context.Context, trees []search.Tree) error {
	var kept, wanted atomic.Int64
	next, err := t.scan(ctx, trees, func(path string, r *record, it *search.Item) {
		if !r.hasData() || r.info.Size > t.limits.file {
			return
		}
		if old := t.baseline.records[path]; old != nil && old.stored && t.stillHolds(old, r, it) {
			r.stored, r.copy = true, old.copy
			kept.Add(r.copy.size)
		} else {
			wanted.Add(1)
		}
	})
	if err != nil {
		return err
	}
	t.baseline = next
	// Waste of up to half of what is kept is cheaper than moving it all after each command.
	if waste := t.pack.size - kept.Load(); waste > kept.Load()/2 {
		if err := t.compact(ctx); err != nil {
			return err
		}
	}
	if wanted.Load() == 0 {
		return nil
	}
	return t.store(ctx, t.limits.total-kept.Load())
}

// stillHolds reports whether the old copy is that of the entry as it is now.
func (t *Tracker) stillHolds(old, r *record, it *search.Item) bool {
	if old.info != r.info || !old.racy {
		return old.info == r.info
	}
	r.racy = mayChangeUnseen(r.info, time.Now())
	now, readErr := readData(it, r.info, t.limits.file)
	before, packErr := t.pack.read(old.copy)
	return errors.Join(readErr, packErr) == nil && bytes.Equal(before, now)
}

// store copies the files that have no copy, smallest first, as far as there is room.
func (t *Tracker) store(ctx context.Context, room int64) error {
	var missing []*record
	for _, r := range t.baseline.records {
		if r.hasData() && !r.ignored && !r.stored && r.info.Size <= min(t.limits.file, room) {
			missing = append(missing, r)
		}
	}
	slices.SortFunc(missing, func(a, b *record) int { return cmp.Compare(a.info.Size, b.info.Size) })
	for _, r := range missing {
		if err := ctx.Err(); err != nil {
			return err
		}
		if r.info.Size > room {
			break
		}
		racy := mayChangeUnseen(r.info, time.Now())
		data, err := r.read(min(t.limits.file, room))
		if err != nil {
			continue // it is untracked if it changes
		}
		if r.copy, err = t.pack.add(data); err != nil {
			return err
		}
		r.stored, r.racy = true, racy
		room -= r.copy.size
	}
	return nil
}

// compact moves the copies to the start of the pack, and gives up the rest of it.
func (t *Tracker) compact(ctx context.Context) error {
	var stored []*record
	for _, r := range t.baseline.records {
		if r.stored {
			stored = append(stored, r)
		}
	}
	slices.SortFunc(stored, func(a, b *record) int { return cmp.Compare(a.copy.offset, b.copy.offset) })
	var end int64
	for _, r := range stored {
		if err := ctx.Err(); err != nil {
			return err
		}
		if r.copy.offset != end {
			if err := t.pack.move(r.copy, end); err != nil {
				r.stored = false // it may have overwritten itself
				return err
			}
			r.copy.offset = end
		}
		end += r.copy.size
	}
	return t.pack.truncate(end)
}
