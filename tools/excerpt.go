package tools

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// maxCountedBytes is how far past an excerpt a file is read, just to count its lines.
const maxCountedBytes = workspace.MaxFileBytes

// lineRequest asks for up to limit lines from the line offset on, in at most room bytes. A limit of 0 means all.
type lineRequest struct {
	offset, limit, room int
	numbered            bool
}

// excerpt is a run of a file's lines.
type excerpt struct {
	text               string
	startLine, endLine int
	// totalLines is how many lines the file has. With uncounted set, it has at least so many.
	totalLines int
	uncounted  bool
	// more says that the file goes on. cut says that the excerpt ended for lack of room, and cutWithinLine
	// that even its first line did not fit.
	more, cut, cutWithinLine bool
}

// readLines reads a long line in pieces, so that it never has to fit in memory.
func readLines(ctx context.Context, source io.Reader, want lineRequest) (excerpt, error) {
	reader := bufio.NewReaderSize(source, 32<<10)
	offset, part := want.offset, excerpt{startLine: want.offset}
	var kept []byte
	for line, lineStart, inLine := 1, 0, false; ctx.Err() == nil; {
		piece, err := reader.ReadSlice('\n')
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return part, err
		}
		if want.numbered && line >= offset && !inLine {
			kept = append(strconv.AppendInt(kept, int64(line), 10), '\t')
		}
		switch {
		case len(piece) == 0 && part.endLine < offset && offset > 1:
			return part, fault("offset", faultRange, "is %d, but the file has %s", offset, count(part.endLine, "line", "lines"))
		case len(piece) == 0 && inLine:
			part.text, part.totalLines = string(kept), line
			return part, nil
		case len(piece) == 0, !inLine && want.limit > 0 && line >= offset+want.limit:
			part.text, part.more = string(kept[:lineStart]), len(piece) > 0
			return part, part.countLines(line-1, piece, reader)
		case line >= offset && len(kept)+len(piece) > want.room:
			part.more, part.cut, part.cutWithinLine = true, true, line == offset
			part.text, part.endLine = string(kept[:lineStart]), line-1
			if part.cutWithinLine {
				part.text, part.endLine = text.Cut(string(append(kept, piece...)), want.room), line
			}
			return part, part.countLines(line-1, piece, reader)
		case line >= offset:
			kept = append(kept, piece...)
		}
		part.endLine, inLine = line, piece[len(piece)-1] != '\n'
		if !inLine {
			line, lineStart = line+1, len(kept)
		}
	}
	return part, ctx.Err()
}

// countLines sets totalLines, from the whole lines that came before piece and all that follows them.
func (e *excerpt) countLines(before int, piece []byte, rest io.Reader) error {
	counter := lineCounter{lines: before}
	_, _ = counter.Write(piece)
	counted, err := io.Copy(&counter, io.LimitReader(rest, maxCountedBytes))
	e.totalLines, e.uncounted = counter.lines, counted == maxCountedBytes
	if counter.inLine {
		e.totalLines++
	}
	return err
}

// lineCounter counts the line ends that are written to it.
type lineCounter struct {
	lines  int
	inLine bool
}

func (c *lineCounter) Write(data []byte) (int, error) {
	if len(data) > 0 {
		c.lines, c.inLine = c.lines+bytes.Count(data, []byte("\n")), data[len(data)-1] != '\n'
	}
	return len(data), nil
}

func (e excerpt) isWhole() bool { return e.startLine == 1 && !e.more }

// place says which lines these are, such as "3-9 of 120".
func (e excerpt) place() string {
	if e.uncounted {
		return fmt.Sprintf("%d-%d of at least %d", e.startLine, e.endLine, e.totalLines)
	}
	return fmt.Sprintf("%d-%d of %d", e.startLine, e.endLine, e.totalLines)
}

func (e excerpt) message(name string) string {
	switch {
	case e.endLine == 0:
		return "Read " + name + ", which is empty"
	case e.isWhole():
		return fmt.Sprintf("Read %s (%s)", name, count(e.endLine, "line", "lines"))
	}
	return fmt.Sprintf("Read %s (lines %s)", name, e.place())
}

// note is what follows the text. Plain text gets no note of its place, so that a program has just the lines it asked for.
func (e excerpt) note(node workspace.Node, numbered bool) (note string) {
	if node.Diverged {
		note = "\n[Conflict: this is the unsaved buffer, and the file has since changed on disk too.]"
	}
	if numbered && !e.isWhole() {
		note += "\n[Lines " + e.place() + ".]"
	}
	switch {
	case e.cutWithinLine:
		note += fmt.Sprintf("\n[Truncated within line %d, which is too long. Use file_search to see parts of it, or offset=%d to read on after it.]",
			e.endLine, e.endLine+1)
	case e.cut:
		note += fmt.Sprintf("\n[Truncated after line %d. Use offset=%d to read on.]", e.endLine, e.endLine+1)
	case e.more && numbered:
		note += fmt.Sprintf("\n[More follows. Use offset=%d to read on.]", e.endLine+1)
	}
	if strings.HasSuffix(e.text, "\n") {
		return strings.TrimPrefix(note, "\n")
	}
	return note
}
