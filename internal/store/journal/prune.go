package journal

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-ls/internal/store"
)

// The limits of one workspace's journal. The newest turn is kept even if it alone exceeds maxBytes.
const (
	MaxAge   = 30 * 24 * time.Hour
	maxBytes = 1 << 30
)

// Prune removes turns older than MaxAge, and the oldest turns of a journal larger than maxBytes. It covers every
// workspace, as the copies of a project's files would otherwise stay until that project is opened again.
func (j *Journal) Prune() {
	workspaces := filepath.Dir(filepath.Dir(j.dir))
	entries, _ := os.ReadDir(workspaces)
	for _, entry := range entries {
		New(filepath.Join(workspaces, entry.Name(), filepath.Base(j.dir)), nil).prune()
	}
}

// usage is the total size of a turn's files, and when the last was written. After a crash, some may be missing.
type usage struct {
	ref     Ref
	bytes   int64
	written time.Time
}

// usages lists every turn's usage, newest first.
func (j *Journal) usages() (turns []usage) {
	entries, _ := os.ReadDir(j.dir)
	for _, entry := range slices.Backward(entries) {
		var ref Ref
		ref.Turn, ref.Conversation, _ = strings.Cut(strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name())), "-")
		info, err := entry.Info()
		if err != nil || !store.IsID(ref.Turn) {
			continue
		}
		if len(turns) == 0 || turns[len(turns)-1].ref != ref {
			turns = append(turns, usage{ref: ref})
		}
		turn := &turns[len(turns)-1]
		turn.bytes += info.Size()
		if info.ModTime().After(turn.written) {
			turn.written = info.ModTime()
		}
	}
	return turns
}

func (j *Journal) prune() {
	var total int64
	for i, turn := range j.usages() {
		total += turn.bytes
		if time.Since(turn.written) > MaxAge || i > 0 && total > maxBytes {
			j.remove(turn.ref)
		}
	}
}

func (j *Journal) remove(ref Ref) {
	if _, err := j.readLog(ref); err != nil {
		return // A log that a newer release wrote is never removed.
	}
	if unlock, err := j.lock(ref); err == nil {
		j.discard(ref, unlock)
	}
}

// discard removes a turn's files and releases its lock, which the caller holds.
func (j *Journal) discard(ref Ref, unlock func()) {
	_ = os.Remove(j.path(ref, logSuffix))
	_ = os.Remove(j.path(ref, dataSuffix))
	_ = os.Remove(j.path(ref, reviewSuffix))
	unlock()
	_ = os.Remove(j.path(ref, lockSuffix))
}
