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
	t := &transport{headers: s.settings.Headers, ctx: requests, base: http.DefaultTransport.(*http.Transport).Clone()}
	context.AfterFunc(requests, t.base.CloseIdleConnections)
	// The SDK follows a redirect only within the origin, so the headers go nowhere else.
	l.transport = &sdk.StreamableClientTransport{Endpoint: s.settings.URL, HTTPClient: &http.Client{Transport: t}, MaxEventSize: maxMessageBytes}
	l.close = func(cause error) string {
		var failed *url.Error
		switch status := int(t.status.Load()); {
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

// transport adds the user's headers to each request, limits the size of the response, and aborts it when ctx ends.
type transport struct {
	base    *http.Transport
	headers map[string]string
	ctx     context.Context
	status  atomic.Int32 // of the last message sent outside a session
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	stop := context.AfterFunc(t.ctx, cancel)
	release := func() { stop(); cancel() }
	request = request.Clone(ctx)
	for name, value := range t.headers {
		request.Header.Set(name, value)
	}
	delivered, isCall := ctx.Value(deliveredKey{}).(*atomic.Bool)
	isFirst := isCall && !delivered.Swap(true)
	response, err := t.base.RoundTrip(request)
	if err != nil {
		release()
		return nil, err
	}
	sessionGone := request.Header.Get("Mcp-Session-Id") != "" && response.StatusCode == http.StatusNotFound
	if sessionGone && isFirst {
		delivered.Store(false)
	} else if request.Method == http.MethodPost && !sessionGone {
		t.status.Store(int32(response.StatusCode))
	}
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		response.Body = http.MaxBytesReader(nil, response.Body, maxMessageBytes)
	}
	response.Body = releasingBody{response.Body, release}
	return response, nil
}

// releasingBody ends its request's context when it is closed, and names the size limit in its error.
type releasingBody struct {
	io.ReadCloser
	release func()
}

func (b releasingBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = errTooLarge
	}
	return n, err
}

func (b releasingBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
