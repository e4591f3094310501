package chatfile

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/session"
	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/mirror"
)

// writer streams one answer into a chat file, while the user may type anywhere in that file, rename it or close it.
// The turn only adds to the transcript. A second goroutine (stream.go) edits the file until it shows the transcript.
type writer struct {
	chats   *Chats
	job     *session.Job
	message string
	// wake tells the editing goroutine that the fields below mu have changed.
	wake chan struct{}

	// Only the editing goroutine uses this group. place holds offsets into the text of revision.
	revision *mirror.Revision
	place    Place
	// leaveCursor is set once the cursor has been placed or the user has typed. After that we never move it.
	leaveCursor bool
	// editAtClose is the text of an edit that was on its way to the editor when the file closed.
	editAtClose string

	mu         sync.Mutex
	uri        string
	transcript *Transcript
	turnEnded  bool
	// upToDate says that the file shows the whole transcript, which ends on lastLine.
	upToDate bool
	lastLine int
}

// newWriter claims a chat file for one answer, and starts its job. The caller must call run.
func (c *Chats) newWriter(uri string, revision *mirror.Revision, place Place, message string) (*writer, error) {
	w := &writer{
		chats: c, job: c.session.StartJob(c.session.Context(), nil), message: message, wake: make(chan struct{}, 1),
		revision: revision, place: place, uri: uri, transcript: NewTranscript(message),
	}
	claimed := false
	c.update(uri, func(chat *Chat) {
		if chat.writer == nil {
			chat.writer, c.lastURI, claimed = w, uri, true
		}
	})
	if !claimed {
		w.job.End()
		return nil, errors.New("This chat is still being answered. Wait for it, or stop it.")
	}
	c.editor.StateChanged()
	return w, nil
}

// run does the work that produces the answer, and returns when the file has all of it.
func (w *writer) run(work func() error) (err error) {
	defer w.chats.editor.StateChanged()
	defer w.chats.release(w)
	defer w.job.End()
	var errEditing error
	var editing conc.WaitGroup
	editing.Go(func() { errEditing = w.keepFileUpToDate() })
	defer func() {
		w.change(func() { w.turnEnded = true })
		editing.Wait()
		if errEditing != nil {
			err = errors.Join(err, w.saveElsewhere(errEditing))
		}
	}()
	return work()
}

// saveElsewhere puts an answer that its file would not take into a new chat file, and adds that file's name to the error.
func (w *writer) saveElsewhere(cause error) error {
	uri, err := w.chats.createAnswered("", w.message, w.transcript)
	if err != nil {
		return cause
	}
	return fmt.Errorf("%s. The answer is in %s/%s.", strings.TrimSuffix(cause.Error(), "."), chatsDir, workspace.BaseName(uri))
}

// chat runs the turn, with its events and questions going into the transcript.
func (w *writer) chat(req session.Request) error {
	started := false
	req.Emit = func(event agentproto.Event) {
		started = true
		w.add(event)
	}
	req.Ask = func(ctx context.Context, question agentproto.Question) (agentproto.Answer, error) {
		w.change(func() { w.transcript.Ask(question) })
		defer w.change(func() { w.transcript.Answered() })
		return w.chats.session.AskPending(ctx, question, w)
	}
	_, err := w.job.Chat(req)
	if started {
		return nil // The transcript says how the turn failed.
	}
	return err
}

func (w *writer) add(event agentproto.Event) { w.change(func() { w.transcript.Add(event) }) }

func (w *writer) moveTo(uri string) { w.change(func() { w.uri = uri }) }

// change updates the writer under its lock, and wakes the editing goroutine.
func (w *writer) change(update func()) {
	w.mu.Lock()
	update()
	w.upToDate = false
	w.mu.Unlock()
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *writer) marker() Marker {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.transcript.Marker
}

// URI, Line and IsBehind make the writer the session.Place of its turn's questions.
func (w *writer) URI() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.uri
}

func (w *writer) Line() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.lastLine
}

func (w *writer) IsBehind() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return !w.upToDate && w.chats.docs.Latest(w.uri) != nil
}
