package agent

import (
	"context"
	"strings"
)

const (
	maxTurnsAtOnce = 64
	// maxSteering bounds the messages that wait for a turn's next step.
	maxSteering = 100
)

// running is a turn as other requests see it. Agent.mu guards steering and closed.
type running struct {
	conversationID string
	cancel         context.CancelFunc
	cancelled      func() error
	done           chan struct{}

	steering []string
	closed   bool
}

func (a *Agent) register(ctx context.Context, turnID, conversationID string) (context.Context, *running, func()) {
	ctx, cancel := context.WithCancel(ctx)
	r := &running{conversationID: conversationID, cancel: cancel, cancelled: ctx.Err, done: make(chan struct{})}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.running[turnID] = r
	return ctx, r, func() {
		cancel()
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.running, turnID)
		close(r.done)
	}
}

// stop cancels a turn, if it runs here, and waits until it has ended.
func (a *Agent) stop(ctx context.Context, turnID string) error {
	a.mu.Lock()
	r := a.running[turnID]
	a.mu.Unlock()
	if r == nil {
		return nil
	}
	r.cancel()
	select {
	case <-r.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// awaitEnding lets a conversation's turn finish tidying up, where it has been cancelled or has
// said all that it will. A client may go on at that moment, and should not find it busy.
func (a *Agent) awaitEnding(ctx context.Context, conversationID string) {
	var done chan struct{}
	a.mu.Lock()
	for _, r := range a.running {
		if r.conversationID == conversationID && conversationID != "" && (r.closed || r.cancelled() != nil) {
			done = r.done
		}
	}
	a.mu.Unlock()
	if done != nil {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}

// Steer adds a message to a conversation's running turn, and reports whether there is one.
func (a *Agent) Steer(conversationID, message string) (bool, error) {
	if err := checkMessage(message); err != nil {
		return false, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, r := range a.running {
		if r.conversationID == conversationID && conversationID != "" && !r.closed && r.cancelled() == nil {
			if len(r.steering) == maxSteering {
				return false, failure(reasonBusy, conversationID, "The limit of %d messages already waits for this turn. Wait for its next step, or stop it.", maxSteering)
			}
			r.steering = append(r.steering, message)
			return true, nil
		}
	}
	return false, nil
}

// takeSteering returns the waiting messages. With closeIfNone, finding none closes the turn
// in the same moment, so that no accepted message is left unread.
func (a *Agent) takeSteering(r *running, closeIfNone bool) []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	messages := r.steering
	r.steering, r.closed = nil, r.closed || closeIfNone && len(messages) == 0
	return messages
}

const maxMessageBytes = 4 << 20

func checkMessage(message string) error {
	switch {
	case strings.TrimSpace(message) == "":
		return failure(ReasonInvalid, "", "message is empty")
	case len(message) > maxMessageBytes:
		return failure(ReasonInvalid, "", "message has more than the limit of %d MB; put the text in a file and name that", maxMessageBytes>>20)
	}
	return nil
}
