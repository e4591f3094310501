package search

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

const (
	// readSize is small enough to fit the CPU cache, and for a cancellation to be noticed quickly.
	readSize = 64 << 10
	// binaryProbe is how many bytes at the start of a file must be free of NUL for it to be text, as in package text.
	binaryProbe = 32 << 10
	// margin is how many bytes stay in the buffer on each side of the current position in a line that does not fit.
	// It is more than an excerpt can show.
	margin = (MaxLineLength + 2) * utf8.UTFMax
)

// scanner searches one file after another, in a buffer of fixed size. Each worker has its own.
type scanner struct {
	ctx          context.Context
	pattern      *pattern
	dfa          *dfa
	contextLines int
	buf          []byte
	hits         []int // the offset in the current block at which each needle next occurs

	// The remaining fields describe the current file.
	reader  io.Reader
	report  func(Match)
	data    []byte  // the filled part of buf
	err     error   // io.EOF once data holds the file's last byte
	line    int     // the number of the next line
	recent  []Line  // up to contextLines lines before the next line
	pending []Match // matches that are waiting for the context lines after them
}

// newScanner returns a scanner with a buffer of size bytes, which must be well over twice the margin.
func newScanner(ctx context.Context, p *pattern, contextLines, size int) *scanner {
	return &scanner{
		ctx: ctx, pattern: p, dfa: newDFA(ctx, p.program), contextLines: contextLines,
		buf:  make([]byte, size+1), // with room for the newline that a last line may lack
		hits: make([]int, len(p.needles)),
	}
}

func (s *scanner) scanItem(it *Item, report func(Match)) error {
	file, err := it.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	return s.scan(file, report)
}

