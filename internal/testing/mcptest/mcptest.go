// Package mcptest is a scripted MCP server on loopback. It uses no SDK, so it can say what no SDK would. Start at Start.
//
// One server is reached over each of the Transports. For stdio, the test binary runs again as a relay to it.
package mcptest

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"agent-ls/internal/json"
)

// Transports lists the ways to reach a Server: a program, and HTTP that answers with JSON or with events.
func Transports() []string { return []string{"stdio", "json", "events"} }

const relayVariable = "AGENT_LS_TEST_MCP_RELAY"

func init() {
	url := os.Getenv(relayVariable)
	if url == "" {
		return
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if response, err := http.Post(url, "application/json", strings.NewReader(lines.Text())); err == nil {
			_, _ = io.Copy(os.Stdout, response.Body)
			response.Body.Close()
		}
	}
	os.Exit(0)
}

// Handler answers a request's params with the JSON of a result, or with Raw or Status.
type Handler func(params json.RawMessage) string

// Raw is an answer of whole messages, one a line, in which $ID stands for the request's id.
func Raw(messages ...string) string { return "raw " + strings.Join(messages, "\n") }

// Status is an answer of an HTTP error.
func Status(code int) string { return fmt.Sprint("status ", code) }

// Server is safe for concurrent use.
type Server struct {
	url string

	mu       sync.Mutex
	handlers map[string]Handler
	counts   map[string]int
}

// Start starts a server with the given tools, as for SetTools. Each call is answered with its own params.
func Start(t testing.TB, tools ...string) *Server {
	s := &Server{handlers: map[string]Handler{}, counts: map[string]int{}}
	s.Announce(`"capabilities":{"tools":{},"prompts":{},"resources":{}}`)
	s.SetTools(tools...)
	s.Handle("tools/call", func(params json.RawMessage) string { return Text(string(params)) })
	web := httptest.NewServer(s)
	t.Cleanup(web.Close)
	s.url = web.URL
	return s
}

// Text is the result of a call that returns one text.
func Text(text string) string {
	quoted, _ := json.Marshal(text)
	return `{"content":[{"type":"text","text":` + string(quoted) + `}]}`
}

// Announce sets the members of the handshake's result, beside the versions.
func (s *Server) Announce(members string) {
	s.Answer("initialize", `{"protocolVersion":"2025-11-25","serverInfo":{"name":"scripted","version":"1"},`+members+`}`)
}

// SetTools replaces the tools. Each is a name, or the JSON of a whole tool.
func (s *Server) SetTools(tools ...string) {
	var listed []string
	for _, tool := range tools {
		if !json.Valid([]byte(tool)) && !strings.HasPrefix(tool, "{") {
			tool = fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object"}}`, tool)
		}
		listed = append(listed, tool)
	}
	s.Answer("tools/list", `{"tools":[`+strings.Join(listed, ",")+`]}`)
}

// Answer sets a method's answer.
func (s *Server) Answer(method, answer string) {
	s.Handle(method, func(json.RawMessage) string { return answer })
}

// Handle sets a method's handler.
func (s *Server) Handle(method string, handler Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers[method] = handler
}

// Count says how often a method was requested.
func (s *Server) Count(method string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts[method]
}

// Settings returns the value of mcp.NAME that reaches the server over a transport.
func (s *Server) Settings(transport string) map[string]any {
	if transport == "stdio" {
		self, _ := os.Executable()
		return map[string]any{"command": []string{self}, "env": map[string]string{relayVariable: s.url + "/json"}}
	}
	return map[string]any{"url": s.url + "/" + transport}
}

// ServeHTTP answers with events at the path /events, and with JSON at any other.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		ID, Params json.RawMessage
		Method     string
	}
	if body, _ := io.ReadAll(r.Body); json.Unmarshal(body, &request) != nil {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	} else if request.ID == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	s.mu.Lock()
	handler := s.handlers[request.Method]
	s.counts[request.Method]++
	s.mu.Unlock()
	answer := Raw(`{"jsonrpc":"2.0","id":$ID,"error":{"code":-32601,"message":"Unknown method"}}`)
	if handler != nil {
		answer = handler(request.Params)
	}
	var status int
	if _, err := fmt.Sscanf(answer, "status %d", &status); err == nil {
		http.Error(w, "<html>Sorry</html>", status)
		return
	}
	messages, isRaw := strings.CutPrefix(answer, "raw ")
	if !isRaw {
		messages = `{"jsonrpc":"2.0","id":$ID,"result":` + answer + `}`
	}
	format, mediaType := "%s\n", "application/json"
	if r.URL.Path == "/events" {
		format, mediaType = "event: message\r\ndata: %s\r\n\r\n", "text/event-stream"
	}
	w.Header().Set("Content-Type", mediaType)
	for message := range strings.SplitSeq(strings.ReplaceAll(messages, "$ID", string(request.ID)), "\n") {
		fmt.Fprintf(w, format, message)
	}
}
