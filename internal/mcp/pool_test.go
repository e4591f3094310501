package mcp

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestSimilarNamesReachTheirOwnTools(t *testing.T) {
	p := newPool(t, servers{"s": fake("good")})
	if p.ReadyTools() != nil || p.Problems() != nil || p.servers[0].current != nil {
		t.Error("the pool started by itself")
	}
	var reached []string
	for _, tool := range p.Tools(t.Context()) {
		if strings.HasPrefix(tool.Name, "mcp_s_notes_add") {
			reached = append(reached, p.call(tool.Name, "").Text)
			wantWords(t, string(tool.Schema), `"properties":{}`)
		}
	}
	if strings.Join(reached, " ") != "notes.add notes_add" || strings.Contains(names(p.ReadyTools()), "hopeless") {
		t.Errorf("reached %q among %s", reached, names(p.ReadyTools()))
	}
	wantWords(t, p.problems(), `"hopeless", which is left out`, `"a b"`)
	p.wantFailure("mcp_s_absent", "no running MCP server offers")
	if _, err := p.Call(t.Context(), "mcp_s_notes_add", []byte("[1]")); err == nil {
		t.Error("a list passed as arguments")
	}
	if got := p.call("mcp_s_refuse", "null"); !got.IsError || got.Text != "no such note" || strings.Contains(p.problems(), "stopped") {
		t.Errorf("got %+v; %s", got, p.problems())
	}
}

func TestNumbersStayNumbers(t *testing.T) {
	p := newPool(t, servers{"s": fake("numbers")})
	wantWords(t, string(p.Tools(t.Context())[0].Schema), `{"default":7,"enum":[7,8],"maxLength":3,"minimum":0.5}`)
	wantWords(t, p.call("mcp_s_count", "{}").Text, `{"id":9007199254740993,"less":"<"}`)
}

func TestBrokenServersCostOnlyTheirOwnTools(t *testing.T) {
	p := newPool(t, servers{
		"crash": fake("crash", "TOKEN", "hunter2-hunter2", "PASSWORD", "token"), "noisy": fake("noisy"), "empty": {},
		"missing": {Command: []string{"no-such-mcp-server"}}, "ftp": {URL: "ftp://x"},
	})
	for _, tool := range p.Tools(t.Context()) {
		if tool.Server != "noisy" {
			t.Errorf("got %s", tool.Name)
		}
	}
	wantWords(t, p.call("mcp_noisy_notes_add", "{}").Text, "notes_add")
	got := p.problems()
	wantWords(t, got, "[mcp.crash]", "exited with status 3", "bad token ***", `"noisy" writes text`, "either a command or a url", "is not on the PATH", "must start with http")
	if strings.Contains(got, "hunter2") || strings.Contains(got, "\x1b") || len(got) > 2000 {
		t.Errorf("unsafe to show: %q", got)
	}
	failed := p.servers[0].current
	p.Tools(t.Context())
	if p.servers[0].current != failed {
		t.Error("a server that cannot start is tried at every step")
	}
	p.limits.retry = 0
	p.Tools(t.Context())
	if p.servers[0].current == failed {
		t.Error("a server that did not start is never tried again")
	}
}

func TestServersOfEitherEra(t *testing.T) {
	p := newPool(t, servers{"new": fake("new"), "old": fake("old")})
	if got := names(p.Tools(t.Context())); got != "mcp_new_deaf mcp_new_odd mcp_old_deaf mcp_old_odd " {
		t.Fatal(got, p.problems())
	}
	wantWords(t, p.call("mcp_new_odd", "").Text, "hologram")
	wantWords(t, p.call("mcp_old_deaf", "").Text, "hologram")
	p.limits.call = 50 * time.Millisecond
	_, err := p.Call(t.Context(), "mcp_old_odd", []byte(`{"fills the pipe":"`+strings.Repeat("x", 1<<20)+`"}`))
	if err == nil || !strings.Contains(err.Error(), "did not answer") {
		t.Errorf("got %v", err)
	}
}

func TestServerThatLogsItsMessages(t *testing.T) {
	p := newPool(t, servers{"s": fake("echoing")})
	p.Tools(t.Context())
	for range 3 {
		wantWords(t, p.call("mcp_s_odd", "").Text, "hologram")
	}
	if got := p.problems(); strings.Contains(got, "stopped") || !strings.Contains(got, "writes text") {
		t.Error(got)
	}
}

