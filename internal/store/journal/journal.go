// Package journal records what each turn changes, and undoes or redoes it.
//
// A turn has two files: a log of steps and marks (format.go), and a data file with the contents that
// the steps refer to (content.go). A Recorder writes each step before the change is made. Loading a
// turn merges the steps into one entry for each file's net change (merge.go).
//
// Undo does not restore a snapshot. It finds each hunk in the file's current text (hunks.go), so that
// later work stays. Start reading at Journal.Restore in run.go. unreviewed.go lists what the user has
// yet to keep or revert.
package journal

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"agent-ls/internal/store"
	"agent-ls/internal/workspace"
)

const logSuffix, dataSuffix, lockSuffix = ".jsonl", ".data", ".lock"

// Journal holds the turns of one workspace.
type Journal struct {
	dir string
	ws  *workspace.Workspace
	// restoring is a lock, held by the undo or redo that is running in this process.
	restoring chan struct{}
	// recording holds the *Recorder of each turn that runs in this process and has a log, by its Ref.
	recording sync.Map
}

// New returns the journal in dir. It does no I/O.
func New(dir string, ws *workspace.Workspace) *Journal {
	return &Journal{dir: dir, ws: ws, restoring: make(chan struct{}, 1)}
}

// Queue waits for this process's other undos and redos, so that two at once do not pick the same turn.
func (j *Journal) Queue(ctx context.Context) (leave func(), err error) {
	select {
	case j.restoring <- struct{}{}:
		return func() { <-j.restoring }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// LastChanged returns when any process last began or ended a turn's log, or undid or redid something.
func (j *Journal) LastChanged() time.Time {
	info, err := os.Stat(j.dir)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// announceChange moves LastChanged on, which appending to a log does not.
func (j *Journal) announceChange() { _ = os.Chtimes(j.dir, time.Time{}, time.Now()) }

// Ref names a turn. A tool call outside a conversation has no Conversation.
type Ref struct {
	Turn, Conversation string
}

func (j *Journal) path(ref Ref, suffix string) string {
	return filepath.Join(j.dir, ref.Turn+"-"+ref.Conversation+suffix)
}

// lock takes the lock that a turn holds while it runs, and while it is undone or redone.
func (j *Journal) lock(ref Ref) (unlock func(), err error) {
	return store.Lock(j.path(ref, lockSuffix))
}

// refs lists a conversation's turns, newest first. The empty id stands for all conversations.
func (j *Journal) refs(conversation string) []Ref {
	entries, _ := os.ReadDir(j.dir)
	var refs []Ref
	for _, entry := range slices.Backward(entries) {
		name, isLog := strings.CutSuffix(entry.Name(), logSuffix)
		turn, owner, _ := strings.Cut(name, "-")
		if isLog && store.IsID(turn) && (conversation == "" || owner == conversation) {
			refs = append(refs, Ref{turn, owner})
		}
	}
	return refs
}

// writtenSince reports whether a turn's log may have grown since a time. It saves reading old logs.
func (j *Journal) writtenSince(ref Ref, since time.Time) bool {
	info, err := os.Stat(j.path(ref, logSuffix))
	return err == nil && !info.ModTime().Before(since.Add(-fileTimeError))
}

// fileTimeError is how far a file's modification time can lag behind the clock. FAT is the coarsest.
const fileTimeError = 2 * time.Second
