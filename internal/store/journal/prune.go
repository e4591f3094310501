package journal

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-ls/internal/store"
)

// What is kept of one workspace. Its newest turn may be larger.
const (
	MaxAge   = 30 * 24 * time.Hour
	maxBytes = 1 << 30
)

// Prune removes the turns past MaxAge, and the oldest of those past maxBytes together. It covers
// the other workspaces too, whose copies of files would otherwise stay until they are next used.
func (j *Journal) Prune() {
	workspaces := filepath.Dir(filepath.Dir(j.dir))
	entries, _ := os.ReadDir(workspaces)
	for _, entry := range entries {
		New(filepath.Join(workspaces, entry.Name(), filepath.Base(j.dir)), nil).prune()
	}
}

// usage sums up a turn's files, of which a crash may have left only some.
type usage struct {
	ref     Ref
	bytes   int64
	written time.Time
}

// usages is newest first.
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
		if turn.bytes += info.Size(); info.ModTime().After(turn.written) {
			turn.written = info.ModTime()
		}
	}
	return turns
}

func (j *Journal) prune() {
	var total int64
	for i, turn := range j.usages() {
		if total += turn.bytes; time.Since(turn.written) > MaxAge || i > 0 && total > maxBytes {
			j.remove(turn.ref)
		}
	}
}

func (j *Journal) remove(ref Ref) {
	if _, err := j.readLog(ref); err != nil {
		return // It may be a newer version's.
	}
	if unlock, err := j.lock(ref); err == nil {
		j.discard(ref, unlock)
	}
}

// discard removes the files of a turn whose lock is held.
func (j *Journal) discard(ref Ref, unlock func()) {
	_ = os.Remove(j.path(ref, logSuffix))
	_ = os.Remove(j.path(ref, dataSuffix))
	unlock()
	_ = os.Remove(j.path(ref, lockSuffix))
}
