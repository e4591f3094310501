package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"time"
)

// format holds the stream events of one API. Package llmtest is not used, because it validates each request and that
// would be timed too.
type format struct {
	api string
	// begin and end surround the deltas of a text reply. delta is a Printf format for text that needs no escaping.
	begin, delta, end string
	// read is a whole reply that calls file_read; as a Printf format it takes the call's id and the path.
	read string
}

func events(data ...string) (stream string) {
	for _, event := range data {
		stream += "data: " + event + "\n\n"
	}
	return stream
}

func formats() []format {
	const arguments = `"{\"path\":\"%[2]s\"}"`
	const started = `{"type":"message_start","message":{}}`
	const completed = `{"type":"response.completed","response":{"status":"completed"}}`
	const call = `"output_index":0,"item":{"type":"function_call","call_id":"%[1]s","name":"file_read","arguments":`
	stopped := func(reason string) string {
		return events(`{"type":"content_block_stop","index":0}`,
			`{"type":"message_delta","delta":{"stop_reason":"`+reason+`"}}`, `{"type":"message_stop"}`)
	}
	return []format{{
		api:   "anthropic",
		begin: events(started, `{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`),
		delta: events(`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"%s"}}`),
		end:   stopped("end_turn"),
		read: events(started,
			`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"%[1]s","name":"file_read"}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":`+arguments+`}}`,
		) + stopped("tool_use"),
	}, {
		api:   "openai-responses",
		begin: events(`{"type":"response.output_item.added","output_index":0,"item":{"type":"message","role":"assistant"}}`),
		delta: events(`{"type":"response.output_text.delta","output_index":0,"delta":"%s"}`),
		end:   events(completed),
		read: events(`{"type":"response.output_item.added",`+call+`""}}`,
			`{"type":"response.output_item.done",`+call+arguments+`}}`, completed),
	}, {
		api:   "openai-chat",
		begin: events(`{"choices":[{"index":0,"delta":{"role":"assistant"}}]}`),
		delta: events(`{"choices":[{"index":0,"delta":{"content":"%s"}}]}`),
		end:   events(`{"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`, "[DONE]"),
		read: events(`{"choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"%[1]s",`+
			`"function":{"name":"file_read","arguments":`+arguments+`}}]}}]}`,
			`{"choices":[{"index":0,"delta":{},"finish_reason":"tool_calls"}]}`, "[DONE]"),
	}}
}

// exchange is one request to the model.
type exchange struct {
	body    []byte
	arrived time.Time
	left    <-chan struct{} // closed when agent-ls drops the request
	w       http.ResponseWriter
}

// send writes events to the response, and returns the time just before they went out.
func (e exchange) send(stream string) time.Time {
	sent := time.Now()
	_, _ = io.WriteString(e.w, stream)
	_ = http.NewResponseController(e.w).Flush()
	return sent
}

// startProvider serves a model on loopback that answers each request with reply. It also returns the provider's settings.
func startProvider(reply func(exchange)) (*httptest.Server, object) {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/", func(w http.ResponseWriter, r *http.Request) {
		body := bytes.NewBuffer(make([]byte, 0, r.ContentLength+bytes.MinRead))
		if _, err := body.ReadFrom(r.Body); err == nil {
			w.Header().Set("Content-Type", "text/event-stream")
			reply(exchange{body.Bytes(), time.Now(), r.Context().Done(), w})
		}
	})
	model := httptest.NewServer(mux)
	return model, object{"base_url": model.URL + "/v1", "api_key": "sk-bench-0123456789abcdef", "context_window": 1_000_000}
}

// withModel starts agent-ls with such a model, and then calls use.
func (b *bench) withModel(dir string, f format, reply func(exchange), handle handler, use func(*client)) {
	model, provider := startProvider(reply)
	defer model.Close()
	provider["api"] = f.api
	c := b.serve(dir, object{"model": "bench/scripted", "max_steps": 1000, "providers": object{"bench": provider}}, handle)
	defer c.close()
	err := attempt(func() { use(c) })
	require(err == nil, "%s: %w", f.api, err)
}
