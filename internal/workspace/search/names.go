package search

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/sourcegraph/conc"
)

// settleTime is how old a folder's timestamp must be to prove, later, that the folder has not changed. A change in the
// same tick of the clock leaves the timestamp as it is, and some file systems count in steps of two seconds.
const settleTime = 2100 * time.Millisecond

// NameFinder finds the entries of a workspace folder that have certain names, ignored or not. Unlike the rest of this
// package it remembers what it read, and reads a folder again only once its timestamp has changed.
type NameFinder struct {
	// Dir is a workspace folder.
	Dir string
	// Match is asked about each entry, concurrently. folder is the slash path of the folder that holds it.
	// It says whether to report the entry, and whether to enter it if it is a folder.
	Match func(folder, name string) (report, enter bool)

	mu  sync.Mutex
	top knownFolder
}

// knownFolder is what a NameFinder last read in a folder.
type knownFolder struct {
	name string
	// info is the folder's state when it was read. It is zero if that was too recent to be trusted.
	info       Info
	matches    []string
	subfolders []*knownFolder
}

// Find returns the slash paths of the matching entries. It passes over a folder that cannot be read.
func (n *NameFinder) Find(ctx context.Context) ([]string, error) {
	return n.find(ctx, time.Now().Add(-settleTime))
}

// find trusts the timestamps that are older than settledBy.
func (n *NameFinder) find(ctx context.Context, settledBy time.Time) ([]string, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if top, err := openTop(n.Dir); err == nil {
		defer top.close()
		n.top.name = "."
		update := nameUpdate{ctx: ctx, match: n.Match, settledBy: settledBy, spareWorkers: make(chan struct{}, workerCount()-1)}
		update.folder(top, &n.top, ".", 0)
	}
	return n.top.appendMatches(nil), ctx.Err()
}

func (f *knownFolder) appendMatches(matches []string) []string {
	matches = append(matches, f.matches...)
	for _, sub := range f.subfolders {
		matches = sub.appendMatches(matches)
	}
	return matches
}

// nameUpdate is one pass of a NameFinder over its folders.
type nameUpdate struct {
	ctx          context.Context
	match        func(folder, name string) (report, enter bool)
	settledBy    time.Time
	spareWorkers chan struct{}
}

func (u nameUpdate) folder(parent *dir, known *knownFolder, path string, depth int) {
	info, err := parent.stat(known.name)
	unchanged := err == nil && info == known.info
	if unchanged && len(known.subfolders) == 0 || u.ctx.Err() != nil {
		return
	}
	opened, err := parent.openDir(known.name)
	if err != nil {
		*known = knownFolder{name: known.name}
		return
	}
	defer opened.close()
	if !unchanged {
		u.read(opened, known, path, info)
	}
	if depth >= MaxDepth {
		return
	}
	var workers conc.WaitGroup
	defer workers.Wait()
	for _, sub := range known.subfolders {
		select {
		case u.spareWorkers <- struct{}{}:
			workers.Go(func() {
				defer func() { <-u.spareWorkers }()
				u.folder(opened, sub, joinName(path, sub.name), depth+1)
			})
		default:
			u.folder(opened, sub, joinName(path, sub.name), depth+1)
		}
	}
}

func (u nameUpdate) read(opened *dir, known *knownFolder, path string, info Info) {
	previous := map[string]*knownFolder{}
	for _, sub := range known.subfolders {
		previous[sub.name] = sub
	}
	entries, err := opened.read(u.ctx)
	*known = knownFolder{name: known.name}
	if err == nil && time.Unix(0, info.Changed).Before(u.settledBy) {
		known.info = info
	}
	for _, entry := range entries {
		report, enter := u.match(path, entry.name)
		if report {
			known.matches = append(known.matches, joinName(path, entry.name))
		}
		if enter && entry.typ == TypeDirectory {
			known.subfolders = append(known.subfolders, cmp.Or(previous[entry.name], &knownFolder{name: entry.name}))
		}
	}
}

func joinName(folder, name string) string {
	if folder == "." {
		return name
	}
	return folder + "/" + name
}
