package lsp

import (
	"sync"
	"time"

	"go.lsp.dev/protocol"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
)

// Neovim reads all that waits in one go, and a burst of thousands of messages freezes it for seconds.
// So it gets at most one an interval, and deltas that come faster are joined, up to a size.
const (
	neovimInterval = time.Millisecond
	maxJoinedBytes = 32
)

// stream sends a turn's events.
type stream struct {
	client *client
	token  json.RawMessage

	mu     sync.Mutex
	sentAt time.Time
	held   *agentproto.Event
}

func (s *stream) emit(event agentproto.Event) {
	if s.client.name != "neovim" {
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
	wait := neovimInterval - time.Since(s.sentAt)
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

func (s *stream) release() {
	if s.held != nil {
		time.Sleep(neovimInterval - time.Since(s.sentAt))
		s.send(*s.held)
		s.held = nil
	}
}

func (s *stream) send(event agentproto.Event) {
	s.client.conn.Notify(protocol.MethodProgress, progressParams{s.token, &event})
	s.sentAt = time.Now()
}
