package store

import (
	"bytes"
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A log is a file of JSON lines that only grows, and its first line is a Header. A crash can leave the last
// line half written. The next writer ends that line with tornMark, so that readers do not report it as damage.
const tornMark = "\x18"

// Header is the first line of every log.
type Header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// NewerError means that a file has a format version that this release does not know.
type NewerError struct {
	Path    string
	Version int
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s was written by a newer agent-ls (format version %d), so it is left alone. Upgrade agent-ls to open it.", e.Path, e.Version)
}

// CheckVersion returns a NewerError if any header in a log has a version above known. Logs are never rewritten, so a
// release that upgrades one appends a second header.
func CheckVersion(path string, data []byte, known int) error {
	first := true
	for line := range bytes.Lines(data) {
		var header Header
		if (first || bytes.HasPrefix(line, []byte(`{"format":`))) && Decode(line, &header) == nil && header.Version > known {
			return &NewerError{path, header.Version}
		}
		first = false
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

// Decode parses one line of a log.
func Decode(line []byte, into any) error { return json.Unmarshal(line, into, lenient) }

// DecodeStrictly is Decode, but an unknown field is an error.
func DecodeStrictly(line []byte, into any) error {
	return json.Unmarshal(line, into, lenient, json.RejectUnknownMembers(true))
}

// Encode returns a value as one line of a log, without the newline.
func Encode(value any) ([]byte, error) { return json.Marshal(value, lenient, json.Deterministic(true)) }

// Log appends to one file.
type Log struct {
	file   *os.File
	header any
}

// OpenLog opens or creates a log. In a new log, header is written together with the first line.
func OpenLog(path string, header any) (*Log, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return &Log{file, header}, nil
}

// Append adds a line for each value, in one write.
func (l *Log) Append(values ...any) error {
	lines, err := l.opening()
	if err != nil {
		return err
	}
	for _, value := range values {
		line, err := Encode(value)
		if err != nil {
			return err
		}
		lines = append(append(lines, line...), '\n')
	}
	// A line that lacks only its newline can still be read. That counts as success, or the caller would write it twice.
	if written, err := l.file.Write(lines); written < len(lines)-1 {
		return err
	}
	return nil
}

// opening returns what has to precede a new line: the header in an empty file, or the end of a torn line. It checks
// the file each time, because any process's last write may have failed halfway.
func (l *Log) opening() ([]byte, error) {
	info, err := l.file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() == 0 {
		header, err := Encode(l.header)
		return append(header, '\n'), err
	}
	last := []byte{0}
	if _, err := l.file.ReadAt(last, info.Size()-1); err != nil || last[0] == '\n' {
		return nil, err
	}
	return []byte(tornMark + "\n"), nil
}

// Sync returns once what was appended would survive a power cut.
func (l *Log) Sync() error { return l.file.Sync() }

// Close closes the file.
func (l *Log) Close() error { return l.file.Close() }
