package search

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"
)

// Sort is an order of entries.
type Sort string

// The orders of a listing.
const (
	// SortName is tree order: in each folder its folders, each followed by its contents, then its
	// files, ignoring case. A cut list keeps the shallowest entries.
	SortName Sort = "name"
	// SortSize and SortModified give a flat list: largest or newest first, then by path.
	SortSize     Sort = "size"
	SortModified Sort = "modified"
)

// ListOptions select and order the entries of a listing.
type ListOptions struct {
	// Depth is how many levels to list. Both 0 and 1 list only the direct children.
	Depth int
	// Limit is the most entries to return; 0 means all.
	Limit int
	// IncludeHidden adds names that start with a dot. A .git is then listed, but not entered.
	IncludeHidden bool
	// Sort is SortName if empty.
	Sort Sort
}

// Entry is a line of a listing.
type Entry struct {
	// Path is within the tree's Dir.
	Path string
	// Type is TypeFile, TypeDirectory or TypeSymlink.
	Type Type
	// Size is the size of a file, or of its unsaved text if it has any. It is 0 for other types.
	Size int64
	// Modified is in UTC. For an entry that is not yet on disk it is the time of the listing.
	Modified time.Time
}

// List returns what is in the folder Start, ignored or not, and whether the limit cut the list.
// A folder below Start that cannot be read is listed without its contents.
func List(ctx context.Context, tree Tree, options ListOptions) (entries []Entry, truncated bool, err error) {
	l := lister{ListOptions: options, tree: tree, now: time.Now().UTC()}
	l.Depth = max(l.Depth, 1)
	if l.Limit <= 0 {
		l.Limit = math.MaxInt / 2
	}
	if l.Sort == SortSize || l.Sort == SortModified {
		err = l.listByRank(ctx)
	} else {
		err = l.listByLevel(ctx)
	}
	if err != nil {
		return nil, false, err
	}
	return l.entries, l.truncated, nil
}

type lister struct {
	ListOptions
	tree      Tree
	now       time.Time
	entries   []Entry
	truncated bool
}

// listByLevel lists one level after another, so that it reads no folder below the level that fills the list.
func (l *lister) listByLevel(ctx context.Context) error {
	for level, deeper := 1, true; level <= l.Depth && deeper && !l.truncated; level++ {
		deeper = false
		err := l.walk(ctx, level, level, byKindAndName, l.describe, func(e Entry) bool {
			l.truncated = len(l.entries) == l.Limit
			if !l.truncated {
				l.entries = append(l.entries, e)
				deeper = deeper || e.Type == TypeDirectory
			}
			return !l.truncated
		})
		if err != nil {
			return err
		}
	}
	slices.SortFunc(l.entries, inTreeOrder)
	return nil
}

func (l *lister) rank(e Entry) int64 {
	if l.Sort == SortSize {
		return e.Size
	}
	return e.Modified.UnixNano()
}

func (l *lister) byRank(a, b Entry) int {
	if order := cmp.Compare(l.rank(b), l.rank(a)); order != 0 {
		return order
	}
	return compareNames(a.Path, b.Path)
}

func (l *lister) sortAndCut() {
	slices.SortFunc(l.entries, l.byRank)
	if len(l.entries) > l.Limit {
		l.entries, l.truncated = l.entries[:l.Limit], true
	}
}

// dropLowest drops at least half of the entries beyond the limit. The whole walk waits for it, so it sorts only their
// ranks, and the entries themselves only if too many of those tie.
func (l *lister) dropLowest() {
	ranks := make([]int64, len(l.entries))
	for i, e := range l.entries {
		ranks[i] = l.rank(e)
	}
	slices.Sort(ranks)
	least := ranks[len(ranks)-l.Limit]
	l.entries, l.truncated = slices.DeleteFunc(l.entries, func(e Entry) bool { return l.rank(e) < least }), true
	if len(l.entries) > l.Limit+l.Limit/2 {
		l.sortAndCut()
	}
}

