// Package wire holds what the adapters share: HTTP, server-sent events, retries, the meaning of failures, and the
// repair of a history so that any provider accepts it. An adapter describes its API as a Format and passes that to
// Client.Stream in retry.go, which is where to start reading.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/text"
)

// Limits on what a provider may send.
const (
	MaxEventBytes   = 16 << 20
	MaxReplyBytes   = 16 << 20
	MaxCalls        = 512
	maxListingBytes = 32 << 20
	maxErrorBytes   = 64 << 10
)

// Server says how to reach a provider.
type Server struct {
	// Name is the provider's name in the settings.
	Name string
	URL  *url.URL
	// OtherURL, if set, is tried when URL answers 404: users write a base URL with or without /v1.
	OtherURL *url.URL
	// Header is sent with every request, and includes the key.
	Header http.Header
	// Renew, if set, returns Header with a fresh key.
	Renew func(context.Context) (http.Header, error)
	// KeySource and URLSource name the setting or variable that each came from, for error messages.
	KeySource, URLSource string
	HTTP                 *http.Client
	// Redact removes keys from a message.
	Redact func(string) string

	useOtherURL, keyWorked atomic.Bool
	renewedHeader          atomic.Pointer[http.Header]
}

// Client sends the requests for one model.
type Client struct {
	*Server
	Model           string
	MaxOutputTokens int
	ReasoningEffort string
	ExtraBody       map[string]any
	// IdleTimeout is how long the provider may send nothing. Zero means ten minutes.
	IdleTimeout time.Duration

	refused sync.Map // optional fields that this model has refused
}

// EffortFor returns the reasoning effort of a request, or "" to leave it to the model.
func (c *Client) EffortFor(req llm.Request) string { return cmp.Or(req.Effort, c.ReasoningEffort) }

// NewHTTPClient returns a client that obeys the proxy variables, and trusts the authorities in
// certFile, if any, beside the system's.
func NewHTTPClient(certFile string) (*http.Client, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if certFile != "" {
		raw, err := os.ReadFile(certFile)
		if err != nil {
			return nil, fmt.Errorf("SSL_CERT_FILE cannot be read: %w", err)
		}
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		// Windows tools save the file with a BOM, or as UTF-16.
		if pem, _, err := text.Decode(raw); err != nil || !roots.AppendCertsFromPEM([]byte(pem)) {
			return nil, fmt.Errorf("SSL_CERT_FILE (%s) holds no certificate in PEM format", certFile)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return &http.Client{Transport: transport, CheckRedirect: stayOnServer}, nil
}

// stayOnServer keeps the key and the user's code from following a redirect to another place.
func stayOnServer(next *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) > 5 || next.Method != first.Method || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}

// Query makes one request outside a chat, such as for a list of models, and decodes the answer. It is a POST if there
// is a body. The path is relative to the base URL, and may hold a query. The error is an *llm.Error.
func (s *Server) Query(ctx context.Context, path string, body Object, answer any) error {
	var payload []byte
	if body != nil {
		payload, _ = json.Marshal(body) // Its values are strings and booleans, which always encode.
	}
	response, failure := s.send(ctx, path, payload)
	if failure != nil {
		return s.explain(failure, "")
	}
	defer response.Body.Close()
	raw, err := io.ReadAll(io.LimitReader(response.Body, maxListingBytes+1))
	switch {
	case err != nil:
		return s.explain(&Failure{kind: kindUnreachable, cause: err}, "")
	case len(raw) > maxListingBytes:
		return s.explain(overLimit("an answer", maxListingBytes), "")
	case json.Unmarshal(raw, answer) != nil:
		return s.explain(unexpectedBody(raw), "")
	}
	return nil
}

// send makes one request, and treats any status of 300 or more as a failure. If URL has no such path it tries
// OtherURL, and goes on using that if it works.
func (s *Server) send(ctx context.Context, path string, body []byte) (*http.Response, *Failure) {
	if s.useOtherURL.Load() {
		return s.sendTo(ctx, s.OtherURL, path, body)
	}
	response, failure := s.sendTo(ctx, s.URL, path, body)
	if failure == nil || s.OtherURL == nil || !failure.wrongPath() {
		return response, failure
	}
	response, otherFailure := s.sendTo(ctx, s.OtherURL, path, body)
	if otherFailure != nil && otherFailure.wrongPath() {
		return nil, failure
	}
	s.useOtherURL.Store(otherFailure == nil)
	return response, otherFailure
}

func (s *Server) sendTo(ctx context.Context, base *url.URL, path string, body []byte) (*http.Response, *Failure) {
	relative, err := url.Parse(path)
	if err != nil {
		return nil, &Failure{Message: err.Error()}
	}
	target := base.JoinPath(relative.Path)
	if target.RawQuery == "" {
		target.RawQuery = relative.RawQuery
	}
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, &Failure{kind: kindUnreachable, cause: err}
	}
	request.Header.Set("User-Agent", "agent-ls")
	request.Header.Set("Content-Type", "application/json")
	maps.Copy(request.Header, s.header())
	response, err := s.HTTP.Do(request)
	if err != nil {
		return nil, &Failure{kind: kindUnreachable, cause: err}
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	// A read error is ignored, as the status alone can explain the failure.
	raw, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	failure := ParseFailure(raw)
	failure.Status, failure.header = response.StatusCode, response.Header
	return nil, failure
}
