package record

import (
	"sync"

	"agent-ls/internal/shell/intercept"
	"agent-ls/internal/workspace"
)

// Running is a Recorder that other goroutines can ask about while its command runs. It implements intercept.Handler.
type Running struct {
	mu       sync.Mutex
	recorder *Recorder
}

// Start makes r pass the calls on to a recorder. Until then, and after Start(nil), HasChanges is false.
func (r *Running) Start(recorder *Recorder) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.recorder = recorder
}

// Before implements intercept.Handler.
func (r *Running) Before(call intercept.Call) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.recorder.Before(call)
}

// Unreadable implements intercept.Handler.
func (r *Running) Unreadable() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.recorder.Unreadable()
}

// Tick implements intercept.Handler.
func (r *Running) Tick(idle bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.recorder.Tick(idle)
}

// HasChanges reports whether the command has so far changed a file that is not ignored. Servers keep rewriting their
// ignored logs and caches, which is not what a user means to undo.
func (r *Running) HasChanges() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.recorder == nil {
		return false
	}
	ignored := newIgnoredPaths()
	for abs, touched := range r.recorder.touched {
		before, now := touched.original, nodeAt(abs)
		isSame := before.Kind == now.Kind && before.Mode == now.Mode && before.Size == now.Size && before.Modified.Equal(now.Modified)
		isFolder := before.Kind == workspace.Dir || now.Kind == workspace.Dir
		if !isSame && !ignored.has(touched.path, isFolder) && !r.recorder.others.wrote(abs) {
			return true
		}
	}
	return false
}
