package lsp

import (
	"sync"
	"time"

	"go.lsp.dev/protocol"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
)

// An editor that freezes on bursts gets at most one piece of text in each burstInterval.
// Pieces that come faster are joined, up to maxJoinedBytes.
const (
	burstInterval  = time.Millisecond
	maxJoinedBytes = 32
)

// stream sends a turn's events as $/progress under the client's streamToken.
type stream struct {
	client *client
	token  json.RawMessage

	mu     sync.Mutex
	sentAt time.Time
	// held is a piece of text that waits for the interval to pass.
	held *agentproto.Event
}

func (s *stream) emit(event agentproto.Event) {
	if !s.client.has(freezesOnBursts) {
		s.send(event)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held != nil && s.held.Type == event.Type && len(s.held.Text) < maxJoinedBytes {
		s.held.Text += event.Text
		return
	}
	s.release()
	wait := burstInterval - time.Since(s.sentAt)
	if wait <= 0 || event.Type != agentproto.EventText && event.Type != agentproto.EventReasoning {
		s.send(event)
		return
	}
	s.held = &event
	time.AfterFunc(wait, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.held == &event {
			s.release()
		}
	})
}

// release sends the held text, once the interval has passed. The caller holds s.mu.
func (s *stream) release() {
	if s.held != nil {
		time.Sleep(burstInterval - time.Since(s.sentAt))
		s.send(*s.held)
		s.held = nil
	}
}

func (s *stream) send(event agentproto.Event) {
	s.client.conn.Notify(protocol.MethodProgress, progressParams{s.token, &event})
	s.sentAt = time.Now()
}
