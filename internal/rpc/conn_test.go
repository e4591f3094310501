package rpc_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"strconv"
	"strings"
	"testing"

	"agent-ls/internal/json"
	"agent-ls/internal/rpc"
)

func frame(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }

func request(id, method, params string) string {
	return frame(`{"jsonrpc":"2.0","id":` + id + `,"method":"` + method + `","params":` + params + `}`)
}

func notification(method, params string) string {
	return frame(`{"jsonrpc":"2.0","method":"` + method + `","params":` + params + `}`)
}

func handle(ctx context.Context, msg rpc.Message) (any, error) {
	switch msg.Method {
	case "panic":
		panic("oh")
	case "panicLater":
		return rpc.Later(func() (any, error) { panic("oh") }), nil
	case "wait":
		return rpc.Later(func() (any, error) { <-ctx.Done(); return nil, ctx.Err() }), nil
	case "fail":
		return nil, errors.New("no")
	case "unencodable":
		return make(chan int), nil
	}
	params, err := rpc.Decode[struct{ Text string }](msg.Params)
	return params.Text, err
}

// replies serves the input to its end, and lists what was answered as "id result" or "id code".
func replies(t testing.TB, input io.Reader) (string, error) {
	var output bytes.Buffer
	errServe := rpc.New(input, &output).Serve(context.Background(), handle)
	var all []string
	for reader := bufio.NewReader(&output); ; {
		header, err := textproto.NewReader(reader).ReadMIMEHeader()
		if errors.Is(err, io.EOF) {
			return strings.Join(all, ", "), errServe
		}
		length, _ := strconv.Atoi(header.Get("Content-Length"))
		body := make([]byte, length)
		_, _ = io.ReadFull(reader, body)
		var reply struct {
			ID, Result json.RawMessage
			Error      *struct{ Code int }
		}
		if err := json.Unmarshal(body, &reply); err != nil {
			t.Fatalf("the output holds %q: %v", body, err)
		}
		if reply.Error != nil {
			reply.Result = fmt.Append(nil, reply.Error.Code)
		}
		all = append(all, string(reply.ID)+" "+string(reply.Result))
	}
}

var badMessages = []struct{ input, want string }{
	{frame(`{"jsonrpc":"2.0","id":1,`), "null -32700, "},
	{frame(``), "null -32700, "},
	{frame(`{"jsonrpc":"2.0","id":1,"method":"echo","params":{"text":oops}}`), "1 -32700, "},
	{frame(`{"id":"a"}`), `"a" -32600, `},
	{frame(`{"jsonrpc":"2.0","id":1,"method":7}`), "1 -32600, "},
	{frame(`[]`), "null -32600, "},
	{frame(`42`), "null -32600, "},
	{frame(`{"jsonrpc":"2.0","id":77,"result":"never asked for"}`), ""},
	{request("1", "echo", `{"text":7}`), "1 -32602, "},
	{request("1", "echo", `{"Te_xt":"a"}`), `1 "a", `},
	{request("1", "echo", `[]`), `1 "", `},
	{request("1", "echo", `null`), `1 "", `},
	{request("1", "echo", "{\"text\":\"\xff\\ud800\"}"), "1 \"\uFFFD\uFFFD\", "},
	{request("1", "fail", `{}`), "1 -32803, "},
	{request("1", "panic", `{}`), "1 -32603, "},
	{request("1", "unencodable", `{}`), "1 -32603, "},
	{notification("panic", `{}`), ""},
	{notification("$/cancelRequest", `{"id":{}}`), ""},
	{"\r\ncontent-type: application/vscode-jsonrpc; charset=utf-8\r\n", ""},
}

func TestBadMessageCostsOnlyItself(t *testing.T) {
	t.Parallel()
	for _, c := range badMessages {
		got, err := replies(t, strings.NewReader(c.input+request("2", "echo", `{"text":"alive"}`)))
		if want := c.want + `2 "alive"`; got != want || err != nil {
			t.Errorf("after %q: got %q and %v, want %q", c.input, got, err, want)
		}
	}
}

func TestEveryRequestIsAnsweredBeforeTheEnd(t *testing.T) {
	t.Parallel()
	for range 50 {
		got, _ := replies(t, strings.NewReader(request("1", "wait", `{}`)+request(`"b"`, "wait", `{}`)+request("3", "panicLater", `{}`)))
		for _, want := range []string{"1 -32800", `"b" -32800`, "3 -32603"} {
			if !strings.Contains(got, want) {
				t.Fatalf("got %q, which lacks %q", got, want)
			}
		}
	}
}

