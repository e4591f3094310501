//go:build linux

package soak

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"sync"
	"testing"
	"time"

	"agent-ls/internal/json"
	"agent-ls/internal/testing/llmtest"
)

// errNoAnswer makes the wire drop the editor's response.
var errNoAnswer = errors.New("this response never leaves the editor")

// wire watches both directions of the connection, apart from the code that speaks on it.
type wire struct {
	t *testing.T
	// deaf is held while the editor does not read.
	deaf sync.RWMutex
	// closed tells that the server's output has ended.
	closed chan struct{}

	mu         sync.Mutex
	unanswered map[string]string
	requests   int
}

func newWire(t *testing.T) *wire {
	return &wire{t: t, closed: make(chan struct{}), unanswered: map[string]string{}}
}

type ioFunc func([]byte) (int, error)

func (f ioFunc) Read(p []byte) (int, error)  { return f(p) }
func (f ioFunc) Write(p []byte) (int, error) { return f(p) }

func (w *wire) tap(fromServer io.Reader, toServer io.Writer) (io.Reader, io.Writer) {
	var in, out []byte
	read := func(p []byte) (int, error) {
		n, err := fromServer.Read(p)
		if err != nil {
			close(w.closed)
		}
		w.deaf.Lock()
		defer w.deaf.Unlock()
		in = eachFrame(append(in, p[:n]...), func(_, body []byte) { w.received(body) })
		return n, err
	}
	write := func(p []byte) (n int, err error) {
		out = eachFrame(append(out, p...), func(frame, body []byte) {
			if w.sent(body); err == nil && !bytes.Contains(body, []byte(errNoAnswer.Error())) {
				_, err = toServer.Write(frame)
			}
		})
		return len(p), err
	}
	return ioFunc(read), ioFunc(write)
}

func eachFrame(data []byte, visit func(frame, body []byte)) (rest []byte) {
	for {
		header, after, found := bytes.Cut(data, []byte("\r\n\r\n"))
		length, _ := strconv.Atoi(string(bytes.TrimPrefix(header, []byte("Content-Length: "))))
		if !found || len(after) < length {
			return data
		}
		visit(data[:len(data)-len(after)+length], after[:length])
		data = after[length:]
	}
}

func (w *wire) stopReading(howLong time.Duration) {
	w.deaf.RLock()
	time.AfterFunc(howLong, w.deaf.RUnlock)
}

func (w *wire) envelope(body []byte) (id, method string) {
	var message struct {
		ID     json.RawMessage
		Method string
	}
	if err := json.Unmarshal(body, &message); err != nil {
		w.t.Errorf("%v in %q", err, body)
	}
	return string(message.ID), message.Method
}

func (w *wire) sent(body []byte) {
	if id, method := w.envelope(body); id != "" && method != "" {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.unanswered[id] = method
		w.requests++
	}
}

func (w *wire) received(body []byte) {
	wantNoSecret(w.t, "a message to the editor", body)
	if id, method := w.envelope(body); method == "" {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.unanswered[id] == "" {
			w.t.Errorf("no request waits for %s", body)
		}
		delete(w.unanswered, id)
	}
}

func (w *wire) wantEachAnsweredOnce() (requests int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.unanswered) > 0 {
		w.t.Errorf("never answered: %v", w.unanswered)
	}
	return w.requests
}

func wantNoSecret(t *testing.T, where string, data []byte) {
	for _, secret := range []string{llmtest.Key, outsideText} {
		if at := bytes.Index(data, []byte(secret)); at >= 0 {
			t.Errorf("%s holds %q: %s", where, secret, data[max(0, at-400):at+len(secret)])
		}
	}
}
