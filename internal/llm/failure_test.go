package llm_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"agent-ls/internal/llm"
	"agent-ls/internal/llm/wire"
	"agent-ls/internal/testing/llmtest"
)

func TestFailuresNameTheirFix(t *testing.T) {
	const again = wire.MaxRetries
	for _, c := range []struct {
		step    llmtest.Step
		reason  llm.Reason
		retries int
		phrases []string
	}{
		{llmtest.Fails(401, "bad key "+llmtest.Key), llm.ReasonAuth, 0, []string{"TEST_KEY", "!" + llmtest.Key}},
		{llmtest.Fails(401, strings.Repeat("x", 490)+llmtest.Key), llm.ReasonAuth, 0, []string{"!sk-test"}},
		{llmtest.Raw(400, `[{"error":{"code":400,"message":"API key not valid."}}]`), llm.ReasonAuth, 0, nil},
		{llmtest.Raw(400, `{"code":"invalid-argument","error":"Incorrect API key provided."}`), llm.ReasonAuth, 0, nil},
		{llmtest.Fails(404, "No endpoints found that support tool use."), llm.ReasonProvider, 0, []string{"can call tools", "!base_url"}},
		{llmtest.Fails(404, "No endpoints found for a/b."), llm.ReasonNotFound, 0, []string{`no model "scripted"`}},
		{llmtest.Raw(400, `{"error":"The number of tokens to keep from the initial prompt is greater than the context length"}`), llm.ReasonContextOverflow, 0, nil},
		{llmtest.Fails(400, "The decoder prompt (length 9) is longer than the maximum model length, with image tokens"), llm.ReasonContextOverflow, 0, nil},
		{llmtest.Fails(402, "pay"), llm.ReasonQuota, 0, []string{"Add credit"}},
		{llmtest.Raw(429, `{"error":{"type":"insufficient_quota"}}`), llm.ReasonQuota, 0, nil},
		{llmtest.Raw(429, `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`), llm.ReasonQuota, 0, nil},
		{llmtest.Raw(429, `{"error":{"type":"rate_limit_error","details":{"error_code":"contract_spend_limit_reached"}}}`), llm.ReasonQuota, 0, nil},
		{llmtest.Raw(400, `{"error":{"details":{"error_code":"request_json_values_limit_exceeded"}}}`), llm.ReasonContextOverflow, 0, nil},
		{llmtest.Fails(429, "You exceeded your quota per minute"), llm.ReasonRateLimit, again, nil},
		{llmtest.Fails(429, "later").WithHeader("Retry-After", "3600"), llm.ReasonRateLimit, 0, []string{"in 1h0m0s"}},
		{llmtest.Fails(404, "model: scripted"), llm.ReasonNotFound, 0, []string{`no model "scripted"`}},
		{llmtest.Raw(404, "404 page not found"), llm.ReasonNotFound, 0, []string{"providers.test.base_url"}},
		{llmtest.Fails(529, "Overloaded"), llm.ReasonProvider, again, []string{"Overloaded"}},
		{llmtest.Fails(500, "no").WithHeader("X-Should-Retry", "false"), llm.ReasonProvider, 0, nil},
		{llmtest.Fails(400, "odd").WithHeader("X-Should-Retry", "true"), llm.ReasonProvider, again, nil},
		{llmtest.Fails(500, "tools param requires --jinja flag"), llm.ReasonProvider, 0, []string{"Start llama-server with --jinja"}},
		{llmtest.Raw(502, "<html><title>Bad &amp; gone</title><script>x</script>"), llm.ReasonProvider, again, []string{"Bad & gone", "!script"}},
		{llmtest.Raw(200, "\n<!doctype html><title>Sign in</title>"), llm.ReasonProvider, 0, []string{"Sign in", "base_url"}},
		{llmtest.Raw(200, `{"error":"not\u001b[2J today"}`), llm.ReasonProvider, 0, []string{"today", "!\x1b"}},
		{llmtest.Raw(422, `{"detail":[{"msg":"Extra inputs","loc":["body","foo"]}]}`), llm.ReasonProvider, 0, []string{"Extra inputs: body: foo"}},
		{llmtest.Raw(200, "data: {not json\n\n"), llm.ReasonProvider, again, []string{"not valid JSON"}},
		{llmtest.Raw(200, ""), llm.ReasonNetwork, again, []string{"broke off"}},
		{llmtest.Raw(200, events(`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`)), llm.ReasonProvider, again, []string{"Overloaded"}},
		{llmtest.Raw(200, "event: error\n"+events(`{"type":"error","code":"rate_limit_exceeded","message":"Slow"}`)), llm.ReasonRateLimit, again, nil},
		{llmtest.Fails(413, "big"), llm.ReasonContextOverflow, 0, nil},
		{llmtest.Fails(400, "The input token count (9) exceeds the maximum"), llm.ReasonContextOverflow, 0, nil},
		{llmtest.Raw(500, `{"error":{"type":"exceed_context_size_error","n_ctx":4096}}`), llm.ReasonContextOverflow, 0, nil},
	} {
		eachAPI(t, func(t *testing.T, api string) {
			p, _ := scripted(t, api, slices.Repeat([]llmtest.Step{c.step}, c.retries+1)...)
			o := ask(t, p, request(user("hi")))
			wantError(t, o.err, c.reason, c.phrases...)
			if len(o.notices) != c.retries {
				t.Errorf("%v: got the notices %q, want %d", o.err, o.notices, c.retries)
			}
		})
	}
}

