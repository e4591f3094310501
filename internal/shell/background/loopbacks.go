package background

import (
	"context"
	"sync"

	"agent-ls/internal/shell"
)

// loopbacks holds a loopback for each conversation, from its first job until its last command has ended.
type loopbacks struct {
	mu     sync.Mutex
	shared map[string]*sharedLoopback // by conversation id
}

type sharedLoopback struct {
	*shell.Loopback
	users int
}

// join returns a conversation's loopback, or nil if it has none.
func (l *loopbacks) join(conversationID string) (loopback *shell.Loopback, release func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.addUser(conversationID)
}

// joinOrMake is join, but first makes the loopback where the sandbox can.
func (l *loopbacks) joinOrMake(ctx context.Context, conversationID string, folders []string) (_ *shell.Loopback, release func(), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.shared == nil {
		l.shared = map[string]*sharedLoopback{}
	}
	if l.shared[conversationID] == nil {
		made, err := shell.NewLoopback(ctx, folders)
		if made == nil {
			return nil, func() {}, err
		}
		l.shared[conversationID] = &sharedLoopback{Loopback: made}
	}
	loopback, release := l.addUser(conversationID)
	return loopback, release, nil
}

// addUser must be called with mu held.
func (l *loopbacks) addUser(conversationID string) (loopback *shell.Loopback, release func()) {
	shared := l.shared[conversationID]
	if shared == nil {
		return nil, func() {}
	}
	shared.users++
	return shared.Loopback, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		shared.users--
		if shared.users == 0 {
			shared.Close()
			delete(l.shared, conversationID)
		}
	}
}
