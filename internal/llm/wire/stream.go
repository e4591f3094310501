package wire

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/tmaxmax/go-sse"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
)

// Format is one wire format.
type Format struct {
	// Path is relative to the base URL.
	Path string
	// ValidID and IDLength are the rule for call ids; an id that breaks it is replaced by
	// IDLength letters and digits.
	ValidID  func(string) bool
	IDLength int
	// Encode gets a repaired history, which holds only this model's opaque parts.
	Encode     func(llm.Request) Object
	NewDecoder func(*Builder) Decoder
	// Optional names the top-level fields that are left out for good once a refusal names them.
	Optional []string
	// Adapt, if set, may change what Encode does after a refusal, and says whether it did.
	Adapt func(*Failure) bool
}

// Decoder reads the events of one stream into a Builder.
type Decoder interface {
	// Event takes the data of one event, and says whether it was the last.
	Event(data []byte) (last bool, failure *Failure)
	// Finish completes the reply, and says whether the stream held all of it.
	Finish() (whole bool)
}

const defaultIdleTimeout = 10 * time.Minute

var errIdle = errors.New("idle timeout")

// attempt makes one request.
func (c *Client) attempt(ctx context.Context, format *Format, body []byte, reply *Builder) *Failure {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watch := &watchedReader{timeout: c.IdleTimeout}
	if watch.timeout == 0 {
		watch.timeout = defaultIdleTimeout
	}
	watch.timer = time.AfterFunc(watch.timeout, func() { cancel(errIdle) })
	defer watch.timer.Stop()

	response, failure := c.send(ctx, format.Path, body)
	if failure == nil {
		defer response.Body.Close()
		watch.body = response.Body
		if failure = decode(watch, format.NewDecoder(reply), reply); failure != nil {
			failure.header = response.Header
		}
	}
	if failure != nil && errors.Is(context.Cause(ctx), errIdle) {
		return &Failure{kind: kindIdle, Message: watch.timeout.String()}
	}
	return failure
}

// watchedReader runs the idle timer only while it waits for the provider, not while a slow editor
// holds up the deltas.
type watchedReader struct {
	body    io.Reader
	timer   *time.Timer
	timeout time.Duration
}

func (w *watchedReader) Read(p []byte) (int, error) {
	w.timer.Reset(w.timeout)
	defer w.timer.Stop()
	return w.body.Read(p)
}

func decode(body io.Reader, decoder Decoder, reply *Builder) *Failure {
	buffered := bufio.NewReader(body)
	if failure := rejectDocument(buffered); failure != nil {
		return failure
	}
	// Some servers close the stream without ending its last line.
	ending := strings.NewReader("\n\n")
	for event, err := range sse.Read(io.MultiReader(buffered, ending), &sse.ReadConfig{MaxEventSize: MaxEventBytes}) {
		if errors.Is(err, bufio.ErrTooLong) {
			return overLimit("a stream event", MaxEventBytes)
		} else if err != nil {
			return &Failure{kind: kindBroken}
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
			failure.kind = kindBroken
		}
		if failure != nil {
			return failure
		}
		if last {
			break
		}
	}
	if !decoder.Finish() {
		return &Failure{kind: kindBroken}
	}
	return reply.failure
}

// rejectDocument goes by the first byte, as servers label their streams with all kinds of types.
func rejectDocument(body *bufio.Reader) *Failure {
	for {
		first, err := body.Peek(1)
		switch {
		case err != nil:
			return &Failure{kind: kindBroken}
		case strings.IndexByte(" \t\r\n", first[0]) >= 0:
			_, _ = body.Discard(1) // It was just peeked.
		case strings.IndexByte("<{[", first[0]) >= 0:
			raw, _ := io.ReadAll(io.LimitReader(body, maxErrorBytes)) // A part tells as much.
			return notAPI(raw)
		default:
			return nil
		}
	}
}

// DecodeEvent reads an event's JSON. A field of an unexpected type is a fault only where known,
// called afterwards, says that the adapter reads this kind of event.
func DecodeEvent(data []byte, event any, known func() bool) *Failure {
	skipped, err := json.UnmarshalWhatFits(data, event)
	if err != nil || skipped && known() {
		return &Failure{kind: kindMalformed}
	}
	return nil
}
