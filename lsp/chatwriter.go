package lsp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/conc"

	"agent-ls/agent"
	"agent-ls/internal/agentproto"
	"agent-ls/internal/chatfile"
	"agent-ls/internal/workspace"
)

const (
	// Editors keep up with about ten edits a second.
	editInterval = 100 * time.Millisecond
	openTimeout  = 2 * time.Second
	// An editor that refuses this often, with nothing typed, has a read-only buffer.
	maxRefusals = 20
)

// chatWriter streams one answer into a chat file, while the user may type anywhere in it or close it.
// The turn only updates the transcript; one goroutine brings the file up to date with that.
type chatWriter struct {
	server  *server
	message string
	ctx     context.Context
	job     *job
	wake    chan struct{}

	// Only the writing goroutine uses these. place is in the text of revision.
	revision *workspace.Revision
	place    chatfile.Place
	// Once an edit has landed or the user has typed, the cursor is theirs.
	leaveCursor bool
	// crossed is the text of an edit that was on its way as the file closed.
	crossed string

	mu         sync.Mutex
	transcript *chatfile.Transcript
	ended      bool
	// drawn says that the file shows the transcript, which ends at lastLine.
	drawn    bool
	lastLine int
	docURI   string
}

func (s *server) newChatWriter(docURI string, revision *workspace.Revision, place chatfile.Place, message string) (*chatWriter, error) {
	w := &chatWriter{server: s, docURI: docURI, message: message, wake: make(chan struct{}, 1), revision: revision, place: place, transcript: chatfile.NewTranscript(message)}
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
	defer s.chats.release(w)
	defer w.job.end()
	var errWrite error
	var writing conc.WaitGroup
	writing.Go(func() { errWrite = w.keepWriting() })
	defer func() {
		w.change(func() { w.ended = true })
		writing.Wait()
		if errWrite != nil {
			err = errors.Join(err, w.rescue(errWrite))
		}
	}()
	return work(w.ctx)
}

// rescue gives an answer that its file would not take a chat of its own.
func (w *chatWriter) rescue(cause error) error {
	docURI, err := w.server.createAnsweredChat("", w.message, w.transcript)
	if err != nil {
		return cause
	}
	return fmt.Errorf("%s. The answer is in %s/%s.", strings.TrimSuffix(cause.Error(), "."), chatsDir, baseNames([]string{docURI}))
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

func (w *chatWriter) uri() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.docURI
}

func (w *chatWriter) marker() chatfile.Marker {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.transcript.Marker
}

func (w *chatWriter) moveTo(docURI string) { w.change(func() { w.docURI = docURI }) }

// isBehind reports whether the file is open and has yet to show the transcript.
func (w *chatWriter) isBehind() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return !w.drawn && w.server.ws.Latest(w.docURI) != nil
}
