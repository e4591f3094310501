package lsp

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/conc"

	"agent-ls/agent"
	"agent-ls/internal/agentproto"
	"agent-ls/internal/chatfile"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

const (
	// Editors keep up with about ten edits a second.
	editInterval = 100 * time.Millisecond
	openTimeout  = 2 * time.Second
	// After this long without a keystroke, the user is no longer typing.
	typingPause = 1500 * time.Millisecond
	// An editor that refuses this often, with nothing typed, has a read-only buffer.
	maxRefusals = 20
)

// chatWriter streams one answer into a chat file, while the user may type anywhere in it or close it.
// The turn only updates the transcript; one goroutine brings the file up to date with that.
type chatWriter struct {
	server *server
	uri    string
	ctx    context.Context
	job    *job
	wake   chan struct{}

	// Only the writing goroutine uses these. place is in the text of revision.
	revision *workspace.Revision
	place    chatfile.Place
	// Until the first edit has landed, the cursor may be moved to the new place to type.
	started bool

	mu         sync.Mutex
	transcript *chatfile.Transcript
	ended      bool
	// drawn says that the file shows the transcript, which ends at lastLine.
	drawn    bool
	lastLine int
	typedAt  time.Time
}

func (s *server) newChatWriter(docURI string, revision *workspace.Revision, place chatfile.Place, message string) (*chatWriter, error) {
	w := &chatWriter{server: s, uri: docURI, wake: make(chan struct{}, 1), revision: revision, place: place, transcript: chatfile.NewTranscript(message)}
	w.ctx, w.job = s.startJob(s.life, nil)
	busy := false
	s.chats.update(docURI, func(state *chatState) {
		if busy = state.writer != nil; !busy {
			state.writer, s.chats.last = w, docURI
		}
	})
	if busy {
		w.job.end()
		return nil, errors.New("This chat is still being answered. Wait for it, or stop it.")
	}
	s.refreshLenses()
	return w, nil
}

// run does the work, and returns when the file has all that it produced.
func (w *chatWriter) run(work func(context.Context) error) (err error) {
	s := w.server
	defer s.refreshLenses()
	defer s.chats.update(w.uri, func(state *chatState) { state.writer = nil })
	defer w.job.end()
	var errWrite error
	var writing conc.WaitGroup
	writing.Go(func() { errWrite = w.keepWriting() })
	defer func() {
		w.change(func() { w.ended = true })
		writing.Wait()
		err = errors.Join(err, errWrite)
	}()
	return work(w.ctx)
}

func (w *chatWriter) chat(ctx context.Context, req agent.Request) error {
	started := false
	req.Emit = func(event agentproto.Event) {
		started = true
		w.job.follow(event)
		w.add(event)
	}
	req.Ask = func(ctx context.Context, q agentproto.Question) (agentproto.Answer, error) {
		w.change(func() { w.transcript.Ask(q) })
		defer w.change(func() { w.transcript.Answered() })
		return w.server.askPending(ctx, q, w)
	}
	if _, err := w.server.agent.Chat(ctx, req); !started {
		return err
	}
	return nil // the file says how the turn failed
}

func (w *chatWriter) add(event agentproto.Event) { w.change(func() { w.transcript.Add(event) }) }

func (w *chatWriter) change(change func()) {
	w.mu.Lock()
	change()
	w.drawn = false
	w.mu.Unlock()
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *chatWriter) line() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.lastLine
}

// awaitCalm waits until the open file shows the transcript, and the user is not typing in it.
func (w *chatWriter) awaitCalm(ctx context.Context) {
	for pause(ctx, editInterval/4) {
		w.mu.Lock()
		calm := w.drawn && time.Since(w.typedAt) > typingPause
		w.mu.Unlock()
		if calm || w.server.ws.Latest(w.uri) == nil {
			return
		}
	}
}

func pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}

