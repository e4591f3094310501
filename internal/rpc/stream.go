package rpc

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"go.lsp.dev/jsonrpc2"

	"agent-ls/internal/json"
)

// MaxMessageBytes bounds one incoming message. A larger one is skipped and answered with an error.
const MaxMessageBytes = 128 << 20

// A buffer that grew past this is dropped after use, so that one large message does not hold its memory for good.
const keptBufferBytes = 256 << 10

// stream reads and writes messages with LSP's Content-Length header, or one to a line. It answers a malformed message
// itself, and reads on.
type stream struct {
	in      *bufio.Reader
	inLines bool
	body    []byte
	out     *outbox
	onEnd   func()
	// unanswered counts the peer's requests whose responses are not yet queued.
	unanswered atomic.Int64
	// answered is closed once the last responses are queued. Until then Read does not report the end of the input,
	// because the library sends nothing after that.
	answered chan struct{}

	mu     sync.Mutex
	broken error
	// followUps holds, by request, what to do once its response is queued.
	followUps map[jsonrpc2.ID]func()
}

func newStream(in io.Reader, out io.Writer, inLines bool) *stream {
	s := &stream{in: bufio.NewReaderSize(in, 16<<10), inLines: inLines, answered: make(chan struct{}), followUps: map[jsonrpc2.ID]func(){}}
	s.out = newOutbox(out, inLines, func() { s.onEnd() })
	return s
}

func (s *stream) Read(context.Context) (jsonrpc2.Message, int64, error) {
	for {
		// Let the goroutine that writes the last answer run first. Go's scheduler may have queued it behind this one,
		// and takes a while to move it once we block in a read.
		if s.in.Buffered() == 0 {
			runtime.Gosched()
		}
		read := s.readFrame
		if s.inLines {
			read = s.readLine
		}
		found, err := read()
		if err != nil {
			s.onEnd()
			<-s.answered
			return nil, 0, err
		}
		if !found {
			continue
		}
		msg, err := jsonrpc2.DecodeMessage(s.body)
		switch {
		case err == nil:
			if _, isCall := msg.(*jsonrpc2.Call); isCall {
				s.unanswered.Add(1)
			}
			return msg, int64(len(s.body)), nil
		case json.Valid(s.body):
			s.refuse(idIn(s.body), jsonrpc2.InvalidRequest, `The message is no JSON-RPC 2.0 object with "jsonrpc" and "method"`)
		default:
			s.refuse(jsonrpc2.ID{}, jsonrpc2.ParseError, "The message is not valid JSON")
		}
	}
}

// readFrame reads the next message into body, unless it is too large.
func (s *stream) readFrame() (found bool, err error) {
	length, err := s.readHeader()
	if err != nil {
		return false, err
	}
	if length > MaxMessageBytes {
		var outline topLevel
		_, err := io.CopyN(&outline, s.in, length)
		s.refuseTooLarge(&outline, length)
		return false, err
	}
	return true, s.readBody(int(length))
}

func (s *stream) readHeader() (int64, error) {
	length, started := int64(-1), false
	for {
		line, err := s.in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			return 0, s.fail("a header line is too long")
		} else if err != nil {
			return 0, err
		}
		name, value, isField := bytes.Cut(bytes.TrimSpace(line), []byte(":"))
		switch {
		case len(name) == 0 && !started:
			continue
		case len(name) == 0 && length >= 0:
			return length, nil
		case len(name) == 0 || !isField:
			return 0, s.fail("a message has no Content-Length header")
		case bytes.EqualFold(name, []byte("Content-Length")):
			length, err = strconv.ParseInt(string(bytes.TrimSpace(value)), 10, 64)
			if err != nil || length < 0 {
				return 0, s.fail("a Content-Length is no number of bytes")
			}
		}
		started = true
	}
}

func (s *stream) readBody(length int) error {
	if cap(s.body) > keptBufferBytes {
		s.body = nil
	}
	s.body = slices.Grow(s.body[:0], length)[:length]
	_, err := io.ReadFull(s.in, s.body)
	return err
}

// refuseTooLarge answers a message that was discarded. The error has the request's id, or the sender would wait for ever.
func (s *stream) refuseTooLarge(outline *topLevel, length int64) {
	var id jsonrpc2.ID
	var request struct{ Method string }
	if json.Unmarshal(outline.kept, &request) == nil && request.Method != "" {
		id = idIn(outline.kept)
	}
	s.refuse(id, jsonrpc2.InvalidRequest, fmt.Sprintf("The message has %d bytes, and the limit is %d MiB", length, MaxMessageBytes>>20))
}

func (s *stream) refuse(id jsonrpc2.ID, code jsonrpc2.Code, message string) {
	s.out.put(jsonrpc2.AppendResponse(nil, id, nil, jsonrpc2.NewError(code, message)))
}

func (s *stream) fail(cause string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.broken = errors.New("the input is not LSP: " + cause)
	return s.broken
}

func (s *stream) failure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.broken
}

// notResponseKey marks the context of a request or notification that we send. Write needs that to count responses, as
// the library does not let it see the type of a message.
type notResponseKey struct{}

func markNotResponse(ctx context.Context) context.Context {
	return context.WithValue(ctx, notResponseKey{}, true)
}

func (s *stream) Write(ctx context.Context, msg jsonrpc2.Message) (int64, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	body := jsonrpc2.AppendMessage(nil, msg)
	s.out.put(body)
	if ctx.Value(notResponseKey{}) == nil {
		s.unanswered.Add(-1)
		if then := s.takeFollowUp(body); then != nil {
			then()
		}
	}
	return int64(len(body)), nil
}

func (s *stream) followUp(request jsonrpc2.ID, then func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.followUps[request] = then
}

func (s *stream) takeFollowUp(response []byte) func() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.followUps) == 0 {
		return nil
	}
	id := idIn(response)
	defer delete(s.followUps, id)
	return s.followUps[id]
}

func (s *stream) Close() error { return nil }
