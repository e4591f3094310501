package llm_test

import (
	"testing"

	"agent-ls/internal/llm"
	"agent-ls/internal/llm/wire"
	"agent-ls/internal/testing/llmtest"
)

// Anthropic answers "all content must be type `text` if `is_error` is true", to every later request as well.
func TestImagesOfAFailedCallFollowTheResults(t *testing.T) {
	reply := llm.Message{Role: llm.RoleAssistant, Calls: []llm.Call{{ID: "A", Name: "read"}, {ID: "B", Name: "read"}}}
	results := answer(reply)
	results.Results[0].IsError, results.Results[0].Images = true, []llm.Image{{MediaType: "image/png", Data: "AAAA"}}
	var sent string
	mustAsk(t, adapter(llmtest.Anthropic, canned(t, fixed(events(`{"type":"message_stop"}`)), &sent)), user("hi"), reply, results)
	wantIn(t, sent, `[{"content":"result of read","is_error":true,"tool_use_id":"A","type":"tool_result"},`+
		`{"content":"result of read","tool_use_id":"B","type":"tool_result"},{"text":"Images from the failed call A:","type":"text"},`,
		`"data":"AAAA"`)
}

// These are Gemini's and Z.ai's words for a reply that was stopped early.
func TestUnusualFinishReasonsRunNoCall(t *testing.T) {
	finish := func(reason string) outcome {
		stream := events(chatDelta(`{"tool_calls":[{"id":"A","function":{"name":"read"}}]}`), `{"choices":[{"finish_reason":"`+reason+`"}]}`, "[DONE]")
		return ask(t, adapter(llmtest.Chat, canned(t, fixed(stream), nil)), request(user("hi")))
	}
	for _, reason := range []string{"content_filter: PROHIBITED_CONTENT", "sensitive"} {
		if o := finish(reason); o.Stop != llm.StopRefusal || len(o.Message.Calls) > 0 {
			t.Errorf("%s: got %+v", reason, o)
		}
	}
	wantError(t, finish("model_context_window_exceeded").err, llm.ReasonContextOverflow)
	if o := finish("network_error"); o.err == nil || len(o.notices) != wire.MaxRetries {
		t.Errorf("got %+v, want a failure after retries", o)
	}
}

func TestMoonshotUsageIsCounted(t *testing.T) {
	const usage = `"usage":{"prompt_tokens":100,"completion_tokens":5,"total_tokens":105,"cached_tokens":90}`
	for _, last := range []string{`{"choices":[{"finish_reason":"stop",` + usage + `}]}`, `{"choices":[],` + usage + `}`} {
		got := mustAsk(t, adapter(llmtest.Chat, canned(t, fixed(events(last, "[DONE]")), nil)), user("hi")).Usage
		if want := (llm.Usage{Input: 100, Cached: 90, Output: 5}); got != want {
			t.Errorf("%s: got %+v, want %+v", last, got, want)
		}
	}
}
