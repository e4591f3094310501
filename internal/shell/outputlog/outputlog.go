// Package outputlog keeps the whole output of a command in a file, so that the model can read what a result leaves out.
// Start with [Log].
package outputlog

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"agent-ls/internal/store"
	"agent-ls/internal/text"
)

const (
	// MaxBytes is how much of the start of one command's output is kept.
	MaxBytes = 32 << 20
	// MaxTotalBytes and MaxAge bound the earlier files that stay when a new one is made.
	MaxTotalBytes = 256 << 20
	MaxAge        = 7 * 24 * time.Hour

	// bufferBytes is more than any result shows, so a command whose output fits its result makes no file.
	bufferBytes = 64 << 10
)

// Redactor takes the providers' keys out of a stream of text.
type Redactor interface {
	// Next takes a piece, and returns what is safe so far. Rest returns what Next has held back.
	Next(piece string) string
	Rest() string
}

// Log is the output of one command. It is safe for concurrent use.
type Log struct {
	path string

	mu       sync.Mutex
	redactor Redactor
	buffer   []byte
	file     *os.File
	size     int
	isFull   bool
	// isClosed says that no more output will come, and isFinished that all of it has been written.
	isClosed, isFinished bool
	err                  error
}

// New returns a log for a command of a conversation, whose id may be empty. It does no I/O.
func New(dir, conversationID string, redactor Redactor) *Log {
	return &Log{path: filepath.Join(dir, store.NewID()+suffix(conversationID)), redactor: redactor}
}

func suffix(conversationID string) string { return "-" + conversationID + ".txt" }

// Write never fails, as a full disk must not stop the command. Save reports the error.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.isFull && l.err == nil {
		l.buffer = append(l.buffer, p...)
		if len(l.buffer) >= bufferBytes {
			l.flush()
		}
	}
	return len(p), nil
}

func (l *Log) flush() {
	if l.isFinished {
		return
	}
	l.append(l.redactor.Next(string(l.buffer)))
	l.buffer = nil
	if l.isClosed && l.file != nil {
		l.append(l.redactor.Rest())
		l.err = cmp.Or(l.err, l.file.Close())
		l.isFinished = true
	}
}

func (l *Log) append(clean string) {
	if l.file == nil && l.err == nil {
		l.file, l.err = create(l.path)
	}
	if l.isFull || l.err != nil {
		return
	}
	if room := MaxBytes - l.size; len(clean) > room {
		clean, l.isFull = text.Cut(clean, room), true
	}
	l.size += len(clean)
	_, l.err = l.file.WriteString(clean)
}

// Save writes the output so far, and returns the path of the file. isWhole is false where the output passed MaxBytes.
func (l *Log) Save() (path string, isWhole bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.flush()
	return l.path, !l.isFull, l.err
}

// Close says that the command will print no more. Save can still be called.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.isClosed = true
	if l.file != nil {
		l.flush()
	}
}

func create(path string) (*os.File, error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	prune(dir)
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// prune removes the files that are too old, and the least recently written of those that take too much room.
func prune(dir string) {
	entries, _ := os.ReadDir(dir)
	var files []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, file := range files {
		total += file.Size()
		if total > MaxTotalBytes || time.Since(file.ModTime()) > MaxAge {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}

// Delete removes the output of a conversation's commands.
func Delete(dir, conversationID string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix(conversationID)) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