// listByRank finds the largest or newest entries. It holds at most twice the limit at a time.
func (l *lister) listByRank(ctx context.Context) error {
	defer l.sortAndCut()
	// cutoff is the last entry of a full list. The workers drop what ranks below it, without taking the walk's lock.
	var cutoff atomic.Pointer[Entry]
	describe := func(it *Item) (Entry, bool) {
		last := cutoff.Load()
		if last != nil && l.Sort == SortSize && last.Size > 0 && it.Type != TypeFile {
			return Entry{}, false // Only files have a size, so this entry needs no stat.
		}
		entry, ok := l.describe(it)
		return entry, ok && (last == nil || l.byRank(entry, *last) < 0)
	}
	// Ties are broken by path, so walking in that order lets the cutoff reject most of them.
	return l.walk(ctx, 1, l.Depth, byBytes, describe, func(e Entry) bool {
		l.entries = append(l.entries, e)
		if len(l.entries) == 2*l.Limit {
			l.dropLowest()
			cutoff.Store(new(slices.MaxFunc(l.entries, l.byRank)))
		}
		return true
	})
}

// walk delivers the entries whose depth is between from and to, inclusive.
func (l *lister) walk(ctx context.Context, from, to int, order func(a, b dirent) int,
	describe func(*Item) (Entry, bool), deliver func(Entry) bool) error {
	shown := func(it *Item) bool { return l.IncludeHidden || it.name[0] != '.' }
	w := walk[Entry]{
		foldersOnly: true,
		order:       order,
		enters:      func(it *Item) bool { return it.parent.depth < to && shown(it) },
		deliver:     deliver,
		newVisitor: func(context.Context) visitor[Entry] {
			return func(it *Item, emit func(Entry) bool) {
				if it.parent.depth < from || !shown(it) {
					return
				}
				if entry, ok := describe(it); ok {
					emit(entry)
				}
			}
		},
	}
	return w.run(ctx, []Tree{l.tree})
}

// describe returns the entry for an item, or false if the item has disappeared or cannot be examined.
func (l *lister) describe(it *Item) (Entry, bool) {
	entry := Entry{Path: it.Path, Type: it.Type, Modified: l.now}
	unsaved, isBuffer := l.tree.Buffers[it.Path]
	existsUnsaved := isBuffer || len(it.parent.unsaved[it.Path]) > 0
	info, err := it.Stat()
	if err == nil {
		entry.Modified = time.Unix(0, info.Modified).UTC()
	} else if !errors.Is(err, fs.ErrNotExist) || !existsUnsaved {
		return entry, false
	}
	switch {
	case it.Type == TypeOther:
		entry.Type = TypeFile
	case it.Type == TypeFile && isBuffer:
		entry.Size = int64(len(unsaved))
	case it.Type == TypeFile:
		entry.Size = info.Size
	}
	return entry, true
}

func byKindAndName(a, b dirent) int {
	switch {
	case (a.typ == TypeDirectory) == (b.typ == TypeDirectory):
		return compareNames(a.name, b.name)
	case a.typ == TypeDirectory:
		return -1
	}
	return 1
}

// compareNames orders names without regard to case, and then by their bytes.
func compareNames(a, b string) int {
	restA, restB := a, b
	for restA != "" && restB != "" {
		first, sizeA := utf8.DecodeRuneInString(restA)
		second, sizeB := utf8.DecodeRuneInString(restB)
		if first != second && unicode.ToLower(first) != unicode.ToLower(second) {
			return cmp.Compare(unicode.ToLower(first), unicode.ToLower(second))
		}
		restA, restB = restA[sizeA:], restB[sizeB:]
	}
	return cmp.Or(cmp.Compare(len(restA), len(restB)), strings.Compare(a, b))
}

func inTreeOrder(a, b Entry) int {
	for a.Path != "" && b.Path != "" {
		firstOfA, restOfA := splitFirst(a)
		firstOfB, restOfB := splitFirst(b)
		if firstOfA != firstOfB {
			return byKindAndName(firstOfA, firstOfB)
		}
		a.Path, b.Path = restOfA, restOfB
	}
	return cmp.Compare(len(a.Path), len(b.Path))
}

// splitFirst splits an entry's path after its first name.
func splitFirst(e Entry) (first dirent, rest string) {
	name, rest, isFolder := strings.Cut(e.Path, "/")
	if isFolder {
		return dirent{name, TypeDirectory}, rest
	}
	return dirent{name, e.Type}, rest
}
