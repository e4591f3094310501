package rpc

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// readLine reads the next line into body, unless it is blank or too large. The last line needs no line end.
func (s *stream) readLine() (found bool, err error) {
	if cap(s.body) > keptBufferBytes {
		s.body = nil
	}
	s.body = s.body[:0]
	var outline topLevel
	var length int64
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = s.in.ReadSlice('\n')
		length += int64(len(part))
		s.body = append(s.body, part...)
		if length > MaxMessageBytes {
			_, _ = outline.Write(s.body)
			s.body = s.body[:0]
		}
	}
	if length > MaxMessageBytes {
		s.refuseTooLarge(&outline, length)
	}
	found = len(bytes.TrimSpace(s.body)) > 0
	if found && errors.Is(err, io.EOF) {
		return true, nil
	}
	return found, err
}

// appendLine appends a message as one line. Raw JSON within it, such as a model's arguments, may hold line ends.
// Those are never inside a string, so a space means the same.
func appendLine(out, message []byte) []byte {
	start := len(out)
	out = append(out, message...)
	for i, b := range message {
		if b == '\n' || b == '\r' {
			out[start+i] = ' '
		}
	}
	return append(out, '\n')
}
