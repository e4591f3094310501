package journal

import (
	"errors"
	"hash/crc32"
	"hash/maphash"
	"os"

	"agent-ls/internal/store"
	"agent-ls/internal/workspace"
)

// Recorder writes the journal of one running turn. It leaves no file unless the turn changes one.
type Recorder struct {
	journal *Journal
	ref     Ref

	log    *store.Log
	data   *os.File
	unlock func()
	size   int64
	blobs  map[contentKey]*blob
	// The steps from first up to next are those of the last Begin.
	first, next int
	used        bool
}

// contentKey lasts only as long as the process, so it can use secret seeds, at a fifth of SHA-256's cost.
type contentKey [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func keyOf(data []byte) contentKey {
	return contentKey{maphash.Bytes(seeds[0], data), maphash.Bytes(seeds[1], data)}
}

// Record starts a turn's journal. Close it when the turn ends.
func (j *Journal) Record(ref Ref) *Recorder {
	return &Recorder{journal: j, ref: ref, blobs: map[contentKey]*blob{}}
}

func (j *Journal) lock(ref Ref) (func(), error) { return store.Lock(j.path(ref, lockSuffix)) }

func (r *Recorder) open() (err error) {
	if r.unlock == nil {
		r.unlock, err = r.journal.lock(r.ref)
	}
	if r.data == nil && err == nil {
		r.data, err = os.OpenFile(r.journal.path(r.ref, dataSuffix), os.O_WRONLY|os.O_CREATE, 0o600)
	}
	if r.log == nil && err == nil {
		r.log, err = store.OpenLog(r.journal.path(r.ref, logSuffix), header)
	}
	return err
}

// Used reports whether anything was recorded.
func (r *Recorder) Used() bool { return r.used }

// Begin implements workspace.Recorder.
func (r *Recorder) Begin(changes []workspace.Change) error {
	if err := r.open(); err != nil {
		return err
	}
	r.used, r.first = true, r.next
	r.next += len(changes)
	var lines []any
	for i, c := range changes {
		s := &step{Number: r.first + i, Path: storePath(c.Path.Real), Implied: c.Implied}
		if c.From != nil {
			s.From, s.Before.Kind = storePath(c.From.Real), c.Before.Kind
		} else {
			var errBefore, errAfter error
			s.Before, errBefore = r.store(c.Before)
			s.After, errAfter = r.store(c.After)
			if err := errors.Join(errBefore, errAfter); err != nil {
				return err
			}
		}
		lines = append(lines, line{Step: s})
	}
	if err := r.data.Sync(); err != nil {
		return err
	}
	err := r.log.Append(lines...)
	if err == nil {
		err = r.log.Sync()
	}
	if err != nil {
		r.End(0, false)
	}
	return err
}

func (r *Recorder) store(node workspace.Node) (storedNode, error) {
	if node.Kind == workspace.Absent {
		return storedNode{}, nil
	}
	stored := storedNode{Kind: node.Kind, Mode: storeMode(node.Mode), InBuffer: node.InBuffer}
	if !node.Loaded {
		return stored, nil
	}
	sum := keyOf(node.Data)
	if r.blobs[sum] == nil {
		if _, err := r.data.WriteAt(node.Data, r.size); err != nil {
			return stored, err
		}
		r.blobs[sum] = &blob{r.size, int64(len(node.Data)), crc32.ChecksumIEEE(node.Data)}
		r.size += int64(len(node.Data))
	}
	stored.Data = r.blobs[sum]
	return stored, nil
}

// End implements workspace.Recorder.
func (r *Recorder) End(landed int, nextUnsure bool) {
	var outcome line
	for n := r.first; n < r.next; n++ {
		if n < r.first+landed {
			outcome.Landed = append(outcome.Landed, n)
		} else if n > r.first+landed || !nextUnsure {
			outcome.Failed = append(outcome.Failed, n)
		}
	}
	// Without this line the steps count as interrupted, and undo looks at the files instead.
	_ = r.log.Append(outcome)
}

// Command records that one starts, so that an undo after a crash can say what it cannot know.
// A journal that cannot be written is reported once there are changes to record.
func (r *Recorder) Command() (ended func()) {
	if r.open() != nil {
		return func() {}
	}
	_ = r.log.Append(line{Command: new(true)})
	return func() { _ = r.log.Append(line{Command: new(false)}) }
}

// Observed records what a command has already changed.
func (r *Recorder) Observed(changes []workspace.Change) error {
	if err := r.Begin(changes); err != nil {
		return err
	}
	r.End(len(changes), false)
	return nil
}

// Note records something that an undo of this turn must tell the user.
func (r *Recorder) Note(note string) error {
	if err := r.open(); err != nil {
		return err
	}
	r.used = true
	return r.log.Append(line{Note: note})
}

// Close lets others undo the turn.
func (r *Recorder) Close() {
	if r.log != nil {
		_ = r.log.Close()
	}
	if r.data != nil {
		r.data.Close()
	}
	if r.used {
		r.unlock()
	} else if r.unlock != nil {
		r.journal.discard(r.ref, r.unlock)
	}
}
