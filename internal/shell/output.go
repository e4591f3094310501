package shell

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	// MaxOutputBytes bounds Result.Output. More is kept of the end than of the start, as test runners sum up failures there.
	MaxOutputBytes = 30 << 10
	headBytes      = 10 << 10
	tailBytes      = MaxOutputBytes - headBytes - 200 // the rest is for the note between them

	// MaxStreamBytes bounds the text that is passed to Command.Output, not counting the note that says it was cut.
	MaxStreamBytes = 256 << 10
	streamInterval = 100 * time.Millisecond

	// maxRedrawBytes is how much of a line a carriage return can still take back.
	maxRedrawBytes = 4 << 10
)

type escapeState int

const (
	inText     escapeState = iota
	inEscape               // after ESC
	inSequence             // after ESC [, until a final byte
	inString               // a title or a link, until BEL or ESC \
)

// output turns what a program writes for a terminal into plain text, in bounded memory.
type output struct {
	streaming bool
	// log, if set, gets all of the text.
	log io.Writer

	mu            sync.Mutex // guards the rest
	partial       []byte     // a character that a write cut in two
	state         escapeState
	line          []byte
	afterReturn   bool // a carriage return came, so the next character starts the line again
	isProgressBar bool // the line was redrawn, so it is streamed only once it is complete

	// head and tail are the start and the end of the output, of which there were total bytes.
	head, tail []byte
	total      int64

	batch      []byte // text that waits to be streamed
	lineSent   int    // how much of line has been streamed
	totalSent  int
	streamFull bool
}

func (o *output) sendTo(log io.Writer, streaming bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.log, o.streaming = log, streaming
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	data := p
	if len(o.partial) > 0 {
		data = append(o.partial, p...)
	}
	for utf8.FullRune(data) {
		r, size := utf8.DecodeRune(data)
		o.take(r)
		data = data[size:]
	}
	o.partial = append([]byte(nil), data...)
	return len(p), nil
}

// take interprets one character as a terminal would.
func (o *output) take(r rune) {
	switch {
	case r == '\n':
		// This also ends an escape that was never closed, which would swallow all that follows.
		o.line = append(o.line, '\n')
		o.commit()
		o.state, o.afterReturn, o.isProgressBar = inText, false, false
	case r == '\x1b':
		o.state = inEscape
	case o.state != inText:
		o.skipEscape(r)
	case r == '\r':
		o.afterReturn = true
	case r == '\b':
		if _, size := utf8.DecodeLastRune(o.line); len(o.line) > o.lineSent {
			o.line = o.line[:len(o.line)-size]
		}
	case r == '\t' || !unicode.IsControl(r):
		if o.afterReturn {
			if o.lineSent > 0 {
				o.send([]byte("\n"))
			}
			o.isProgressBar = o.isProgressBar || len(o.line) > 0
			o.line, o.lineSent, o.afterReturn = o.line[:0], 0, false
		}
		o.line = utf8.AppendRune(o.line, r)
		if len(o.line) >= maxRedrawBytes {
			o.commit()
		}
	}
}

func (o *output) skipEscape(r rune) {
	switch {
	case o.state == inString:
		if r == '\a' {
			o.state = inText
		}
	case o.state == inSequence:
		if r >= '@' {
			o.state = inText
			o.afterReturn = o.afterReturn || r == 'G' // "go to column", which spinners use for CR
		}
	case r == '[':
		o.state = inSequence
	case strings.ContainsRune("]PX^_", r):
		o.state = inString
	case r < ' ' || r > '/':
		o.state = inText
	}
}

// commit moves the current line into the kept output, where a carriage return cannot change it.
func (o *output) commit() {
	o.send(o.line[o.lineSent:])
	if o.log != nil {
		_, _ = o.log.Write(o.line)
	}
	o.total += int64(len(o.line))
	n := min(len(o.line), headBytes-len(o.head))
	o.head = append(o.head, o.line[:n]...)
	o.tail = append(o.tail, o.line[n:]...)
	if len(o.tail) > 2*tailBytes {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-tailBytes:]...)
	}
	o.line, o.lineSent = o.line[:0], 0
}

// send queues text for the next batch.
func (o *output) send(text []byte) {
	if !o.streaming || o.streamFull {
		return
	}
	o.totalSent += len(text)
	if o.totalSent > MaxStreamBytes {
		o.streamFull = true
		text = []byte("\n[The rest is not streamed; the result has its end.]\n")
	}
	o.batch = append(o.batch, text...)
}

// finish keeps the last line, which may lack its newline.
func (o *output) finish() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.partial) > 0 {
		o.take(utf8.RuneError)
	}
	o.commit()
}

// stream hands batches to a receiver until done. A slow receiver never holds up the command.
func (o *output) stream(receive func(string), done <-chan struct{}) {
	ticker := time.NewTicker(streamInterval)
	defer ticker.Stop()
	for last := false; !last; {
		select {
		case <-ticker.C:
		case <-done:
			last = true
		}
		if batch := o.nextBatch(); batch != "" {
			receive(batch)
		}
	}
}

func (o *output) nextBatch() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.afterReturn && !o.isProgressBar {
		o.send(o.line[o.lineSent:])
		o.lineSent = len(o.line)
	}
	batch := string(o.batch)
	o.batch = nil
	return batch
}

// text returns what was kept, once the output is finished.
func (o *output) text() (text string, truncated bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.kept()
}

// kept must be called with mu held.
func (o *output) kept() (text string, truncated bool) {
	if o.total <= headBytes+tailBytes {
		return string(o.head) + string(o.tail), false
	}
	head := strings.ToValidUTF8(string(o.head), "")
	tail := strings.ToValidUTF8(string(o.tail[len(o.tail)-tailBytes:]), "")
	if i := strings.LastIndexByte(head, '\n'); i > len(head)/2 {
		head = head[:i]
	}
	if i := strings.IndexByte(tail, '\n'); i < len(tail)/2 {
		tail = tail[i+1:]
	}
	left := o.total - int64(len(head)+len(tail))
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, left, tail), true
}
