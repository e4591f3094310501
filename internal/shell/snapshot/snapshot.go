// Package snapshot learns what a command changed in the workspace, so that it can be undone.
//
// It keeps a private copy of every file that is not ignored, and reads again only what the file
// system shows as changed. It leaves .git alone.
package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"agent-ls/internal/workspace/search"
)

// The limits of what can be undone.
const (
	// MaxFileSize is the bytes of one file.
	MaxFileSize = 32 << 20
	// MaxTotalSize is the bytes of all copies. The scratch file takes at most half as much again.
	MaxTotalSize = 2 << 30
	// MaxCommandSize is the bytes of one command's changes, before and after together.
	MaxCommandSize = 128 << 20
	// MaxEntries is the files, links and folders of the workspace.
	MaxEntries = 500_000
)

// ErrTooManyEntries is a workspace with more than MaxEntries entries.
var ErrTooManyEntries = fmt.Errorf("the workspace has more than %d files that are not ignored; list generated folders in .gitignore or .agentignore", MaxEntries)

// Kind is what stands at a path.
type Kind int

// The kinds of node. A FIFO, socket or device counts as absent.
const (
	Absent Kind = iota
	File
	Link
	Dir
)

// Node is the state of a path.
type Node struct {
	Kind Kind
	// Mode holds the permission, setuid, setgid and sticky bits, and is 0 for a link.
	Mode fs.FileMode
	// Data is a file's contents or a link's target.
	Data []byte
}

// Change is a path whose state a command changed.
type Change struct {
	// Path is absolute.
	Path          string
	Before, After Node
}

// Tracker holds the copies. It is safe for concurrent use, but has one baseline: that of the last Before.
type Tracker struct {
	limits limits

	mu       sync.Mutex
	pack     *pack
	baseline *state
	ready    bool // whether the last Before succeeded
	scans    int
}

type limits struct{ file, total, command, entries int64 }

// New returns a tracker that will keep its scratch file in scratchDir, making that if need be.
func New(scratchDir string) *Tracker {
	return &Tracker{
		limits:   limits{MaxFileSize, MaxTotalSize, MaxCommandSize, MaxEntries},
		pack:     &pack{dir: scratchDir},
		baseline: &state{},
	}
}

// Before brings the copy of the trees up to date. It goes by the disk, not by their buffers.
func (t *Tracker) Before(ctx context.Context, trees []search.Tree) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ready = false
	if err := t.refresh(ctx, trees); err != nil {
		return fmt.Errorf("copy the workspace for undo: %w", err)
	}
	t.ready = true
	return nil
}

// Unentered returns the folders whose contents the last Before did not see, such as ignored ones.
func (t *Tracker) Unentered() (folders []search.Tree) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.baseline.records {
		if r.opaque && r.kind() == Dir {
			folders = append(folders, search.Tree{Dir: r.tree.Dir, Start: r.path})
		}
	}
	return folders
}

// After returns what has changed since Before, in the trees that both were given. Applying the
// changes in order repeats the command, and reverting them from last to first undoes it.
// untracked holds the absolute paths of what changed but is past a limit, could not be read or was ignored.
func (t *Tracker) After(ctx context.Context, trees []search.Tree) (changes []Change, untracked []string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.ready {
		return nil, nil, errors.New("there is no copy of the workspace from before the command")
	}
	if changes, untracked, err = t.compare(ctx, trees); err != nil {
		return nil, nil, fmt.Errorf("find what the command changed: %w", err)
	}
	return changes, untracked, nil
}

// Close drops the copies.
func (t *Tracker) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.baseline, t.ready = &state{}, false
	return t.pack.close()
}