func (w *chatWriter) keepWriting() error {
	s := w.server
	for refusals := 0; ; {
		changed, began := s.ws.Changed(), time.Now()
		w.mu.Lock()
		ended, hasHeading := w.ended, w.transcript.Heading != ""
		w.mu.Unlock()
		latest := s.ws.Latest(w.uri)
		switch {
		case ended && !hasHeading, ended && latest != nil && s.life.Err() != nil:
			return nil
		case ended && latest == nil:
			return w.writeClosedFile()
		case latest != nil && hasHeading && s.life.Err() == nil:
			wrote, err := w.write(latest)
			if err == nil || latest.Next() != nil {
				refusals = 0
			} else if refusals++; refusals == maxRefusals {
				w.job.cancel()
				return errors.New("The editor refuses edits of the chat file, so the turn was stopped. Is the buffer read-only?")
			}
			if err == nil && ended {
				if s.ws.CanSave() {
					s.ws.Save(s.life, []string{w.uri})
				}
				return nil
			}
			if wrote {
				w.rest(time.Until(began.Add(editInterval)), err == nil)
				continue
			}
		}
		select {
		case <-w.wake:
		case <-changed:
		}
	}
}

// rest spaces edits out, but does not hold up the last one.
func (w *chatWriter) rest(duration time.Duration, unlessEnded bool) {
	timeout := time.After(duration)
	for {
		w.mu.Lock()
		ended := w.ended
		w.mu.Unlock()
		if ended && unlessEnded {
			return
		}
		select {
		case <-timeout:
			return
		case <-w.wake:
		}
	}
}

// write sends the one edit that the open file lacks, if any.
func (w *chatWriter) write(latest *workspace.Revision) (wrote bool, err error) {
	s := w.server
	typed := w.catchUp(latest)
	base := w.revision
	before := base.Text.String()
	w.mu.Lock()
	if typed {
		w.typedAt = time.Now()
	}
	edit, after, needed := w.place.Edit(before, w.transcript)
	w.drawn = !needed
	w.mu.Unlock()
	if !needed {
		w.place = after
		return false, nil
	}
	landed, err := s.ws.EditBuffer(s.life, w.uri, base, []text.Edit{edit})
	if errors.Is(err, workspace.ErrUnconfirmed) {
		landed, err = w.awaitVerdict(base, edit)
	}
	if err != nil {
		return true, err
	}
	w.revision, w.place = landed, after
	if want, got := text.Apply(before, []text.Edit{edit}), landed.Text.String(); text.WithEOL(want, "\n") != text.WithEOL(got, "\n") {
		w.place.Start, w.place.End = workspace.Carry(want, got, after.Start, after.End)
	} else if want != got {
		w.place.Lose()
	}
	w.mu.Lock()
	w.lastLine = landed.Text.Position(w.place.Start, s.client.unit).Line
	w.mu.Unlock()
	s.publishDiagnostics()
	if !w.started && w.typedAt.IsZero() && landed.Next() == nil {
		// With the cursor below the answer, the view follows it, and the user can type on.
		end := landed.Text.Position(len(strings.TrimSuffix(landed.Text.String(), "\n")), s.client.unit)
		// The next edit would move that place, so it waits for the editor, though not for long.
		moving, cancel := context.WithTimeout(s.life, 2*editInterval)
		defer cancel()
		s.client.show(moving, w.uri, &end)
	}
	w.started = true
	return true, nil
}

// catchUp carries the place through what the user has typed, and reports whether they have.
func (w *chatWriter) catchUp(latest *workspace.Revision) (typed bool) {
	followed := w.revision
	if followed != nil && w.place.Start >= 0 {
		followed, w.place.Start, w.place.End = w.revision.Follow(w.place.Start, w.place.End)
	}
	if newest, _, _ := latest.Follow(0, 0); followed != newest {
		// The file was closed and opened again, or the place was lost before.
		w.place.Lose()
		w.revision = newest
		return false
	}
	typed, w.revision = followed != w.revision, followed
	return typed
}

// awaitVerdict never resends on a timeout, which would double the text. Emacs withholds its
// changes while the user types, so the next one that comes tells whether the edit is in.
func (w *chatWriter) awaitVerdict(base *workspace.Revision, edit text.Edit) (*workspace.Revision, error) {
	s := w.server
	w.job.report("Waiting for the editor to confirm an edit of the chat file")
	s.ws.Await(s.life, func() bool { return s.ws.Latest(w.uri) != base })
	latest, _, _ := base.Follow(0, 0)
	if workspace.Shows(base.Text.String(), latest.Text.String(), []text.Edit{edit}) {
		return latest, nil
	}
	return nil, workspace.ErrRefused
}

// writeClosedFile completes the answer on disk, whatever part of the exchange was saved.
func (w *chatWriter) writeClosedFile() error {
	w.place.Lose()
	return w.server.changeChat(w.uri, func(content string) text.Edit {
		edit, _, _ := w.place.Edit(content, w.transcript)
		return edit
	})
}
