package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent-ls/internal/mcp/oauth"
)

// closeTimeout is how long HTTP requests may go on after their attempt has ended. One of them closes the session.
const closeTimeout = 500 * time.Millisecond

// openURL sets up l for a server that is reached by streamable HTTP.
func (s *server) openURL(ctx context.Context, l *link) error {
	endpoint, err := url.Parse(s.settings.URL)
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return errors.New("its url must start with http:// or https:// and a host")
	}
	requests, abort := context.WithCancel(context.Background())
	context.AfterFunc(ctx, func() { time.AfterFunc(closeTimeout, abort) })
	t := &transport{server: s, ctx: requests, base: http.DefaultTransport.(*http.Transport).Clone()}
	context.AfterFunc(requests, t.base.CloseIdleConnections)
	// The SDK follows a redirect only within the origin, so the headers go nowhere else.
	streamable := &sdk.StreamableClientTransport{Endpoint: s.settings.URL, HTTPClient: &http.Client{Transport: t}, MaxEventSize: maxMessageBytes}
	l.transport = streamable
	if UsesLogin(s.settings) {
		streamable.OAuthHandler = s.login
		l.needsLogin = func(cause error) bool {
			// A server may also refuse a token that has just been renewed.
			isRefused := t.status.Load() == http.StatusUnauthorized && !errors.Is(cause, oauth.ErrNotRenewed)
			return isRefused || errors.Is(cause, oauth.ErrNeedsLogin) || errors.Is(cause, oauth.ErrNeedsScope)
		}
	}
	l.close = func(cause error) string {
		var failed *url.Error
		switch status := int(t.status.Load()); {
		case errors.Is(cause, oauth.ErrNotRenewed):
		case errors.As(cause, &failed):
			return fmt.Sprintf("it cannot be reached: %v", failed.Err)
		case status == http.StatusUnauthorized || status == http.StatusForbidden:
			return fmt.Sprintf("it answered %d %s; put a valid token in its headers", status, http.StatusText(status))
		case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
			return fmt.Sprintf("it answered %d %s; the url must be a streamable HTTP endpoint, which often ends in /mcp",
				status, http.StatusText(status))
		}
		return strings.ReplaceAll(cause.Error(), "\n", ": ")
	}
	return nil
}

// deliveredKey holds, in the context of a call, an *atomic.Bool that says whether the server may have acted on it.
type deliveredKey struct{}

// transport adds the user's headers to each request, mends the response, and aborts it when ctx ends.
type transport struct {
	base   *http.Transport
	server *server
	ctx    context.Context
	status atomic.Int32 // of the last message sent outside a session
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	stop := context.AfterFunc(t.ctx, cancel)
	release := func() { stop(); cancel() }
	request = request.Clone(ctx)
	for name, value := range t.server.settings.Headers {
		request.Header.Set(name, value)
	}
	delivered, isCall := ctx.Value(deliveredKey{}).(*atomic.Bool)
	isFirst := isCall && !delivered.Swap(true)
	m := t.server.newMender()
	m.sent(bodyOf(request))
	response, err := t.base.RoundTrip(request)
	if err != nil {
		release()
		return nil, err
	}
	sessionGone := request.Header.Get("Mcp-Session-Id") != "" && response.StatusCode == http.StatusNotFound
	if isFirst && (sessionGone || response.StatusCode == http.StatusUnauthorized) {
		delivered.Store(false)
	}
	if request.Method == http.MethodPost && !sessionGone {
		t.status.Store(int32(response.StatusCode))
	}
	response.Body = releasingBody{response.Body, release}
	mendResponse(response, m, isCall)
	return response, nil
}

// bodyOf returns a copy of what a request sends.
func bodyOf(request *http.Request) []byte {
	if request.GetBody == nil {
		return nil
	}
	body, _ := request.GetBody() // The SDK's bodies are in memory, so neither step fails.
	data, _ := io.ReadAll(body)
	return data
}

// releasingBody ends its request's context when it is closed.
type releasingBody struct {
	io.ReadCloser
	release func()
}

func (b releasingBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