// scan reports the matching lines of one file in order. A binary file has none.
func (s *scanner) scan(reader io.Reader, report func(Match)) error {
	s.reader, s.report = reader, report
	s.err, s.line, s.recent, s.pending = nil, 1, nil, nil
	s.begin()
	if bytes.IndexByte(s.data[:min(len(s.data), binaryProbe)], 0) >= 0 {
		return nil
	}
	for len(s.data) > 0 && s.ctx.Err() == nil {
		if end := bytes.LastIndexByte(s.data, '\n') + 1; end > 0 {
			s.scanBlock(s.data[:end])
			s.advance(end)
		} else {
			s.scanHugeLine()
		}
	}
	for _, match := range s.pending {
		report(match)
	}
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

// advance drops the first n bytes of the buffer and refills it.
func (s *scanner) advance(n int) {
	s.fill(copy(s.buf, s.data[n:]))
	s.endLastLine()
}

// endLastLine adds a newline at the end of a file that lacks one, so that all lines look alike.
func (s *scanner) endLastLine() {
	if last := len(s.data) - 1; s.err != nil && last >= 0 && s.data[last] != '\n' {
		s.data = append(s.data, '\n')
	}
}

// fill reads into the buffer after its first kept bytes, until it is full or the file ends.
func (s *scanner) fill(kept int) {
	for size := len(s.buf) - 1; s.err == nil && kept < size; {
		var n int
		n, s.err = s.reader.Read(s.buf[kept:size])
		kept += n
	}
	s.data = s.buf[:kept]
}

// begin reads the first block. It drops a byte order mark, and arranges for UTF-16 to be converted to UTF-8.
func (s *scanner) begin() {
	s.fill(0)
	switch {
	case bytes.HasPrefix(s.data, []byte(utf8BOM)):
		s.fill(copy(s.buf, s.data[len(utf8BOM):]))
	case isUTF16(s.data):
		raw := io.MultiReader(bytes.NewReader(bytes.Clone(s.data)), s.reader)
		s.reader, s.err = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Reader(raw), nil
		s.fill(0)
	}
	s.endLastLine()
}

// scanBlock searches a block of whole lines.
func (s *scanner) scanBlock(block []byte) {
	for i := range s.hits {
		s.hits[i] = -1
	}
	pos := 0
	for pos < len(block) && s.ctx.Err() == nil {
		matchEnd := s.nextMatch(block, pos)
		if matchEnd < 0 {
			break
		}
		start, end := lineAround(block, pos, matchEnd)
		s.skipLines(block[pos:start])
		line := trimLineEnd(block[start:end])
		s.addLine(line, excerpt(line, matchEnd-start, s.pattern.minLength), true)
		pos = end
	}
	// Line numbers do not matter after the last block. Most files are a single block without a match.
	if s.err == nil || len(s.pending) > 0 {
		s.skipLines(block[pos:])
	}
}

// nextMatch returns the offset at which the first match after pos ends, or -1.
func (s *scanner) nextMatch(block []byte, pos int) int {
	for pos < len(block) {
		start, end := pos, len(block)
		if len(s.hits) > 0 {
			for i := range s.hits {
				if s.hits[i] < pos {
					s.hits[i] = s.pattern.needles[i].index(block, pos)
				}
			}
			hit := slices.Min(s.hits)
			if hit == len(block) {
				break
			}
			start, end = lineAround(block, pos, hit)
		}
		if state, at := s.dfa.run(lineStart, block, start, end); state == matched {
			return at
		}
		pos = end
	}
	return -1
}

// scanHugeLine searches a line that is longer than the buffer.
func (s *scanner) scanHugeLine() {
	head := bytes.Clone(s.data[:margin])
	state, pos, shown := lineStart, 0, ""
	for s.ctx.Err() == nil {
		end := bytes.IndexByte(s.data, '\n') + 1
		line, stop := trimLineEnd(s.data[:end]), end
		if end == 0 {
			line, stop = s.data, len(s.data)-margin
		}
		if state != matched {
			state, pos = s.dfa.run(state, s.data, pos, stop)
			if state == matched {
				shown = excerpt(line, pos, s.pattern.minLength)
			}
		}
		if end > 0 {
			s.addLine(head, shown, state == matched)
			s.advance(end)
			return
		}
		s.advance(stop - margin)
		pos -= stop - margin
	}
}

// skipLines counts lines that have no match, and records those that are needed as context.
func (s *scanner) skipLines(lines []byte) {
	take := func() {
		end := bytes.IndexByte(lines, '\n') + 1
		s.addLine(trimLineEnd(lines[:end]), "", false)
		lines = lines[end:]
	}
	for len(lines) > 0 && len(s.pending) > 0 {
		take()
	}
	tail := len(lines)
	for n := 0; n < s.contextLines && tail > 0; n++ {
		tail = bytes.LastIndexByte(lines[:tail-1], '\n') + 1
	}
	s.line += bytes.Count(lines[:tail], []byte{'\n'})
	for lines = lines[tail:]; len(lines) > 0; {
		take()
	}
}

// addLine records the next line as context and, if isMatch is set, as a match with the text shown.
func (s *scanner) addLine(raw []byte, shown string, isMatch bool) {
	var line Line
	if s.contextLines > 0 {
		line = Line{s.line, excerpt(raw, 0, 0)}
	}
	for i := range s.pending {
		s.pending[i].After = append(s.pending[i].After, line)
	}
	if isMatch {
		s.pending = append(s.pending, Match{Line: s.line, Text: shown, Before: slices.Clone(s.recent)})
	}
	if len(s.pending) > 0 && len(s.pending[0].After) == s.contextLines {
		s.report(s.pending[0])
		s.pending = slices.Delete(s.pending, 0, 1)
	}
	if s.contextLines > 0 {
		s.recent = append(s.recent[max(len(s.recent)+1-s.contextLines, 0):], line)
	}
	s.line++
}

// lineAround returns the bounds of the line that contains the offset at, including its newline. from must be the
// start of that line or of an earlier one.
func lineAround(block []byte, from, at int) (start, end int) {
	return from + bytes.LastIndexByte(block[from:at], '\n') + 1, at + bytes.IndexByte(block[at:], '\n') + 1
}

func trimLineEnd(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte{'\n'}), []byte{'\r'})
}
