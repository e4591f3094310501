package wire

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/http/httptrace"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tmaxmax/go-sse"

	"agent-ls/internal/json"
)

const (
	maxShortReplyBytes = 4 << 20
	// A connection can be used again only if its response was read to the end, which follows the last event at once.
	endOfBodyWait = 20 * time.Millisecond
)

// Progress is what an event says about its stream.
type Progress int

// After Enough the connection is closed, which stops the model. After Finished it is kept for the next request.
const (
	More Progress = iota
	Enough
	Finished
)

// Refusal is an error of StreamOnce.
type Refusal struct {
	error
	// Failure is what the server said.
	Failure *Failure
	// Wait is how long the server asked to be left alone, or 0.
	Wait time.Duration
}

func (r *Refusal) Unwrap() error { return r.error }

// StreamOnce sends a request with no retry, and passes on each JSON value of a short reply. The reply may be server-sent
// events, JSON lines or one document. The error is ctx's, or a *Refusal that wraps an *llm.Error.
func (c *Client) StreamOnce(ctx context.Context, path string, body Object, handle func(event []byte) (Progress, *Failure)) error {
	payload, _ := json.Marshal(body) // Its values are strings, numbers and booleans, which always encode.
	limited, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(c.IdleTimeout, func() { cancel(errIdle) })
	defer timer.Stop()

	response, failure := c.sendOnLiveConnection(limited, path, payload)
	if failure == nil {
		defer response.Body.Close()
		var progress Progress
		progress, failure = readEvents(io.LimitReader(response.Body, maxShortReplyBytes), handle)
		if progress == Finished {
			timer.Reset(endOfBodyWait)
			_, _ = io.Copy(io.Discard, response.Body) // If this fails, the next request makes a new connection.
		}
	}
	switch {
	case failure == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(context.Cause(limited), errIdle):
		failure = &Failure{kind: kindIdle, Message: c.IdleTimeout.String()}
	}
	wait, _ := failure.requestedWait()
	return &Refusal{c.explain(failure, c.Model), failure, wait}
}

// sendOnLiveConnection sends again where a kept connection turns out to be closed. llama.cpp closes each after a stream,
// and does not say so.
func (c *Client) sendOnLiveConnection(ctx context.Context, path string, payload []byte) (*http.Response, *Failure) {
	const tries = 3 // Go keeps two idle connections to a host.
	for try := 1; ; try++ {
		wasKept := false
		traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) { wasKept = got.Reused }})
		response, failure := c.send(traced, path, payload)
		if failure == nil || failure.kind != kindUnreachable || !wasKept || try == tries {
			return response, failure
		}
	}
}

// NotOfAPI is the failure for an event that is an error, or not of the API at all.
func NotOfAPI(event []byte) *Failure { return unexpectedBody(event) }

func readEvents(body io.Reader, handle func([]byte) (Progress, *Failure)) (Progress, *Failure) {
	buffered := bufio.NewReader(body)
	events := serverSentEvents(buffered)
	if first, _ := buffered.Peek(1); bytes.Equal(first, []byte("{")) {
		events = jsonValues(buffered)
	} else if failure := requireEventStream(buffered); failure != nil {
		return More, failure
	}
	for event := range events {
		if progress, failure := handle(event); progress != More || failure != nil {
			return progress, failure
		}
	}
	return More, &Failure{kind: kindBrokeOff}
}

func serverSentEvents(body io.Reader) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		// Some servers close the stream without ending its last line.
		for event, err := range sse.Read(io.MultiReader(body, strings.NewReader("\n\n")), &sse.ReadConfig{MaxEventSize: maxShortReplyBytes}) {
			if err != nil || event.Data != "" && event.Type != "ping" && !yield([]byte(event.Data)) {
				return
			}
		}
	}
}

func jsonValues(body io.Reader) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		decoder := jsontext.NewDecoder(body, json.Options)
		for {
			if value, err := decoder.ReadValue(); err != nil || !yield(value) {
				return
			}
		}
	}
}