type spaces struct{}

func (spaces) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte(" "), len(p))), nil }

func TestOversizedMessageIsSkipped(t *testing.T) {
	t.Parallel()
	const size = rpc.MaxMessageBytes + 1
	got, err := replies(t, io.MultiReader(strings.NewReader(fmt.Sprintf("Content-Length: %d\r\n\r\n", size)),
		io.LimitReader(spaces{}, size), strings.NewReader(request("2", "echo", `{}`))))
	if got != `null -32600, 2 ""` || err != nil {
		t.Fatalf("got %q and %v", got, err)
	}
}

func TestBrokenFramingIsReported(t *testing.T) {
	t.Parallel()
	for _, input := range []string{"hello\n", "{\"jsonrpc\":\"2.0\"}\n\n", "Content-Length: -1\r\n\r\n", "Content-Length: many\r\n\r\n", strings.Repeat("x", 1<<20)} {
		if _, err := replies(t, strings.NewReader(input)); err == nil || !strings.Contains(err.Error(), "not LSP") {
			t.Errorf("%.40q: got %v", input, err)
		}
	}
	if got, err := replies(t, strings.NewReader(request("1", "echo", `{}`)[:40])); got != "" || err != nil {
		t.Errorf("an editor that went away mid-message gave %q and %v", got, err)
	}
}

// connect serves two ends of a connection until the test is over, and returns the calling one.
func connect(t *testing.T, handler rpc.Handler) *rpc.Conn {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	client, ended := rpc.New(clientIn, clientOut), make(chan error)
	go func() { ended <- rpc.New(serverIn, serverOut).Serve(context.Background(), handler) }()
	go func() { ended <- client.Serve(context.Background(), handle) }()
	t.Cleanup(func() {
		if err := errors.Join(clientOut.Close(), <-ended, serverOut.Close(), <-ended); err != nil {
			t.Error(err)
		}
	})
	return client
}

func TestNotificationsKeepTheirOrderBesideASlowRequest(t *testing.T) {
	t.Parallel()
	next, started, cancelled := 0, make(chan struct{}), make(chan struct{})
	client := connect(t, func(ctx context.Context, msg rpc.Message) (any, error) {
		if msg.Method == "slow" {
			close(started)
			return rpc.Later(func() (any, error) { <-ctx.Done(); close(cancelled); return nil, ctx.Err() }), nil
		}
		if string(msg.Params) == fmt.Sprintf("[%d]", next) {
			next++
		}
		return next, nil
	})
	ctx, cancel := context.WithCancel(t.Context())
	slow := make(chan error)
	go func() { slow <- client.Call(ctx, "slow", nil, nil) }()
	<-started
	for i := range 5000 {
		client.Notify("count", []int{i})
	}
	var inOrder int
	if err := client.Call(t.Context(), "count", nil, &inOrder); err != nil || inOrder != 5000 {
		t.Errorf("%d came in order: %v", inOrder, err)
	}
	cancel()
	<-cancelled
	if err := <-slow; !errors.Is(err, context.Canceled) {
		t.Errorf("the withdrawn call gave %v", err)
	}
}

func FuzzInput(f *testing.F) {
	for _, c := range badMessages {
		f.Add(c.input, "{}")
	}
	f.Fuzz(func(t *testing.T, raw, body string) {
		// Whatever comes in, what goes out is JSON in frames.
		_, _ = replies(t, strings.NewReader(raw))
		if got, err := replies(t, strings.NewReader(frame(body)+request("2", "echo", `{"text":"alive"}`))); !strings.Contains(got, `2 "alive"`) {
			t.Fatalf("after %q: got %q and %v", body, got, err)
		}
	})
}

func TestAPeerThatNeverReadsCannotFillTheMemory(t *testing.T) {
	const requests = 12
	large, answered := json.RawMessage(`"`+strings.Repeat("x", 16<<20)+`"`), 0
	unread, output := io.Pipe()
	defer func() { _ = unread.Close() }()
	input := strings.NewReader(strings.Repeat(request("1", "large", `{}`), requests))
	err := rpc.New(input, output).Serve(context.Background(), func(context.Context, rpc.Message) (any, error) {
		answered++
		return large, nil
	})
	// The writer may have taken a first batch, of up to the limit.
	if err != nil || answered < 4 || answered > 8 {
		t.Fatalf("%d of %d large answers were made: %v", answered, requests, err)
	}
}
