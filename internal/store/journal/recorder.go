package journal

import (
	"errors"
	"io"
	"sync"

	"agent-ls/internal/store"
	"agent-ls/internal/workspace"
)

// Recorder writes the journal of one running turn. It leaves no file unless the turn changes one.
type Recorder struct {
	journal *Journal
	ref     Ref

	// opening guards log, data and unlock while they are set, as Store may be called concurrently.
	opening sync.Mutex
	log     *store.Log
	data    *dataWriter
	unlock  func()
	// The steps from first up to next are those of the last Begin.
	first, next int
	used        bool
}

// Record starts a turn's journal. Close it when the turn ends.
func (j *Journal) Record(ref Ref) *Recorder {
	return &Recorder{journal: j, ref: ref}
}

func (j *Journal) lock(ref Ref) (func(), error) { return store.Lock(j.path(ref, lockSuffix)) }

// Used reports whether anything was recorded.
func (r *Recorder) Used() bool { return r.used }

// Begin implements workspace.Recorder.
func (r *Recorder) Begin(changes []workspace.Change) error {
	if err := r.Open(); err != nil {
		return err
	}
	r.used, r.first = true, r.next
	r.next += len(changes)
	var lines []any
	for i, c := range changes {
		s := &step{Number: r.first + i, Path: storePath(c.Path.Real), Implied: c.Implied, Observed: c.Observed}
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
	if err := r.data.file.Sync(); err != nil {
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
	if r.Open() != nil {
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
	if err := r.Open(); err != nil {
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
		r.data.file.Close()
	}
	if r.used {
		r.unlock()
	} else if r.unlock != nil {
		r.journal.discard(r.ref, r.unlock)
	}
}

// Open creates the turn's files, if they do not exist yet. It fails if the journal cannot be written.
func (r *Recorder) Open() (err error) {
	r.opening.Lock()
	defer r.opening.Unlock()
	if r.unlock == nil {
		r.unlock, err = r.journal.lock(r.ref)
	}
	if r.data == nil && err == nil {
		r.data, err = openDataWriter(r.journal.path(r.ref, dataSuffix))
	}
	if r.log == nil && err == nil {
		r.log, err = store.OpenLog(r.journal.path(r.ref, logSuffix), header)
	}
	return err
}

// Store streams a file's content into the journal, and returns node with Stored and Size set.
// It is safe for concurrent use. After an error, such as a full disk, it takes up no space.
func (r *Recorder) Store(node workspace.Node, content io.Reader) (workspace.Node, error) {
	if err := r.Open(); err != nil {
		return node, err
	}
	stored, err := r.data.add(content)
	if err == nil {
		node.Stored, node.Size = storedContent{r.journal.path(r.ref, dataSuffix), stored}, stored.Size
	}
	return node, err
}

// RecordCommand records the changes that one command has made. lost names what the command destroyed
// with no copy kept, such as "build/". The command's new content may then be the last copy, so undo leaves it.
func (r *Recorder) RecordCommand(changes []workspace.Change, lost []string) error {
	return r.Observed(changes)
}

func (r *Recorder) store(node workspace.Node) (storedNode, error) {
	if node.Kind == workspace.Absent {
		return storedNode{}, nil
	}
	stored := storedNode{Kind: node.Kind, Mode: storeMode(node.Mode), InBuffer: node.InBuffer}
	if content, isStored := node.Stored.(storedContent); isStored && !node.Loaded {
		stored.Data = &content.blob
	} else if node.Loaded {
		added, err := r.data.addBytes(node.Data)
		if err != nil {
			return stored, err
		}
		stored.Data = &added
	}
	return stored, nil
}
