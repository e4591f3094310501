// Package rpc is a JSON-RPC connection as LSP and ACP need it, for the server and its clients. Start at Conn.Serve.
//
// It is built on go.lsp.dev/jsonrpc2. Unlike that library's defaults it keeps messages in order, survives bad
// messages and panics, cancels in both directions, and never blocks its read loop on a peer that stopped reading.
package rpc

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/panics"
	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"agent-ls/internal/json"
)

// Error codes that LSP adds to JSON-RPC.
const (
	CodeNotInitialized jsonrpc2.Code = -32002
	CodeCancelled      jsonrpc2.Code = -32800
	CodeFailed         jsonrpc2.Code = -32803
)

// When a connection ends, its handlers get endGrace to return, and then their answers get flushGrace to be written.
const (
	endGrace   = 3 * time.Second
	flushGrace = time.Second
)

// maxRequests bounds the peer's requests that are being worked on at once.
const maxRequests = 2000

// Message is a request or a notification. Its fields are valid only until the Handler returns.
type Message struct {
	Method string
	Params json.RawMessage
	IsCall bool
}

// Handler runs on the read loop, one message after another, so it must not wait or call the peer.
// For a request that has to, it returns a Later as the result. ctx ends when the request is cancelled.
type Handler func(ctx context.Context, msg Message) (any, error)

// Later is the rest of a request's work, which runs while later messages are handled.
type Later func() (any, error)

// Followed is a request's result, and what to do once that is queued, so that whatever Then sends reaches the peer
// after it. Then must not wait.
type Followed struct {
	Result any
	Then   func()
}

// Conn is one end of a connection.
type Conn struct {
	serving atomic.Pointer[context.Context]

	stream  *stream
	conn    jsonrpc2.Conn
	dialect dialect

	mu       sync.Mutex
	inFlight map[jsonrpc2.ID]context.CancelFunc
}

// dialect is what the protocols over JSON-RPC disagree on.
type dialect struct {
	// inLines says that each message is one line, with no header.
	inLines bool
	// cancelMethod withdraws the request whose id is in the parameter cancelField.
	cancelMethod, cancelField string
}

// New makes a connection for LSP. Nothing is read or written until Serve runs.
func New(in io.Reader, out io.Writer) *Conn {
	return newConn(in, out, dialect{cancelMethod: protocol.MethodCancelRequest, cancelField: "id"})
}

// NewACP is New for the Agent Client Protocol.
func NewACP(in io.Reader, out io.Writer) *Conn {
	return newConn(in, out, dialect{inLines: true, cancelMethod: "$/cancel_request", cancelField: "requestId"})
}

func newConn(in io.Reader, out io.Writer, d dialect) *Conn {
	s := newStream(in, out, d.inLines)
	return &Conn{
		stream:   s,
		dialect:  d,
		conn:     jsonrpc2.NewConn(s, jsonrpc2.WithCodec(codec{})),
		inFlight: map[jsonrpc2.ID]context.CancelFunc{},
	}
}

// Serve handles messages until ctx or the input ends. Then it cancels the handlers that still run, and sends their
// answers. It returns an error only if the input's headers were not LSP.
func (c *Conn) Serve(ctx context.Context, handle Handler) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c.stream.onEnd = cancel
	c.serving.Store(&ctx)
	var writer conc.WaitGroup
	writer.Go(c.stream.out.drain)
	c.conn.Go(context.Background(), func(pooled context.Context, r *jsonrpc2.Request) (any, error) {
		return c.dispatch(ctx, pooled, r, handle)
	})
	<-ctx.Done()
	c.awaitAnswers()
	close(c.stream.answered)
	if c.stream.out.close(flushGrace) {
		writer.Wait()
	}
	return c.stream.failure()
}

func (c *Conn) awaitAnswers() {
	for deadline := time.Now().Add(endGrace); c.stream.unanswered.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}

