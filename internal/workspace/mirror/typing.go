package mirror

import (
	"context"
	"slices"
	"sync"
	"time"
	"unicode/utf8"
)

// After this long without a keystroke, the user is no longer typing.
const typingPause = 1500 * time.Millisecond

// Typing remembers the user's last keystroke since they last chose a command. No prompt is opened while they type: it
// would take the keyboard and swallow their words, or take a digit among them for an answer.
type Typing struct {
	mu     sync.Mutex
	at     time.Time
	docURI string
}

// Note records a keystroke of the user's.
func (t *Typing) Note(docURI string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.at, t.docURI = time.Now(), docURI
}

// Forget drops the last keystroke, so that a prompt may open at once.
func (t *Typing) Forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.at, t.docURI = time.Time{}, ""
}

// AwaitPause waits until the user has stopped typing and busy returns false. It returns the document that they last
// typed in.
func (t *Typing) AwaitPause(ctx context.Context, busy func() bool) (docURI string) {
	ticker := time.NewTicker(25 * time.Millisecond)
	defer ticker.Stop()
	for {
		ready := !busy()
		t.mu.Lock()
		at, docURI := t.at, t.docURI
		t.mu.Unlock()
		if ready && time.Since(at) > typingPause {
			return docURI
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return docURI
		}
	}
}

// LooksTyped reports whether a change is as small as a keystroke. A small edit of ours passes too, which only delays
// a prompt.
func LooksTyped(changes []ContentChange) bool {
	return slices.ContainsFunc(changes, func(c ContentChange) bool { return len(c.Text) <= utf8.UTFMax })
}
