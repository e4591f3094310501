package llm_test

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/openaichat"
	"agent-ls/internal/testing/llmtest"
)

var picture = []llm.Image{{MediaType: "image/png", Data: "aGk="}}

func TestToolRoundTrip(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		usage := llm.Usage{Input: 100, Cached: 60, Output: 7}
		p, server := scripted(t, api,
			llmtest.Says("Let me look.").Thinks("Two files.").Calls("read", `{"path":"é"}`).Calls("read", "").WithUsage(usage),
			llmtest.Says("Done."))
		first := mustAsk(t, p, user("hi"))
		want := []llm.Call{{ID: "call_1_1", Name: "read", Arguments: `{"path":"é"}`}, {ID: "call_1_2", Name: "read", Arguments: "{}"}}
		if first.Stop != llm.StopTool || first.Usage != usage || !reflect.DeepEqual(first.Message.Calls, want) {
			t.Fatalf("got %+v", first)
		}
		history := []llm.Message{user("hi"), first.Message, answer(first.Message)}
		req := request(history...)
		if second := ask(t, p, req); second.Stop != llm.StopEnd || second.Message.Text != "Done." {
			t.Errorf("got %+v", second)
		}
		history[1].Opaque = nil
		if seen := server.Requests()[1]; !reflect.DeepEqual(seen.Messages, history) || seen.System != req.System || !reflect.DeepEqual(seen.Tools, req.Tools) {
			t.Errorf("the model saw %s", seen.Raw)
		}
	})
}

func TestCutOffAndRefusedRepliesHaveNoCalls(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		for _, stop := range []llm.Stop{llm.StopLength, llm.StopRefusal} {
			p, _ := scripted(t, api, llmtest.Says("So").Calls("read", nil).Stops(stop), llmtest.Says("ok"))
			o := mustAsk(t, p, user("hi"))
			if o.Stop != stop || len(o.Message.Calls) > 0 {
				t.Errorf("got %+v", o)
			}
			mustAsk(t, p, user("hi"), o.Message, user("go on"))
		}
	})
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// The scripted server does the checking: it fails the test for any request that a real one would refuse.
func TestAnyHistoryGoesToAnyProvider(t *testing.T) {
	server := llmtest.Start(t)
	client := newClient(t, server.URL)
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		text := func() string { return pick(random, "", " \n", "words", "\xff<é>") }
		var history []llm.Message
		api := pick(random, llmtest.APIs()...)
		for range 12 {
			for range random.IntN(3) {
				history = append(history, pick(random, user(text()),
					llm.Message{Role: llm.RoleUser, Text: text(), Images: picture},
					llm.Message{Role: llm.RoleAssistant, Text: text(), Opaque: &llm.Opaque{Origin: "elsewhere", Data: json.RawMessage(`[1]`)}}))
			}
			step := llmtest.Says(text()).Thinks(pick(random, "", "Hm."))
			for range random.IntN(3) {
				step = step.Calls(pick(random, "read", "", "no such.tool"), pick(random, "", `{"a":1}`, `{"a":`, "[]", "null", `{"a":"\ud800"}`)).
					WithID(pick(random, "", "0", "functions.read:0", strings.Repeat("x", 90)))
			}
			server.Script(step)
			if random.IntN(4) == 0 {
				api = pick(random, llmtest.APIs()...)
			}
			before, _ := json.Marshal(history)
			reply := mustAsk(t, adapter(api, client), history...)
			if after, _ := json.Marshal(history); string(before) != string(after) || reply.OpaqueRejected {
				t.Fatalf("seed %d: the history was changed, or its prefix was", seed)
			}
			results := answer(reply.Message)
			for i := range results.Results {
				results.Results[i].Text, results.Results[i].Images = text(), pick(random, nil, picture)
			}
			stray := llm.Message{Role: llm.RoleTool, Results: []llm.Result{{CallID: "stray"}}}
			history = append(history, reply.Message, pick(random, results, results, stray))
		}
	}
}

func TestImagesReachTheModel(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		p, server := scripted(t, api, llmtest.Says("ok"))
		call := llm.Message{Role: llm.RoleAssistant, Calls: []llm.Call{{ID: "a", Name: "read"}}}
		results := answer(call)
		results.Results[0].Images = picture
		mustAsk(t, p, llm.Message{Role: llm.RoleUser, Images: picture}, user("look"), call, results, user("and?"))
		if raw := string(server.Requests()[0].Raw); strings.Count(raw, picture[0].Data) != 2 {
			t.Errorf("want both images in %s", raw)
		}
	})
}

