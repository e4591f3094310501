package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"agent-ls/internal/workspace/search"
)

// refresh brings the baseline up to date. It keeps the copies that are still right, and makes the
// rest once it knows how much room there is.
func (t *Tracker) refresh(ctx context.Context, trees []search.Tree) error {
	found, err := t.scan(ctx, trees)
	if err != nil {
		return err
	}
	records := t.baseline.records
	if records == nil {
		records = map[string]*record{}
	}
	var kept int64
	for path, old := range records {
		if old.sameIn == t.scans {
			delete(found.records, path)
		} else if r := found.records[path]; r == nil || !t.reuseCopy(ctx, old, r) {
			delete(records, path)
			continue
		}
		kept += old.copy.size
	}
	maps.Copy(records, found.records)
	t.baseline = &state{started: found.started, tops: found.tops, records: records}
	// Waste of up to half of what is kept is cheaper than moving it all after each command.
	if t.pack.size-kept > kept/2 {
		if err := t.compact(ctx); err != nil {
			return err
		}
	}
	return cmp.Or(t.store(ctx, t.limits.total-kept), ctx.Err())
}

// reuseCopy hands the old copy on if the entry has the same timestamps and, as those were too
// recent to prove it, the same data.
func (t *Tracker) reuseCopy(ctx context.Context, old, r *record) bool {
	if !old.stored || r.ignored || old.info != r.info || ctx.Err() != nil {
		return false
	}
	racy := mayChangeUnseen(r.info, time.Now())
	now, readErr := r.read(t.limits.file)
	before, packErr := t.pack.read(old.copy)
	if errors.Join(readErr, packErr) == nil && bytes.Equal(before, now) {
		r.stored, r.copy, r.racy = true, old.copy, racy
	}
	return r.stored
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
				r.stored, r.copy = false, extent{} // it may have overwritten itself
				return err
			}
			r.copy.offset = end
		}
		end += r.copy.size
	}
	return t.pack.truncate(end)
}
