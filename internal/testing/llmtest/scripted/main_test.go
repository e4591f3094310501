package main

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"agent-ls/internal/testing/llmtest"
)

func TestControlEndpoint(t *testing.T) {
	c := &control{model: llmtest.New()}
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	t.Cleanup(func() { c.model.Close() })
	open := func(method, path, body string) io.ReadCloser {
		request, err := http.NewRequestWithContext(t.Context(), method, server.URL+path, strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		response, err := server.Client().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { response.Body.Close() })
		return response.Body
	}
	readUntil := func(r io.Reader, want string) {
		t.Helper()
		for lines := bufio.NewScanner(r); lines.Scan(); {
			if strings.Contains(lines.Text(), want) {
				return
			}
		}
		t.Fatalf("the answer lacks %s", want)
	}
	readUntil(open("GET", "/control/settings", ""), server.URL+"/v1")
	readUntil(open("POST", "/control/steps", `[{"txt":"a"}]`), "unknown object member")
	open("POST", "/control/steps", `[{"text":"early","calls":[{"name":"late","arguments":{"a":1}}],"hold":true}]`)
	stream := open("POST", "/v1/chat/completions", `{"model":"m","stream":true,"messages":[{"role":"user","content":"hi"}]}`)
	readUntil(stream, "early")
	readUntil(open("GET", "/control/requests?wait=1", ""), `{"role":"user","text":"hi"}`)
	open("POST", "/control/release", "")
	readUntil(stream, "late")
	open("POST", "/v1/messages", "{}")
	readUntil(open("GET", "/control/faults", ""), "was refused")
	open("POST", "/control/reset", "")
	readUntil(open("GET", "/control/faults", ""), "[]")
}
