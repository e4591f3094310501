package journal

import (
	"errors"
	"io"
	"sync"

	"agent-ls/internal/store"
	"agent-ls/internal/workspace"
)

// Recorder writes the journal of one running turn. It leaves no file unless the turn changes something.
type Recorder struct {
	journal *Journal
	ref     Ref

	// opening is held while log, data and unlock are set, as Store may be called concurrently.
	opening sync.Mutex
	log     *store.Log
	data    *dataWriter
	unlock  func()

	// changing is held while the turn changes files, and while part of it is undone as it runs.
	changing sync.Mutex

	// begun holds the numbers of the steps that the last Begin recorded.
	begun    span
	commands int
	used     bool
}

// Record starts a turn's journal. Close it when the turn ends.
func (j *Journal) Record(ref Ref) *Recorder { return &Recorder{journal: j, ref: ref} }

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
	if err == nil {
		r.journal.recording.Store(r.ref, r)
	}
	return err
}

// Hold keeps any undo of this turn waiting until release is called. The turn holds it from before Begin until after End.
func (r *Recorder) Hold() (release func()) {
	r.changing.Lock()
	return r.changing.Unlock
}

// Used reports whether anything was recorded.
func (r *Recorder) Used() bool { return r.used }

// Begin implements workspace.Recorder.
func (r *Recorder) Begin(changes []workspace.Change) error { return r.begin(changes, 0) }

// begin writes a step for each change, after any other lines that are given.
func (r *Recorder) begin(changes []workspace.Change, command int, lines ...any) error {
	if err := r.Open(); err != nil {
		return err
	}
	r.used, r.begun = true, span{r.begun.End, r.begun.End + len(changes)}
	for i, c := range changes {
		s := &step{Number: r.begun.Start + i, Path: storePath(c.Path.Real), Implied: c.Implied, Observed: c.Observed, Command: command}
		if c.From != nil {
			s.From, s.Before.Kind = storePath(c.From.Real), c.Before.Kind
		} else {
			var errBefore, errAfter error
			s.Before, errBefore = r.data.addNode(c.Before)
			s.After, errAfter = r.data.addNode(c.After)
			if err := errors.Join(errBefore, errAfter); err != nil {
				return err
			}
		}
		lines = append(lines, line{Step: s})
	}
	// The contents must reach the disk before the steps that refer to them.
	if err := r.data.sync(); err != nil {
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
	next := r.begun.Start + landed
	for n := r.begun.Start; n < r.begun.End; n++ {
		if n < next {
			outcome.Landed = append(outcome.Landed, n)
		} else if n > next || !nextUnsure {
			outcome.Failed = append(outcome.Failed, n)
		}
	}
	// If this line cannot be written, the steps count as interrupted, and undo looks at the files instead.
	_ = r.log.Append(outcome)
}

// Store streams a file's content into the journal, and returns node with Stored and Size set.
// It is safe for concurrent use. After an error, such as a full disk, the content takes up no space.
func (r *Recorder) Store(node workspace.Node, content io.Reader) (workspace.Node, error) {
	if err := r.Open(); err != nil {
		return node, err
	}
	return r.data.addFile(node, content)
}

// Command notes that a command is running, until ended is called. If we crash in between, undo warns
// that the command's changes were not recorded. Errors are left for RecordCommand to report.
func (r *Recorder) Command() (ended func()) {
	if r.Open() != nil {
		return func() {}
	}
	_ = r.log.Append(line{Command: new(true)})
	return func() { _ = r.log.Append(line{Command: new(false)}) }
}

// RecordCommand records the changes that one command has made. lost names what the command destroyed
// with no copy kept, such as "build/". What it wrote may then be the last copy, so undo leaves that.
// taken names what it wrote that someone else has since changed or moved, and that a redo therefore cannot make again.
func (r *Recorder) RecordCommand(changes []workspace.Change, lost, taken []string) error {
	if len(changes)+len(lost) == 0 {
		return nil
	}
	defer r.Hold()()
	r.commands++
	var lines []any
	if len(lost)+len(taken) > 0 {
		lines = append(lines, line{Loss: &loss{r.commands, lost, taken}})
	}
	if err := r.begin(changes, r.commands, lines...); err != nil {
		return err
	}
	r.End(len(changes), false)
	return nil
}

// Note records a sentence that an undo of this turn will show to the user.
func (r *Recorder) Note(note string) error {
	if err := r.Open(); err != nil {
		return err
	}
	r.used = true
	return r.log.Append(line{Note: note})
}

// Close stores the turn's hunks and releases its lock, after which the turn can be undone.
func (r *Recorder) Close() {
	defer r.Hold()()
	defer r.journal.recording.Delete(r.ref)
	if r.log != nil {
		_ = r.log.Close()
	}
	if r.data != nil {
		r.data.close()
	}
	switch {
	case r.used:
		// A client's direct call is waiting for its result, so its diff is left for the first keep or undo.
		if r.ref.Conversation != "" {
			r.journal.summarize(r.ref)
		}
		r.unlock()
		r.journal.announceChange()
	case r.unlock != nil:
		r.journal.discard(r.ref, r.unlock)
	}
}
