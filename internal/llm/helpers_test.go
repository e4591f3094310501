package llm_test

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/anthropic"
	"agent-ls/internal/llm/openaichat"
	"agent-ls/internal/llm/responses"
	"agent-ls/internal/llm/wire"
	"agent-ls/internal/testing/llmtest"
)

func newClient(t testing.TB, base string) *wire.Client {
	t.Helper()
	address, err := url.Parse(base + "/v1")
	if err != nil {
		t.Fatal(err)
	}
	client, err := wire.NewHTTPClient("")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.CloseIdleConnections)
	return &wire.Client{Model: "scripted", Server: &wire.Server{
		Name: "test", URL: address, HTTP: client, KeySource: "TEST_KEY", URLSource: "providers.test.base_url",
		Header: http.Header{"Anthropic-Version": {"2023-06-01"}, "X-Api-Key": {llmtest.Key}},
		Redact: strings.NewReplacer(llmtest.Key, "[redacted]").Replace,
	}}
}

func adapter(api string, client *wire.Client) llm.Provider {
	switch api {
	case llmtest.Anthropic:
		return anthropic.New(client, true)
	case llmtest.Responses:
		return responses.New(client)
	}
	return openaichat.New(client, openaichat.Common)
}

func scripted(t *testing.T, api string, steps ...llmtest.Step) (llm.Provider, *llmtest.Server) {
	server := llmtest.Start(t, steps...)
	return adapter(api, newClient(t, server.URL)), server
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// canned answers every request with a body, without a network, and keeps the newest request in sent.
func canned(t testing.TB, body func() io.Reader, sent *string) *wire.Client {
	client := newClient(t, "http://model.invalid")
	client.HTTP = &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
		raw, err := io.ReadAll(r.Body)
		if sent != nil {
			*sent = string(raw)
		}
		return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Retry-After-Ms": {"0"}}, Body: io.NopCloser(body())}, err
	})}
	return client
}

func fixed(stream string) func() io.Reader {
	return func() io.Reader { return strings.NewReader(stream) }
}

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func eachAPI(t *testing.T, test func(t *testing.T, api string)) {
	for _, api := range llmtest.APIs() {
		t.Run(api, func(t *testing.T) { test(t, api) })
	}
}

func user(text string) llm.Message { return llm.Message{Role: llm.RoleUser, Text: text} }

func answer(m llm.Message) llm.Message {
	results := llm.Message{Role: llm.RoleTool}
	for _, call := range m.Calls {
		results.Results = append(results.Results, llm.Result{CallID: call.ID, Text: "result of " + call.Name})
	}
	return results
}

func request(history ...llm.Message) llm.Request {
	tool := llm.Tool{Name: "read", Description: "Reads.", Schema: json.RawMessage(`{"type":"object"}`)}
	return llm.Request{System: "Be brief.", Tools: []llm.Tool{tool}, Messages: history, CacheKey: strings.Repeat("k", 100)}
}

type outcome struct {
	llm.Reply
	err     error
	notices []string
}

// ask also checks that the deltas since the last retry add up to the reply.
func ask(t testing.TB, p llm.Provider, req llm.Request) (o outcome) {
	t.Helper()
	var deltas [2]strings.Builder
	o.Reply, o.err = p.Stream(t.Context(), req, func(chunk llm.Chunk) {
		if chunk.Kind != llm.ChunkText && chunk.Kind != llm.ChunkReasoning {
			o.notices, deltas = append(o.notices, chunk.Text), [2]strings.Builder{}
		} else {
			deltas[chunk.Kind].WriteString(chunk.Text)
		}
	})
	if text, reasoning := deltas[llm.ChunkText].String(), deltas[llm.ChunkReasoning].String(); text != o.Message.Text || reasoning != o.Message.Reasoning {
		t.Errorf("deltas %q and %q differ from the reply %+v", text, reasoning, o.Message)
	}
	return o
}

func mustAsk(t testing.TB, p llm.Provider, history ...llm.Message) outcome {
	t.Helper()
	o := ask(t, p, request(history...))
	if o.err != nil {
		t.Fatal(o.err)
	}
	return o
}

func wantError(t *testing.T, err error, reason llm.Reason, phrases ...string) {
	t.Helper()
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || failure.Reason != reason {
		t.Fatalf("got %#v, want the reason %s", err, reason)
	}
	wantIn(t, failure.Message, phrases...)
}

// wantIn takes a phrase that starts with "!" as one that must be absent.
func wantIn(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if phrase, absent := strings.CutPrefix(phrase, "!"); strings.Contains(text, phrase) == absent {
			t.Errorf("want %q to be present=%v in %.2000s", phrase, !absent, text)
		}
	}
}