// dispatch handles one message. The library reuses pooled for later messages, so no context may derive from it.
func (c *Conn) dispatch(root, pooled context.Context, r *jsonrpc2.Request, handle Handler) (any, error) {
	msg := Message{Method: r.Method(), Params: json.RawMessage(r.Params()), IsCall: r.IsCall()}
	if !msg.IsCall {
		if msg.Method == c.dialect.cancelMethod {
			c.cancelRequest(msg.Params)
		} else if _, err := recovering(func() (any, error) { return handle(root, msg) }); err != nil {
			slog.Warn("notification ignored", "method", msg.Method, "error", err)
		}
		return nil, nil
	}
	if c.stream.unanswered.Load() > maxRequests {
		return nil, jsonrpc2.Errorf(CodeFailed,
			"More than the limit of %d requests wait for their answers. Cancel some, or try again later.", maxRequests)
	}
	if c.stream.out.isFull() {
		return nil, jsonrpc2.Errorf(CodeFailed,
			"More than the limit of %d MiB of earlier answers are unread. Read them, and try again.", maxUnreadBytes>>20)
	}
	if err := json.CheckSize(msg.Params); err != nil {
		return nil, InvalidParams("they %v", err)
	}
	id := r.ID()
	ctx, untrack := c.track(root, id)
	defer untrack()
	result, err := recovering(func() (any, error) { return handle(ctx, msg) })
	if later, ok := result.(Later); ok && err == nil {
		jsonrpc2.Async(pooled)
		result, err = recovering(later)
	}
	if err != nil {
		return nil, wireError(err)
	}
	if followed, ok := result.(Followed); ok {
		c.stream.followUp(id, followed.Then)
		return followed.Result, nil
	}
	return result, nil
}

// recovering runs work, and turns a panic into an error.
func recovering(work Later) (result any, err error) {
	if p := panics.Try(func() { result, err = work() }); p != nil {
		slog.Error("panic", "value", p.Value, "stack", string(p.Stack))
		return nil, jsonrpc2.Errorf(jsonrpc2.InternalError, "This is a bug in agent-ls; its log has the details: %v", p.Value)
	}
	return result, err
}

func wireError(err error) error {
	if coded, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return coded
	}
	if errors.Is(err, context.Canceled) {
		return jsonrpc2.NewError(CodeCancelled, "Cancelled")
	}
	return jsonrpc2.NewError(CodeFailed, err.Error())
}

// track returns a context that $/cancelRequest for this id cancels, and a function to call when the request is done.
func (c *Conn) track(root context.Context, id jsonrpc2.ID) (context.Context, func()) {
	ctx, cancel := context.WithCancel(root)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inFlight[id] = cancel
	return ctx, func() {
		cancel()
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.inFlight, id)
	}
}

func (c *Conn) cancelRequest(params json.RawMessage) {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(params, &fields) // Without the field, no request is found.
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.inFlight[parseID(fields[c.dialect.cancelField])]; cancel != nil {
		cancel()
	}
}

// idIn reads the id of a JSON object, and returns the zero ID if it has none.
func idIn(object []byte) jsonrpc2.ID {
	var message struct{ ID json.RawMessage }
	_ = json.Unmarshal(object, &message)
	return parseID(message.ID)
}

func parseID(value json.RawMessage) jsonrpc2.ID {
	var number *int64
	if json.Unmarshal(value, &number) == nil && number != nil {
		return jsonrpc2.NewNumberID(*number)
	}
	var name *string
	if json.Unmarshal(value, &name) == nil && name != nil {
		return jsonrpc2.NewStringID(*name)
	}
	return jsonrpc2.ID{}
}

// Call sends a request and waits for its result. When ctx ends first, the request is withdrawn.
func (c *Conn) Call(ctx context.Context, method string, params, result any) error {
	id, err := c.conn.Call(markNotResponse(ctx), method, params, result)
	if number, ok := id.Number(); ok && err != nil && ctx.Err() != nil {
		c.Notify(c.dialect.cancelMethod, map[string]int64{c.dialect.cancelField: number})
		return ctx.Err()
	}
	return err
}

// Notify queues a notification. Sending fails only when the connection is ending, so an error is just logged.
func (c *Conn) Notify(method string, params any) {
	if err := c.conn.Notify(markNotResponse(context.Background()), method, params); err != nil {
		slog.Debug("notification not sent", "method", method, "error", err)
	}
}

// HasEnded reports whether Serve has stopped taking messages. That is true before it cancels any handler.
func (c *Conn) HasEnded() bool {
	ctx := c.serving.Load()
	return ctx != nil && (*ctx).Err() != nil
}

// Pace waits while the peer is far behind in reading, so that a stream cannot fill the memory.
func (c *Conn) Pace(ctx context.Context) { c.stream.out.awaitRoom(ctx) }
