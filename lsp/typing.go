package lsp

import (
	"context"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"agent-ls/internal/workspace"
)

// After this long without a keystroke, the user is no longer typing.
const typingPause = 1500 * time.Millisecond

// typing is the user's last keystroke since they last picked an action. An editor's prompt takes
// the keyboard, so it would swallow their words, or take a digit among them for an answer.
type typing struct {
	mu     sync.Mutex
	at     time.Time
	docURI string
}

func (t *typing) note(docURI string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.at, t.docURI = time.Now(), docURI
}

func (t *typing) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.at, t.docURI = time.Time{}, ""
}

// awaitPause waits until the user is not typing and nothing else is busy, and says where they last typed.
func (t *typing) awaitPause(ctx context.Context, busy func() bool) (docURI string) {
	ticker := time.NewTicker(editInterval / 4)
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

// looksTyped may take a small edit of ours for a keystroke, which only delays a prompt.
func looksTyped(changes []workspace.ContentChange) bool {
	return slices.ContainsFunc(changes, func(c workspace.ContentChange) bool { return len(c.Text) <= utf8.UTFMax })
}
