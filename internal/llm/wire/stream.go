package wire

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/tmaxmax/go-sse"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
)

// Format is what an adapter tells Client.Stream about its API.
type Format struct {
	// Path is relative to the base URL.
	Path string
	// AcceptsCallID reports whether the API takes this id for a tool call. A history can hold ids from other providers.
	AcceptsCallID func(string) bool
	// NewCallIDLength is how many letters and digits make the id that replaces an unacceptable or repeated one.
	NewCallIDLength int
	// Encode makes the request's body. The history is already repaired, and holds only this model's opaque parts.
	Encode     func(llm.Request) Object
	NewDecoder func(*Builder) Decoder
	// DroppableFields are top-level fields of the body that are sent until the server rejects them by name.
	DroppableFields []string
	// CorrectRequest is called when the server rejects a request. It returns true if it has changed what Encode will
	// send, and the request is then sent again.
	CorrectRequest func(*Failure) bool
}

// Decoder reads the events of one stream into a Builder.
type Decoder interface {
	// Event takes the data of one event, and says whether it was the last.
	Event(data []byte) (last bool, failure *Failure)
	// Finish completes the reply, and says whether the stream held all of it.
	Finish() (complete bool)
}

const defaultIdleTimeout = 10 * time.Minute

var errIdle = errors.New("idle timeout")

// attempt sends the request once, and reads the streamed answer into reply.
func (c *Client) attempt(ctx context.Context, format *Format, body []byte, reply *Builder) *Failure {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watch := &idleReader{timeout: cmp.Or(c.IdleTimeout, defaultIdleTimeout)}
	watch.timer = time.AfterFunc(watch.timeout, func() { cancel(errIdle) })
	defer watch.timer.Stop()

	response, failure := c.send(ctx, format.Path, body)
	if failure == nil {
		defer response.Body.Close()
		watch.body = response.Body
		failure = decode(watch, format.NewDecoder(reply), reply)
		if failure != nil {
			failure.header = response.Header
		}
	}
	if failure != nil && errors.Is(context.Cause(ctx), errIdle) {
		return &Failure{kind: kindIdle, Message: watch.timeout.String()}
	}
	return failure
}

// idleReader runs the idle timer only during a Read. Time spent waiting for a slow editor must not count as silence
// of the provider.
type idleReader struct {
	body    io.Reader
	timer   *time.Timer
	timeout time.Duration
}

func (w *idleReader) Read(p []byte) (int, error) {
	w.timer.Reset(w.timeout)
	defer w.timer.Stop()
	return w.body.Read(p)
}

// decode feeds the events of a response to the decoder until the reply is complete.
func decode(body io.Reader, decoder Decoder, reply *Builder) *Failure {
	buffered := bufio.NewReader(body)
	if failure := requireEventStream(buffered); failure != nil {
		return failure
	}
	// Some servers close the stream without ending its last line.
	ending := strings.NewReader("\n\n")
	for event, err := range sse.Read(io.MultiReader(buffered, ending), &sse.ReadConfig{MaxEventSize: MaxEventBytes}) {
		if errors.Is(err, bufio.ErrTooLong) {
			return overLimit("a stream event", MaxEventBytes)
		} else if err != nil {
			return &Failure{kind: kindBrokeOff}
		}
		data := strings.TrimSpace(event.Data)
		if event.Type == "error" {
			return ParseFailure([]byte(data))
		}
		if data == "" || event.Type == "ping" {
			continue
		}
		last, failure := decoder.Event([]byte(data))
		if failure == nil {
			failure = reply.failure
		} else if failure.kind == kindMalformed && ending.Len() == 0 {
			failure.kind = kindBrokeOff // The input is used up, so this event was cut short.
		}
		if failure != nil {
			return failure
		}
		if last {
			break
		}
	}
	if !decoder.Finish() {
		return &Failure{kind: kindBrokeOff}
	}
	return reply.failure
}

// requireEventStream fails if the body is a JSON or HTML document. It looks at the first byte, because servers give
// their streams all kinds of content types.
func requireEventStream(body *bufio.Reader) *Failure {
	for {
		first, err := body.Peek(1)
		switch {
		case err != nil:
			return &Failure{kind: kindBrokeOff}
		case strings.IndexByte(" \t\r\n", first[0]) >= 0:
			_, _ = body.Discard(1) // Discarding a byte that was peeked cannot fail.
		case strings.IndexByte("<{[", first[0]) >= 0:
			raw, _ := io.ReadAll(io.LimitReader(body, maxErrorBytes)) // Part of the body is enough to quote.
			return unexpectedBody(raw)
		default:
			return nil
		}
	}
}

// DecodeEvent decodes an event's JSON. A field of an unexpected type is a failure only if known, which is called
// after decoding, says that the adapter uses this kind of event. So a provider can add new kinds.
func DecodeEvent(data []byte, event any, known func() bool) *Failure {
	skipped, err := json.UnmarshalWhatFits(data, event)
	if err != nil || skipped && known() {
		return &Failure{kind: kindMalformed}
	}
	return nil
}