func TestOverflowIsRecognised(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		p, server := scripted(t, api)
		server.LimitTokens(10)
		wantError(t, ask(t, p, request(user("hi"))).err, llm.ReasonContextOverflow)
	})
}

func TestStreamCutAnywhereIsRetried(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		p, server := scripted(t, api)
		for at := 0; at < 3000; at += 37 {
			server.Script(llmtest.Says("lost words").Calls("read", `{"lost":1}`).CutAt(at), llmtest.Says("whole"))
			if o := mustAsk(t, p, user("hi")); o.Message.Text != "whole" || o.Stop != llm.StopEnd || len(o.notices) != 1 {
				t.Fatalf("cut at %d: got %+v", at, o)
			}
		}
	})
}

func TestDeltasComeAtOnceAndCancelKeepsThem(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		deltas := make(chan string, 1)
		deltas <- "first"
		p, _ := scripted(t, api, llmtest.Streams(deltas))
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		reply, err := p.Stream(ctx, request(user("hi")), func(llm.Chunk) { cancel() })
		if !errors.Is(err, context.Canceled) || reply.Message.Text != "first" {
			t.Errorf("got %+v, %v", reply, err)
		}
	})
}

func TestRefusedFeaturesAreDroppedForGood(t *testing.T) {
	for _, c := range []struct{ api, refusal, phrase string }{
		{llmtest.Anthropic, "adaptive thinking is not supported on this model", "!adaptive"},
		{llmtest.Anthropic, "max_tokens: 32000 > 8192, which is the maximum", `"max_tokens":8192`},
		{llmtest.Responses, "Your organization must be verified to generate reasoning summaries", "!summary"},
		{llmtest.Chat, "Unknown field stream_options", "!stream_options"},
		{llmtest.Chat, "Function tools with reasoning_effort are not supported", `"reasoning_effort":"none"`},
	} {
		p, server := scripted(t, c.api, llmtest.Fails(400, c.refusal), llmtest.Says("one"), llmtest.Says("two"))
		mustAsk(t, p, user("hi"))
		mustAsk(t, p, user("hi"))
		wantIn(t, string(server.Requests()[2].Raw), c.phrase)
	}
}

func TestRefusedSummaryKeepsTheChosenEffort(t *testing.T) {
	server := llmtest.Start(t, llmtest.Fails(400, "Your organization must be verified to generate reasoning summaries"), llmtest.Says("ok"))
	client := newClient(t, server.URL)
	client.ReasoningEffort = "high"
	mustAsk(t, adapter(llmtest.Responses, client), user("hi"))
	wantIn(t, string(server.Requests()[1].Raw), `"reasoning":{"effort":"high"}`)
}

// Under a name of the user's own, or behind a gateway, only the refusal tells what a server needs.
func TestMissingReasoningIsFilledInAndTheRestKept(t *testing.T) {
	own := events(chatDelta(`{"reasoning_content":"Hm.","tool_calls":[{"id":"own","extra_content":{"signed":1},"function":{"name":"read"}}]}`), "[DONE]")
	foreign := llm.Message{Role: llm.RoleAssistant, Calls: []llm.Call{{ID: "foreign", Name: "read"}}}
	for refusal, filled := range map[string]string{
		"thinking is enabled but reasoning_content is missing in assistant tool call message": `"reasoning_content":" "`,
		"The reasoning content in the thinking mode must be passed back to the API.":          `"reasoning_content":" "`,
		"Function call is missing a thought_signature in functionCall parts.":                 "skip_thought_signature_validator",
	} {
		p, server := scripted(t, llmtest.Chat, llmtest.Raw(200, own), llmtest.Fails(400, refusal), llmtest.Says("ok"))
		history := []llm.Message{user("hi"), foreign, answer(foreign)}
		reply := mustAsk(t, p, history...).Message
		if mustAsk(t, p, append(history, reply, answer(reply))...).OpaqueRejected {
			t.Errorf("%q cost the model its own reasoning", refusal)
		}
		wantIn(t, string(server.Requests()[2].Raw), filled, `"reasoning_content":"Hm."`, `"signed":1`)
	}
}