func gate(t *testing.T) net.Listener {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func TestSlowServerJoinsLater(t *testing.T) {
	g := gate(t)
	p := newPool(t, servers{"slow": fake("gated", "GATE", g.Addr().String())})
	p.limits.wait = 20 * time.Millisecond
	if got := p.Tools(t.Context()); got != nil {
		t.Fatal(names(got))
	}
	wantWords(t, p.problems(), "slow to start")
	_ = must(g.Accept()).Close()
	<-p.servers[0].current.ready
	if !strings.Contains(names(p.Tools(t.Context())), "mcp_slow_die") || strings.Contains(p.problems(), "slow to start") {
		t.Error(p.problems())
	}
}

func TestServerThatNeverAnswersIsEnded(t *testing.T) {
	p := newPool(t, servers{"mute": fake("gated", "GATE", gate(t).Addr().String())})
	p.limits.start = time.Millisecond
	p.Tools(t.Context())
	wantWords(t, p.problems(), "did not answer within")
}

func TestServerThatDiedStartsAgain(t *testing.T) {
	p := newPool(t, servers{"s": fake("good")})
	before := names(p.Tools(t.Context()))
	p.wantFailure("mcp_s_die", "status 7", "out of memory")
	wantWords(t, p.problems(), "stopped", "status 7")
	if after := names(p.ReadyTools()); after != before {
		t.Errorf("the tools changed to %s", after)
	}
	p.wantFailure("mcp_s_flood", "32 MiB")
	var calls sync.WaitGroup
	for range 4 {
		calls.Go(func() { wantWords(t, p.call("mcp_s_notes_add", "").Text, "notes_add") })
	}
	calls.Wait()
}

func TestCallEndsWithItsLimitOrItsContext(t *testing.T) {
	p := newPool(t, servers{"s": fake("good")})
	p.Tools(t.Context())
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := p.Call(ctx, "mcp_s_hang", nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	p.limits.call = 20 * time.Millisecond
	p.wantFailure("mcp_s_hang", "did not answer within 20ms")
	p.limits.call = time.Minute
	p.call("mcp_s_notes_add", "")
	if strings.Contains(p.problems(), "stopped") {
		t.Error(p.problems())
	}
	var call sync.WaitGroup
	call.Go(func() {
		if _, err := p.Call(t.Context(), "mcp_s_hang", nil); err == nil {
			t.Error("a call outlived the pool")
		}
	})
	p.call("mcp_s_notes_add", "")
	p.Close()
	call.Wait()
	if got := p.Tools(t.Context()); got != nil {
		t.Errorf("after Close: %s", names(got))
	}
}

func TestChangedListIsFollowed(t *testing.T) {
	p := newPool(t, servers{"s": fake("good")})
	p.Tools(t.Context())
	p.call("mcp_s_grow", "")
	wantWords(t, names(p.Refreshed(t.Context())), "mcp_s_new")
}

func TestCloseEndsAServersChildren(t *testing.T) {
	g := gate(t)
	p := newPool(t, servers{"s": fake("parent", "GATE", g.Addr().String())})
	p.limits.wait = 0
	p.Tools(t.Context())
	child := must(g.Accept())
	defer func() { _ = child.Close() }()
	p.Close()
	_ = child.SetDeadline(time.Now().Add(time.Minute))
	var timeout net.Error
	if _, err := io.ReadAll(child); errors.As(err, &timeout) && timeout.Timeout() {
		t.Error("the child lives on")
	}
}

func TestHTTPServer(t *testing.T) {
	var handler atomic.Pointer[sdk.StreamableHTTPHandler]
	restart := func() {
		server := fakeServer()
		handler.Store(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	}
	restart()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect took the headers elsewhere") }))
	defer elsewhere.Close()
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch token := r.Header.Get("Authorization"); {
		case r.URL.Path == "/moved":
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		case r.URL.Path != "/mcp":
			http.NotFound(w, r)
		case token != "Bearer hunter2":
			http.Error(w, "bad "+token, http.StatusUnauthorized)
		default:
			handler.Load().ServeHTTP(w, r)
		}
	}))
	t.Cleanup(web.Close)
	right := map[string]string{"Authorization": "Bearer hunter2"}
	p := newPool(t, servers{
		"s": {URL: web.URL + "/mcp", Headers: right}, "moved": {URL: web.URL + "/moved?key=hunter4", Headers: right}, "path": {URL: web.URL},
		"token": {URL: web.URL + "/mcp", Headers: map[string]string{"Authorization": "Bearer hunter3"}},
	})
	p.Tools(t.Context())
	wantWords(t, p.problems(), "401 Unauthorized; put a valid token", "404 Not Found; the url", `"moved" did not start`)
	if got := p.call("mcp_s_refuse", ""); !got.IsError {
		t.Errorf("got %+v", got)
	}
	restart()
	wantWords(t, p.call("mcp_s_notes_add", "").Text, "notes_add")

	_ = web.Config.Close()
	p.wantFailure("mcp_s_notes_add", `MCP server "s"`, "cannot be reached")
	if strings.Contains(p.problems(), "hunter") {
		t.Errorf("a secret shows: %s", p.problems())
	}
}
