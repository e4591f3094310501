// Package llmtest is a scripted model server on loopback. It speaks all three wire formats, and
// answers 400 to what the real providers refuse, so a wrong history fails a test.
//
// A test calls Start with a Step for each request that it expects; step.go has the ways to build one.
//
// The server shares no code with the adapters. Like Anthropic, it signs the reasoning of every reply in that format,
// and refuses a signature once anything before it has changed.
package llmtest

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// The formats, named as in the settings.
const (
	Anthropic = "anthropic"
	Responses = "openai-responses"
	Chat      = "openai-chat"
)

// APIs lists the formats.
func APIs() []string { return []string{Anthropic, Responses, Chat} }

// The model and the key that Server.Settings selects.
const (
	ModelID = "test/scripted"
	Key     = "sk-test-0123456789abcdef"
)

// Model is an entry of the model listing.
type Model struct {
	ID            string
	ContextWindow int
}

// Server is safe for concurrent use.
type Server struct {
	// URL has no path; the APIs are under /v1.
	URL string

	http    *httptest.Server
	closing context.CancelFunc

	mu         sync.Mutex
	steps      []Step
	handler    func(Request) Step
	requests   []Request
	filler     func(Infill) Step
	infills    []Infill
	arrived    chan struct{} // closed and replaced at each request
	faults     []string
	models     []Model
	key        string
	tokenLimit int
	replies    int
}

// New starts a server that answers with the steps, in order.
func New(steps ...Step) *Server {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{closing: cancel, steps: slices.Clone(steps), arrived: make(chan struct{}), models: []Model{{"scripted", 200000}}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/models", s.serveModels)
	mux.Handle("POST /v1/messages", s.serve(anthropicFormat{}))
	mux.Handle("POST /v1/responses", s.serve(responsesFormat{}))
	mux.Handle("POST /v1/chat/completions", s.serve(chatFormat{}))
	for format, path := range infillPaths {
		mux.Handle("POST "+path, s.serveInfill(format))
	}
	mux.Handle("POST /beta/completions", s.serveInfill("openai")) // DeepSeek's
	s.http = httptest.NewUnstartedServer(mux)
	s.http.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	s.http.Start()
	s.URL = s.http.URL
	return s
}

// T is the part of testing.TB that Start needs.
type T interface {
	Cleanup(func())
	Errorf(format string, args ...any)
}

// Start is New for a test, which fails at its end if there were Faults.
func Start(t T, steps ...Step) *Server {
	s := New(steps...)
	t.Cleanup(func() {
		s.Close()
		for _, fault := range s.Faults() {
			t.Errorf("model server: %s", fault)
		}
	})
	return s
}

// Close ends held steps and stops the server.
func (s *Server) Close() {
	s.closing()
	s.http.Close()
}

// CloseConnections drops the connections that clients keep open, as providers do after a while.
func (s *Server) CloseConnections() { s.http.CloseClientConnections() }

// Settings returns initializationOptions that select this server, as ModelID, in one format.
func (s *Server) Settings(api string) map[string]any {
	return object{"model": ModelID, "providers": object{"test": object{"api": api, "base_url": s.URL + "/v1", "api_key": Key}}}
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// Script appends steps.
func (s *Server) Script(steps ...Step) { s.locked(func() { s.steps = append(s.steps, steps...) }) }

// Handle answers the requests for which no step is left. It may be called concurrently.
func (s *Server) Handle(handler func(Request) Step) { s.locked(func() { s.handler = handler }) }

// SetModels replaces the listing, which at first has "scripted" with a window of 200,000 tokens.
func (s *Server) SetModels(models ...Model) { s.locked(func() { s.models = models }) }

// RequireKey answers 401 to any other key, and quotes that key, as careless servers do.
func (s *Server) RequireKey(key string) { s.locked(func() { s.key = key }) }

// LimitTokens answers larger requests with the format's overflow error. That takes no step and is
// no fault. Zero means no limit.
func (s *Server) LimitTokens(limit int) { s.locked(func() { s.tokenLimit = limit }) }

// Requests returns the model requests so far, refused ones too.
func (s *Server) Requests() (requests []Request) {
	s.locked(func() { requests = slices.Clone(s.requests) })
	return requests
}

// Forget drops the recorded requests, for a long run.
func (s *Server) Forget() { s.locked(func() { s.requests, s.infills = nil, nil }) }

// Await returns request number n, counted from 1, once it has arrived.
func (s *Server) Await(ctx context.Context, n int) (Request, error) {
	for {
		s.mu.Lock()
		requests, arrived := s.requests, s.arrived
		s.mu.Unlock()
		if len(requests) >= n {
			return requests[n-1], nil
		}
		select {
		case <-arrived:
		case <-ctx.Done():
			return Request{}, fmt.Errorf("waiting for model request %d, with %d so far: %w", n, len(requests), ctx.Err())
		}
	}
}

// Pending counts the steps that are left.
func (s *Server) Pending() (n int) {
	s.locked(func() { n = len(s.steps) })
	return n
}

// Faults describes the requests that were invalid, or that had no step.
func (s *Server) Faults() (faults []string) {
	s.locked(func() { faults = slices.Clone(s.faults) })
	return faults
}

func (s *Server) serve(f format) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // The client left.
		}
		request := Request{Header: r.Header, Raw: body}
		step, handler, number := s.choose(f, &request, parse(f, &request))
		if handler != nil {
			step = handler(request)
		}
		respond(r.Context(), w, f, step, &request, number)
	}
}