func TestChangedPrefixCostsOnlyTheSignedThinking(t *testing.T) {
	server := llmtest.New(llmtest.Says("one"), llmtest.Says("two"))
	defer server.Close()
	p := adapter(llmtest.Anthropic, newClient(t, server.URL))
	first := mustAsk(t, p, user("hi"))
	second := mustAsk(t, p, user("changed"), first.Message, user("more"))
	if !second.OpaqueRejected || second.Message.Text != "two" {
		t.Errorf("got %+v", second)
	}
	wantIn(t, strings.Join(server.Faults(), ""), "bound to a different conversation")
}

func TestDialects(t *testing.T) {
	call := llm.Message{Role: llm.RoleAssistant, Reasoning: "foreign", Calls: []llm.Call{{ID: "toolu_0123456789", Name: "read"}}}
	for dialect, phrases := range map[openaichat.Dialect][]string{
		openaichat.Common:     {`"max_tokens":50`, `"include_usage":true`, `"tool_call_id":"toolu_0123456789"`, "!reasoning", "!cache_control", "!extra_content"},
		openaichat.OpenAI:     {`"max_completion_tokens":50`},
		openaichat.DeepSeek:   {`"reasoning_content":" ","role":"assistant","tool_calls"`, `"content":"said","reasoning_content":" "`},
		openaichat.Gemini:     {`"thought_signature"`},
		openaichat.Mistral:    {"!stream_options", "!toolu_", `"role":"assistant"},{"content":"next"`},
		openaichat.OpenRouter: {`{"cache_control":{"type":"ephemeral"},"text":"Be brief."`, `{"cache_control":{"type":"ephemeral"},"text":"next"`},
	} {
		server := llmtest.Start(t, llmtest.Says("ok"))
		client := newClient(t, server.URL)
		client.Model, client.MaxOutputTokens = "anthropic/claude", 50
		mustAsk(t, openaichat.New(client, dialect), user("hi"), llm.Message{Role: llm.RoleAssistant, Text: "said"}, user("so"), call, answer(call), user("next"))
		seen := server.Requests()[0]
		wantIn(t, string(seen.Raw), phrases...)
		if id := seen.Results()[0].CallID; dialect == openaichat.Mistral && len(id) != 9 {
			t.Errorf("Mistral got the id %q", id)
		}
	}
}

func TestAnthropicMarksWhatToCache(t *testing.T) {
	p, server := scripted(t, llmtest.Anthropic, llmtest.Says("ok"))
	said := llm.Message{Role: llm.RoleAssistant, Text: "said"}
	mustAsk(t, p, user("old"), said, user("previous"), said, user("newest"))
	const mark = `{"cache_control":{"type":"ephemeral"},"text":`
	wantIn(t, string(server.Requests()[0].Raw), mark+`"Be brief."`, mark+`"previous"`, mark+`"newest"`, "!"+mark+`"old"`, `"display":"summarized"`)
}

func TestExtraBodyMergesAndRemoves(t *testing.T) {
	server := llmtest.Start(t, llmtest.Says("ok"))
	client := newClient(t, server.URL)
	client.ReasoningEffort = "high"
	client.ExtraBody = map[string]any{"reasoning": map[string]any{"summary": "concise"}, "include": nil, "user": "me"}
	mustAsk(t, adapter(llmtest.Responses, client), user("hi"))
	wantIn(t, string(server.Requests()[0].Raw), `"reasoning":{"effort":"high","summary":"concise"}`, "!include", `"user":"me"`)
}

func TestExtraBodyOfAnotherTypeReplacesTheObject(t *testing.T) {
	var sent string
	client := canned(t, fixed(events(`{"type":"message_stop"}`)), &sent)
	client.ExtraBody = map[string]any{"thinking": map[string]any{"type": "disabled"}}
	mustAsk(t, adapter(llmtest.Anthropic, client), user("hi"))
	wantIn(t, sent, `"thinking":{"type":"disabled"}`)
}

func TestReplyAtTheOutputLimitIsCutOffWhateverItsStatus(t *testing.T) {
	client := newClient(t, llmtest.Start(t, llmtest.Calls("read", "").WithUsage(llm.Usage{Output: 16})).URL)
	client.MaxOutputTokens = 16
	if o := mustAsk(t, adapter(llmtest.Responses, client), user("hi")); o.Stop != llm.StopLength {
		t.Errorf("got %+v", o)
	}
}