func TestRefusedImageDoesNotEndTheConversation(t *testing.T) {
	for refusal, status := range map[string]int{
		"image input is not supported":                        500,
		"this model is missing data required for image input": 500,
		"No endpoints found that support image input":         404,
		"messages[1].content must be a string":                400,
	} {
		p, server := scripted(t, llmtest.Chat, llmtest.Fails(status, refusal), llmtest.Says("ok"))
		o := mustAsk(t, p, llm.Message{Role: llm.RoleUser, Text: "look", Images: picture})
		wantIn(t, strings.Join(o.notices, ""), "Going on without it")
		wantIn(t, string(server.Requests()[1].Raw), "image was left out", "!"+picture[0].Data)
	}
}

func TestLastEventNeedsNoLineEnd(t *testing.T) {
	for api, last := range map[string]string{
		llmtest.Anthropic: `{"type":"message_stop"}`, llmtest.Responses: `{"type":"response.completed"}`, llmtest.Chat: "[DONE]",
	} {
		for _, end := range []string{"", "\n", "\r\n"} {
			mustAsk(t, adapter(api, canned(t, fixed("data: "+last+end), nil)), user("hi"))
		}
		o := ask(t, adapter(api, canned(t, fixed("data: "+last[:len(last)-1]), nil)), request(user("hi")))
		wantError(t, o.err, llm.ReasonNetwork, "broke off")
	}
}

func TestKeyDoesNotFollowARedirect(t *testing.T) {
	elsewhere := llmtest.Start(t)
	front := httptest.NewServer(http.RedirectHandler(elsewhere.URL+"/v1/messages", http.StatusTemporaryRedirect))
	defer front.Close()
	o := ask(t, adapter(llmtest.Anthropic, newClient(t, front.URL)), request(user("hi")))
	wantError(t, o.err, llm.ReasonProvider, "redirects to "+elsewhere.URL)
	if len(elsewhere.Requests()) > 0 {
		t.Error("the request was sent on")
	}
}

// The tests below run on synctest's clock, so nothing really waits.

func TestWaitsAsLongAsAsked(t *testing.T) {
	for _, c := range []struct {
		header http.Header
		body   string
		wait   time.Duration
	}{
		{http.Header{"Retry-After": {"7"}}, "", 7 * time.Second},
		{http.Header{"Retry-After": {"7"}, "Retry-After-Ms": {"1500"}}, "", 1500 * time.Millisecond},
		{http.Header{"Retry-After": {"Sat, 01 Jan 2000 00:00:09 GMT"}}, "", 9 * time.Second},
		{http.Header{"Retry-After": {"NaN"}}, `[{"error":{"details":[{"retryDelay":"11s"}]}}]`, 11 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			start, client := time.Now(), newClient(t, "http://model.invalid")
			client.HTTP.Transport = transport(func(*http.Request) (*http.Response, error) {
				if time.Since(start) == 0 {
					return &http.Response{StatusCode: http.StatusTooManyRequests, Header: c.header, Body: io.NopCloser(strings.NewReader(c.body))}, nil
				}
				return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(events("[DONE]")))}, nil
			})
			o := mustAsk(t, adapter(llmtest.Chat, client), user("hi"))
			wantIn(t, o.notices[0], "Retry 1 in "+c.wait.String())
			if time.Since(start) != c.wait {
				t.Errorf("waited %s, want %s", time.Since(start), c.wait)
			}
		})
	}
}

func TestDeadEndpointIsReportedSoon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, client := time.Now(), newClient(t, "http://me:password@model.invalid")
		client.HTTP.Transport = transport(func(*http.Request) (*http.Response, error) { return nil, errors.New("connection refused") })
		o := ask(t, adapter(llmtest.Chat, client), request(user("hi")))
		wantError(t, o.err, llm.ReasonNetwork, "connection refused", "http://model.invalid/v1", "!password")
		if waited := time.Since(start); waited < time.Second || waited > 1500*time.Millisecond {
			t.Errorf("backed off for %s", waited)
		}
	})
}

func TestOnlySilenceTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := newClient(t, "http://model.invalid")
		pause := 9 * time.Minute
		client.HTTP.Transport = transport(func(r *http.Request) (*http.Response, error) {
			body, w := io.Pipe()
			go func() {
				for _, data := range []string{": ping\n\n", events(chatDelta(`{"content":"a"}`)), events("[DONE]")} {
					select {
					case <-time.After(pause):
						_, _ = io.WriteString(w, data)
					case <-r.Context().Done():
						w.CloseWithError(r.Context().Err())
					}
				}
			}()
			return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
		})
		p := adapter(llmtest.Chat, client)
		slowEditor := func(chunk llm.Chunk) {
			<-time.After(time.Hour)
			if chunk.Kind == llm.ChunkRetry {
				t.Error(chunk.Text)
			}
		}
		if _, err := p.Stream(t.Context(), request(user("hi")), slowEditor); err != nil {
			t.Fatal(err)
		}
		pause = 11 * time.Minute
		wantError(t, ask(t, p, request(user("hi"))).err, llm.ReasonNetwork, "nothing for 10m0s", "idle_timeout")
	})
}
