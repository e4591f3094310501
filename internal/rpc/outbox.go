package rpc

import (
	"context"
	"io"
	"strconv"
	"sync"
	"time"
)

// While backlogBytes wait for the peer to read them, Conn.Pace blocks. Past maxUnreadBytes, requests are refused.
const (
	backlogBytes   = 4 << 20
	maxUnreadBytes = 64 << 20
)

// outbox queues frames for one writer, so that senders never block on the pipe.
type outbox struct {
	w       io.Writer
	inLines bool
	onError func()
	wake    chan struct{}
	drained chan struct{}

	mu      sync.Mutex
	pending []byte
	closed  bool
	taken   chan struct{} // closed when the writer next takes pending; nil while nobody waits
}

func newOutbox(w io.Writer, inLines bool, onError func()) *outbox {
	return &outbox{w: w, inLines: inLines, onError: onError, wake: make(chan struct{}, 1), drained: make(chan struct{})}
}

func (o *outbox) put(body []byte) {
	o.mu.Lock()
	switch {
	case o.closed:
	case o.inLines:
		o.pending = appendLine(o.pending, body)
	default:
		o.pending = append(o.pending, "Content-Length: "...)
		o.pending = strconv.AppendInt(o.pending, int64(len(body)), 10)
		o.pending = append(append(o.pending, "\r\n\r\n"...), body...)
	}
	o.mu.Unlock()
	o.signal()
}

func (o *outbox) signal() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// drain writes what is queued, until the outbox is closed or a write fails.
func (o *outbox) drain() {
	defer close(o.drained)
	var batch []byte
	for closed := false; !closed; {
		<-o.wake
		o.mu.Lock()
		batch, o.pending, closed = o.pending, batch[:0], o.closed
		if o.taken != nil {
			close(o.taken)
			o.taken = nil
		}
		o.mu.Unlock()
		if len(batch) == 0 {
			continue
		}
		if _, err := o.w.Write(batch); err != nil {
			o.onError()
			return
		}
		if cap(batch) > keptBufferBytes {
			batch = nil
		}
	}
}

func (o *outbox) isFull() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.pending) > maxUnreadBytes
}

func (o *outbox) awaitRoom(ctx context.Context) {
	o.mu.Lock()
	if len(o.pending) < backlogBytes {
		o.mu.Unlock()
		return
	}
	if o.taken == nil {
		o.taken = make(chan struct{})
	}
	taken := o.taken
	o.mu.Unlock()
	select {
	case <-taken:
	case <-ctx.Done():
	}
}

// close reports whether drain wrote the rest and returned in time. It cannot if the peer has stopped reading.
func (o *outbox) close(grace time.Duration) bool {
	o.mu.Lock()
	o.closed = true
	o.mu.Unlock()
	o.signal()
	select {
	case <-o.drained:
		return true
	case <-time.After(grace):
		return false
	}
}
