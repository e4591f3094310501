package store

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A log is a file of JSON lines that only grows. Its first line is a Header. A crash can tear
// the last line; the next writer ends that line with tornMark, which tells it from damage.
const tornMark = "\x18"

// Header opens every stored file.
type Header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// NewerError is a file in a format version that this release does not know.
type NewerError struct {
	Path    string
	Version int
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s was written by a newer agent-ls (format version %d), so it is left alone. Upgrade agent-ls to open it.", e.Path, e.Version)
}

// CheckVersion refuses a file whose first line names a version above known.
func CheckVersion(path string, data []byte, known int) error {
	first, _, _ := bytes.Cut(data, []byte("\n"))
	var header Header
	if Decode(first, &header) == nil && header.Version > known {
		return &NewerError{path, header.Version}
	}
	return nil
}

// Lines yields the lines of a log, and whether each was written whole.
func Lines(data []byte) iter.Seq2[[]byte, bool] {
	return func(yield func([]byte, bool) bool) {
		for line := range bytes.Lines(data) {
			line, ended := bytes.CutSuffix(line, []byte("\n"))
			line, torn := bytes.CutSuffix(line, []byte(tornMark))
			if len(bytes.TrimSpace(line)) > 0 && !yield(line, ended && !torn) {
				return
			}
		}
	}
}

var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Decode reads one line.
func Decode(line []byte, into any) error { return json.Unmarshal(line, into, lenient) }

// Encode writes one line, without its end.
func Encode(value any) ([]byte, error) { return json.Marshal(value, lenient, json.Deterministic(true)) }

// Log appends to one file.
type Log struct {
	file *os.File
	torn bool
}

// OpenLog opens a log, and starts a new one with header.
func OpenLog(path string, header any) (*Log, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	log := &Log{file: file}
	info, err := file.Stat()
	if err == nil && info.Size() == 0 {
		err = log.Append(header)
	} else if err == nil {
		last := []byte{0}
		_, err = file.ReadAt(last, info.Size()-1)
		log.torn = last[0] != '\n'
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return log, nil
}

// Append adds a line for each value, in one write.
func (l *Log) Append(values ...any) error {
	var lines []byte
	if l.torn {
		lines = []byte(tornMark + "\n")
	}
	for _, value := range values {
		line, err := Encode(value)
		if err != nil {
			return err
		}
		lines = append(append(lines, line...), '\n')
	}
	_, err := l.file.Write(lines)
	l.torn = err != nil
	return err
}

// Sync returns once what was appended would survive a power cut.
func (l *Log) Sync() error { return l.file.Sync() }

// Close closes the file.
func (l *Log) Close() error { return l.file.Close() }
