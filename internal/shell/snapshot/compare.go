package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"agent-ls/internal/workspace/search"
)

// suspect is a path that may have changed. A record is nil where nothing was found.
type suspect struct {
	path          string
	before, after *record
}

// comparison works out the changes between the baseline and a later scan.
type comparison struct {
	*Tracker
	now       *state
	suspects  []suspect
	changes   []Change
	untracked []string
	room      int64
	// lost are the entries that left their place and have no copy, such as ignored ones.
	lost map[identity]bool
}

// identity is what a move keeps. An inode alone is soon used again.
type identity struct {
	inode          uint64
	size, modified int64
}

func (r *record) identity() identity { return identity{r.info.Inode, r.info.Size, r.info.Modified} }

func (t *Tracker) compare(ctx context.Context, trees []search.Tree) ([]Change, []string, error) {
	trees = slices.DeleteFunc(slices.Clone(trees), func(tree search.Tree) bool { return !t.baseline.tops[topOf(tree)] })
	now, err := t.scan(ctx, trees)
	if err != nil {
		return nil, nil, err
	}
	c := comparison{Tracker: t, now: now, room: t.limits.command, lost: map[identity]bool{}}
	for path, before := range t.baseline.records {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		if before.sameIn == t.scans {
			continue
		}
		if !before.ignored {
			c.checkKnown(path, before)
		}
		if after := now.records[path]; (before.ignored || before.hasData() && !before.stored) && (after == nil || after.identity() != before.identity()) {
			c.lost[before.identity()] = true
		}
	}
	for path, after := range now.records {
		if before := t.baseline.records[path]; !after.ignored && (before == nil || before.ignored) {
			c.checkNew(path, before, after)
		}
	}
	// What was there before cannot be had again, so it has the first claim to the room; then small files.
	slices.SortFunc(c.suspects, func(a, b suspect) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.size(), b.size()), strings.Compare(a.path, b.path))
	})
	for _, s := range c.suspects {
		if err := cmp.Or(ctx.Err(), c.examine(s)); err != nil {
			return nil, nil, err
		}
	}
	slices.SortFunc(c.changes, inReplayOrder)
	slices.Sort(c.untracked)
	return c.changes, c.untracked, nil
}

// checkKnown looks at a path that was tracked, even if it is ignored by now.
func (c *comparison) checkKnown(path string, before *record) {
	after := c.now.records[path]
	if after == nil && !c.now.tops[topOf(*before.tree)] {
		return
	}
	if after == nil && c.now.conceals(path) || after != nil && after.info == (search.Info{}) {
		after = &record{tree: before.tree, path: before.path}
		err := after.visit(func(it *search.Item) (err error) {
			after.info, err = it.Stat()
			return err
		})
		if err != nil && !isGone(err) {
			c.untracked = append(c.untracked, path)
			return
		}
	}
	if after == nil || after.info != before.info || before.racy {
		c.suspects = append(c.suspects, suspect{path, before, after})
	}
}

// checkNew looks at a path that was not tracked, which need not mean that it was not there.
func (c *comparison) checkNew(path string, before, after *record) {
	switch moved := c.movedHere(path); {
	case moved == path:
		// Undo could not put it back, so taking it for new would delete the only copy.
		c.untracked = append(c.untracked, path)
	case moved != "":
	case before == nil && !c.baseline.conceals(path):
		c.suspects = append(c.suspects, suspect{path, nil, after})
	case !after.hasData():
	case before != nil && before.info != after.info,
		before == nil && after.info.Changed >= c.baseline.started.Add(-clockLag).UnixNano():
		c.untracked = append(c.untracked, path)
	}
}

// movedHere returns the path, or the folder above it, that a lost entry was moved to.
func (c *comparison) movedHere(path string) string {
	for ; len(c.lost) > 0 && path != filepath.Dir(path); path = filepath.Dir(path) {
		// Windows gives no inode, so an entry that has not moved could look like a lost one.
		was, r := c.baseline.records[path], c.now.records[path]
		if r != nil && c.lost[r.identity()] && (was == nil || was.identity() != r.identity()) {
			return path
		}
	}
	return ""
}

// conceals reports whether the scan could have missed a path, as it lies in a folder that was not read.
func (s *state) conceals(path string) bool {
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		if r := s.records[parent]; r != nil {
			return r.opaque && r.kind() != File && r.kind() != Link
		}
	}
	return false
}

func (s suspect) rank() int {
	if s.before == nil {
		return 1
	}
	return 0
}

func (s suspect) size() (n int64) {
	for _, r := range []*record{s.before, s.after} {
		if r.hasData() {
			n += r.info.Size
		}
	}
	return n
}

// examine notes the change, if there is one.
func (c *comparison) examine(s suspect) (err error) {
	change := Change{Path: s.path, Before: s.before.node(), After: s.after.node()}
	readable := !s.before.hasData() || s.before.stored
	// A file that was only touched, or is racy, takes no room if it proves to be the same.
	mayBeSame := s.before.hasData() && s.after.hasData() && s.before.info.Size == s.after.info.Size
	readable = readable && (s.size() <= c.room || mayBeSame)
	if readable && s.after.hasData() {
		if readable = s.after.info.Size <= c.limits.file; readable {
			change.After.Data, err = s.after.read(c.limits.file)
			readable = err == nil
		}
	}
	if !readable {
		c.untracked = append(c.untracked, s.path)
		return nil
	}
	if s.before.hasData() {
		if change.Before.Data, err = c.pack.read(s.before.copy); err != nil {
			return err
		}
	}
	switch size := int64(len(change.Before.Data) + len(change.After.Data)); {
	case change.Before.equal(change.After):
	case size > c.room:
		c.untracked = append(c.untracked, s.path)
	default:
		c.room -= size
		c.changes = append(c.changes, change)
	}
	return nil
}

// node returns all but the data.
func (r *record) node() Node {
	if kind := r.kind(); kind == Absent || kind == Link {
		return Node{Kind: kind}
	}
	return Node{Kind: r.kind(), Mode: r.info.Mode}
}

func (n Node) equal(other Node) bool {
	return n.Kind == other.Kind && n.Mode == other.Mode && bytes.Equal(n.Data, other.Data)
}

// inReplayOrder puts removals first, contents before their folder, and then the rest, a folder
// before its contents.
func inReplayOrder(a, b Change) int {
	switch aGoes, bGoes := a.After.Kind == Absent, b.After.Kind == Absent; {
	case aGoes && bGoes:
		return strings.Compare(b.Path, a.Path)
	case aGoes:
		return -1
	case bGoes:
		return 1
	}
	return strings.Compare(a.Path, b.Path)
}
