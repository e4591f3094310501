package session

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"agent-ls/internal/agentproto"
)

// Mailbox is the Frontend of a client that shows nothing outside a turn. It keeps messages until the next one, and each
// request must bring its own Ask.
type Mailbox struct {
	mu     sync.Mutex
	untold []string
}

// Tell keeps a message for Take.
func (m *Mailbox) Tell(_ Level, message string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.untold = append(m.untold, message)
}

// Take empties the mailbox.
func (m *Mailbox) Take() (messages []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	messages, m.untold = m.untold, nil
	return messages
}

// Ask fails.
func (*Mailbox) Ask(_ context.Context, question agentproto.Question) (agentproto.Answer, error) {
	return agentproto.Answer{}, fmt.Errorf("no turn is running in which to ask %q: %w", question.Summary, errors.ErrUnsupported)
}

func (*Mailbox) Offer(context.Context, *Question) {}
func (*Mailbox) FilesChanged(string, []string)    {}
func (*Mailbox) StateChanged()                    {}
func (*Mailbox) NewProgress() Progress            { return noProgress{} }

type noProgress struct{}

func (noProgress) Report(string) {}
func (noProgress) End()          {}