// choose records a request, and returns the step that answers it or the handler that will make one.
func (s *Server) choose(f format, request *Request, invalid error) (step Step, handler func(Request) Step, number int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies++
	s.requests = append(s.requests, *request)
	close(s.arrived)
	s.arrived = make(chan struct{})
	switch sent := keyIn(request.Header); {
	case s.key != "" && sent != s.key:
		step = Fails(http.StatusUnauthorized, "Incorrect API key provided: "+sent)
	case invalid != nil:
		s.faults = append(s.faults, fmt.Sprintf("request %d was refused: %v", s.replies, invalid))
		step = Fails(http.StatusBadRequest, invalid.Error())
	case s.tokenLimit > 0 && request.Tokens() > s.tokenLimit:
		step = Fails(http.StatusBadRequest, f.overflow(request.Tokens(), s.tokenLimit))
	case len(s.steps) > 0:
		step, s.steps = s.steps[0], s.steps[1:]
	case s.handler != nil:
		handler = s.handler
	default:
		s.faults = append(s.faults, fmt.Sprintf("request %d has no step in the script; it ends with %.300s", s.replies, encode(request.Last())))
		step = Fails(http.StatusBadRequest, "the script has no step left")
	}
	return step, handler, s.replies
}

func keyIn(header http.Header) string {
	return header.Get("X-Api-Key") + header.Get("Api-Key") + strings.TrimPrefix(header.Get("Authorization"), "Bearer ")
}

func (s *Server) serveModels(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	models, key := s.models, s.key
	s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	if sent := keyIn(r.Header); key != "" && sent != key {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, "%s", encode(chatFormat{}.failure("Incorrect API key provided: "+sent)))
		return
	}
	entries := []object{}
	for _, model := range models {
		entry := object{"id": model.ID, "context_length": model.ContextWindow}
		if r.Header.Get("Anthropic-Version") != "" {
			adaptive := object{"thinking": object{"types": object{"adaptive": object{"supported": true}}}}
			entry = object{"id": model.ID, "max_input_tokens": model.ContextWindow, "max_tokens": maxOutputTokens, "capabilities": adaptive}
		}
		entries = append(entries, entry)
	}
	fmt.Fprintf(w, "%s", encode(object{"data": entries}))
}
