// Package store holds what conversations (package history) and the undo journal (package journal) have in
// common: the state folder, ids, locks, and append-only logs. Start reading at Log, in log.go.
package store

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// Dir returns a workspace's state folder. folder is its first workspace folder, with links resolved.
func Dir(stateDir, folder string) string {
	if folder == "" {
		return filepath.Join(stateDir, "workspaces", "none")
	}
	sum := sha256.Sum256([]byte(folder))
	return filepath.Join(stateDir, "workspaces", hex.EncodeToString(sum[:12]))
}

var clock struct {
	sync.Mutex
	last int64
}

// NewID returns an id that sorts after all earlier ones.
func NewID() string {
	clock.Lock()
	defer clock.Unlock()
	clock.last = max(clock.last+1, time.Now().UnixMicro())
	return fmt.Sprintf("%013x%s", clock.last, strings.ToLower(rand.Text()[:5]))
}

// IsID reports whether a string has the form of an id, and so is safe to use in a file name.
func IsID(id string) bool {
	return len(id) == 18 && !strings.ContainsFunc(id, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
}

// ErrBusy means that someone else holds a lock.
var ErrBusy = errors.New("in use by another agent-ls")

// lockPatience is how long Lock keeps trying. IsLocked holds the lock for a moment, which must not make Lock fail.
const lockPatience = 100 * time.Millisecond

// Lock takes a file lock, which the system releases if the process dies. It fails with ErrBusy if the lock is held.
func Lock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	for deadline := time.Now().Add(lockPatience); ; time.Sleep(lockPatience / 20) {
		late := time.Now().After(deadline)
		switch taken, err := lock.TryLock(); {
		case err != nil:
			return nil, err
		case taken:
			return func() { _ = lock.Unlock() }, nil
		case late:
			return nil, ErrBusy
		}
	}
}

// IsLocked reports whether anyone holds a lock.
func IsLocked(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Unlock()
	return err == nil && !free
}

// TimeOf returns when an id was made.
func TimeOf(id string) time.Time {
	micros, _ := strconv.ParseInt(id[:min(len(id), 13)], 16, 64)
	return time.UnixMicro(micros)
}
