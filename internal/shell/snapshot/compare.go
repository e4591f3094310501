package snapshot

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"agent-ls/internal/shell/record"
	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/search"
)

// After returns what has changed in the trees since Before, with the contents kept in store.
func (t *Tracker) After(ctx context.Context, trees []search.Tree, ws *workspace.Workspace, store record.Store) (record.Outcome, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.before == nil {
		return record.Outcome{}, errors.New("there is no copy of the workspace from before the command")
	}
	now, err := scan(ctx, trees)
	if err != nil {
		return record.Outcome{}, err
	}
	c := comparison{Tracker: t, now: now, changes: record.Collector{Workspace: ws, Store: store}}
	for abs, old := range t.before {
		c.compareKnown(abs, old)
	}
	for abs, e := range now {
		if t.before[abs] == nil && !e.ignored && !liesInIgnored(t.before, abs) {
			c.add(abs, nil, e)
			c.sawOldFileAppear = c.sawOldFileAppear || e.Type == search.TypeFile && time.Unix(0, e.Modified).Before(t.started.Add(-timestampTick))
		}
	}
	// A new file with an old date was moved there, perhaps out of an ignored folder.
	if c.sawOldFileAppear {
		c.lost = append(c.lost, c.changedIgnored...)
	}
	slices.Sort(c.lost)
	return record.Outcome{Changes: c.changes.Changes(), Lost: c.lost}, nil
}

type comparison struct {
	*Tracker
	now     map[string]*entry
	changes record.Collector
	// lost and changedIgnored name the ignored folders that are gone, and those whose list of entries changed.
	lost, changedIgnored []string
	sawOldFileAppear     bool
}

func (c *comparison) compareKnown(abs string, old *entry) {
	current := c.now[abs]
	if current == nil && liesInIgnored(c.now, abs) {
		// The command has changed the ignore rules, or made the folder unreadable.
		err := search.Visit(search.Tree{Dir: old.folder, Start: old.name}, func(it *search.Item) { current = newEntry(old.folder, it) })
		if errors.Is(err, fs.ErrPermission) {
			return
		}
	}
	switch {
	case old.ignored && old.Type == search.TypeDirectory:
		if current == nil || current.Inode != old.Inode {
			c.lost = append(c.lost, old.name+"/")
		} else if current.Modified != old.Modified {
			c.changedIgnored = append(c.changedIgnored, "what may have been moved out of "+old.name+"/")
		}
	case current == nil || current.Info != old.Info:
		c.add(abs, old, current)
	case !c.isUnchanged(old, current) && old.content != nil && !old.holds(current):
		c.add(abs, old, current) // It was written again too soon for its timestamps to show it.
	}
}

// holds reports whether an entry's copy equals the file as it is now.
func (e *entry) holds(now *entry) bool {
	copied, errCopy := io.ReadAll(e.openCopy())
	data, errFile := now.read()
	return errCopy == nil && errFile == nil && bytes.Equal(copied, data)
}

func (e *entry) openCopy() io.Reader { return io.NewSectionReader(e.content, 0, e.content.Size()) }

func (c *comparison) add(abs string, old, current *entry) {
	p, err := c.changes.Workspace.ResolveRecorded(abs)
	if err != nil {
		return // Its folder has left the workspace meanwhile.
	}
	change := workspace.Change{Path: p, Before: old.node(), After: current.node(), Observed: true}
	if old != nil && old.content != nil {
		// If the journal cannot take it, the node has no content, which tells undo that the original is lost.
		if stored, err := c.changes.Store.Store(change.Before, old.openCopy()); err == nil {
			change.Before = stored
		}
	}
	c.changes.Add(change)
}

// node returns all but a file's content. A nil entry is absent.
func (e *entry) node() workspace.Node {
	switch {
	case e == nil:
		return workspace.Node{}
	case e.Type == search.TypeSymlink:
		return record.LinkTo(e.target)
	case e.Type == search.TypeDirectory:
		return workspace.Node{Kind: workspace.Dir, Mode: e.Mode}
	}
	return workspace.Node{Kind: workspace.File, Mode: e.Mode, Size: e.Size, Modified: time.Unix(0, e.Modified)}
}

// liesInIgnored reports whether a scan could have missed a path, as it lies in a folder that the scan did not enter.
func liesInIgnored(found map[string]*entry, abs string) bool {
	for dir := filepath.Dir(abs); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if e := found[dir]; e != nil {
			return e.ignored && e.Type == search.TypeDirectory
		}
	}
	return false
}
