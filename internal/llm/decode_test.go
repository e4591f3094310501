package llm_test

import (
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/wire"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/testenv"
)

type expectedCall struct {
	ID, Name  string
	Arguments any
}

type expected struct {
	Text, Reasoning, Stop, Error string
	ToolCalls                    []expectedCall
}

type raggedReader struct {
	io.Reader
	random *rand.Rand
}

func (r raggedReader) Read(p []byte) (int, error) {
	return r.Reader.Read(p[:min(len(p), 1+r.random.IntN(200))])
}

func recording(t *testing.T, name string) string {
	t.Helper()
	raw, err := os.ReadFile(filepath.Join(testenv.Shared(t, "data/streams"), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(raw)
}

func recordedAPI(name string) string {
	return map[string]string{"anthropic": llmtest.Anthropic, "openai": llmtest.Chat, "responses": llmtest.Responses}[filepath.Dir(name)]
}

func TestRecordings(t *testing.T) {
	names, err := fs.Glob(os.DirFS(testenv.Shared(t, "data/streams")), "*/*.sse")
	if err != nil || len(names) < 40 {
		t.Fatalf("found %d recordings: %v", len(names), err)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			stream := recording(t, name)
			var want expected
			if err := json.Unmarshal([]byte(recording(t, strings.TrimSuffix(name, "sse")+"json")), &want); err != nil {
				t.Fatal(err)
			}
			random := rand.New(rand.NewPCG(1, 2))
			for how, body := range map[string]func() io.Reader{
				"whole":        fixed(stream),
				"byte by byte": func() io.Reader { return iotest.OneByteReader(strings.NewReader(stream)) },
				"ragged":       func() io.Reader { return raggedReader{strings.NewReader(stream), random} },
				"BOM and CRLF": func() io.Reader {
					return raggedReader{strings.NewReader("\uFEFF" + strings.ReplaceAll(stream, "\n", "\r\n")), random}
				},
			} {
				o := ask(t, adapter(recordedAPI(name), canned(t, body, nil)), request(user("hi")))
				got := expected{Text: o.Message.Text, Reasoning: o.Message.Reasoning, Stop: string(o.Stop), ToolCalls: []expectedCall{}}
				if o.err != nil {
					got.Stop, got.Error = "error", want.Error
					wantIn(t, o.err.Error(), want.Error)
				}
				for _, call := range o.Message.Calls {
					var arguments any
					if err := json.Unmarshal([]byte(call.Arguments), &arguments); err != nil {
						t.Error(err)
					}
					got.ToolCalls = append(got.ToolCalls, expectedCall{call.ID, call.Name, arguments})
				}
				if !reflect.DeepEqual(got, want) {
					t.Errorf("%s:\n got %+v (%v)\nwant %+v", how, got, o.err, want)
				}
			}
		})
	}
}

func TestRecordedReasoningGoesBackOnlyToItsModel(t *testing.T) {
	for name, phrases := range map[string][]string{
		"anthropic/thinking-signed-tool.sse":     {`"signature":"E`, `"thinking":"The user is asking`},
		"anthropic/thinking-empty-signed.sse":    {`"thinking":""`},
		"anthropic/thinking-redacted.sse":        {`"type":"redacted_thinking"`},
		"openai/deepseek-reasoning-tool.sse":     {`"reasoning_content":"The user is asking`},
		"openai/gemini-parallel-no-index.sse":    {`"extra_content":{"google":{"thought_signature":"EnMK`},
		"openai/openrouter-claude-signature.sse": {`"signature":"EvsC`, `"text":"The user is asking for the weather in Berlin and`},
		"openai/openrouter-gemini-encrypted.sse": {`"type":"reasoning.encrypted"`},
		"responses/commentary-then-tool.sse":     {`"encrypted_content":"`, `"summary":[]`, `"phase":"commentary"`, `"id":"fc_`},
	} {
		t.Run(name, func(t *testing.T) {
			var sent string
			client := canned(t, fixed(recording(t, name)), &sent)
			p := adapter(recordedAPI(name), client)
			reply := mustAsk(t, p, user("hi")).Message
			mustAsk(t, p, user("hi"), reply, answer(reply), user("more"))
			wantIn(t, sent, phrases...)
			client.Model = "another"
			mustAsk(t, p, user("hi"), reply, answer(reply), user("more"))
			for _, phrase := range phrases {
				wantIn(t, sent, "!"+phrase)
			}
		})
	}
}

func TestReasoningThatIsOnlyAnIDStaysBehind(t *testing.T) {
	var sent string
	p := adapter(llmtest.Responses, canned(t, fixed(recording(t, "responses/parallel-tools.sse")), &sent))
	reply := mustAsk(t, p, user("hi")).Message
	mustAsk(t, p, user("hi"), reply, answer(reply))
	wantIn(t, sent, "!rs_", "!fc_", "call_inViAUr9eV0GDtyOywkCxp59")
}

func chatDelta(delta string) string { return `{"choices":[{"delta":` + delta + `}]}` }

func TestCallsWithoutIDsGetTheirOwn(t *testing.T) {
	call := chatDelta(`{"tool_calls":[{"id":"","function":{"name":"read","arguments":"{\"n\":1}"}}]}`)
	twin := chatDelta(`{"tool_calls":[{"index":1,"id":"x","function":{"name":"read","arguments":{"n":1}}},{"index":2,"id":"x","function":{"name":"read","arguments":"{\"n\":1}"}}]}`)
	o := mustAsk(t, adapter(llmtest.Chat, canned(t, fixed(events(call, call, twin, "[DONE]")), nil)), user("hi"))
	ids := map[string]bool{"": true}
	for _, call := range o.Message.Calls {
		if ids[call.ID] || call.Arguments != `{"n":1}` {
			t.Errorf("bad call %+v", call)
		}
		ids[call.ID] = true
	}
	if len(o.Message.Calls) != 4 {
		t.Errorf("got %+v, want 4 calls", o.Message.Calls)
	}
}

func TestThinkTagsHoweverTheyAreSplit(t *testing.T) {
	for content, want := range map[string][2]string{
		"\n<think>a < b </thin</think>\n\nYes.": {"a < b </thin", "Yes."},
		"<think>never closed </th":              {"never closed </th", ""},
		"Use <think>x</think> tags":             {"", "Use <think>x</think> tags"},
		" <thin":                                {"", " <thin"},
		"  <b>indented":                         {"", "  <b>indented"},
	} {
		for size := 1; size <= len(content); size++ {
			var data []string
			for piece := range slices.Chunk([]byte(content), size) {
				data = append(data, chatDelta(`{"content":`+strconv.Quote(string(piece))+`}`))
			}
			m := mustAsk(t, adapter(llmtest.Chat, canned(t, fixed(events(append(data, "[DONE]")...)), nil)), user("hi")).Message
			if got := [2]string{m.Reasoning, m.Text}; got != want {
				t.Errorf("%q in pieces of %d: got %q, want %q", content, size, got, want)
			}
		}
	}
}

func TestSummaryPartsBecomeParagraphs(t *testing.T) {
	part := `{"type":"response.reasoning_summary_part.added"}`
	stream := events(part, `{"type":"response.reasoning_summary_text.delta","delta":"One."}`,
		`{"type":"response.something_new","delta":{"an":"object"}}`,
		part, `{"type":"response.reasoning_summary_text.delta","delta":"Two."}`,
		`{"type":"response.completed","response":{"output":[{"type":"message","content":[{"text":"Only at the end."}]}]}}`)
	m := mustAsk(t, adapter(llmtest.Responses, canned(t, fixed(stream), nil)), user("hi")).Message
	if m.Reasoning != "One.\n\nTwo." || m.Text != "Only at the end." {
		t.Errorf("got %+v", m)
	}
}

func TestThinkingKeepsItsPlaceAmongTheBlocks(t *testing.T) {
	var data []string
	for i, block := range []string{
		`{"type":"thinking","signature":"S1"}`, `{"type":"text","text":"é one"}`, `{"type":"tool_use","id":"A","name":"read","input":{"n":1}}`,
		`{"type":"thinking","signature":"S2"}`, `{"type":"text","text":"two"}`, `{"type":"thinking","signature":"S3"}`,
	} {
		data = append(data, `{"type":"content_block_start","index":`+strconv.Itoa(i)+`,"content_block":`+block+`}`)
	}
	var sent string
	p := adapter(llmtest.Anthropic, canned(t, fixed(events(append(data, `{"type":"message_stop"}`)...)), &sent))
	reply := mustAsk(t, p, user("hi")).Message
	mustAsk(t, p, user("hi"), reply, answer(reply))
	wantIn(t, sent, `[{"signature":"S1","thinking":"","type":"thinking"},{"text":"é one","type":"text"},{"id":"A","input":{"n":1},"name":"read","type":"tool_use"},`+
		`{"signature":"S2","thinking":"","type":"thinking"},{"text":"two","type":"text"}]`)
}

// Anthropic's last event has null for the counts that it does not repeat.
func TestNullKeepsAnEarlierTokenCount(t *testing.T) {
	stream := events(`{"type":"message_start","message":{"usage":{"input_tokens":10,"cache_read_input_tokens":90}}}`,
		`{"type":"message_delta","usage":{"input_tokens":null,"cache_read_input_tokens":null,"output_tokens":5}}`,
		`{"type":"message_stop"}`)
	got := mustAsk(t, adapter(llmtest.Anthropic, canned(t, fixed(stream), nil)), user("hi")).Usage
	if want := (llm.Usage{Input: 100, Cached: 90, Output: 5}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestLimitsAreNamed(t *testing.T) {
	text := func(bytes int) string { return events(chatDelta(`{"content":"` + strings.Repeat("x", bytes) + `"}`)) }
	for limit, stream := range map[string]string{
		"a stream event over the limit of 16 MiB": text(wire.MaxEventBytes),
		"a reply over the limit of 16 MiB":        strings.Repeat(text(wire.MaxReplyBytes/8), 9),
		"limit of 512 calls":                      strings.Repeat(events(chatDelta(`{"tool_calls":[{"function":{"name":"a","arguments":"{}"}}]}`)), wire.MaxCalls+1),
	} {
		o := ask(t, adapter(llmtest.Chat, canned(t, fixed(stream), nil)), request(user("hi")))
		wantError(t, o.err, llm.ReasonProvider, limit)
		if len(o.notices) > 0 {
			t.Errorf("%s was retried", limit)
		}
	}
}

// FuzzDecoders gives each adapter any stream, and sends what it made of it back in a history.
func FuzzDecoders(f *testing.F) {
	f.Add(events(chatDelta(`{"content":"<think>a</think>b","reasoning_details":[{"type":"reasoning.text","text":"a"}],"tool_calls":[{"index":0,"extra_content":{},"function":{"name":"a","arguments":"{"}}]}`), "[DONE]"))
	f.Add(events(`{"type":"content_block_start","content_block":{"type":"thinking"}}`, `{"type":"content_block_delta","delta":{"signature":"s"}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","input":{}}}`, `{"type":"message_delta","usage":null,"delta":{"stop_reason":"tool_use"}}`, `{"type":"message_stop"}`))
	f.Add(events(`{"type":"response.output_item.done","item":{"type":"reasoning","encrypted_content":"e"}}`, `{"type":"response.output_text.delta","delta":"é"}`,
		`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"c"}}`, `{"type":"response.completed"}`))
	f.Add("event: error\ndata: [{\"error\":{\"code\":429,\"details\":[{\"retryDelay\":\"1s\"}]}}]\n\n")
	f.Add("<html><title>x")
	f.Fuzz(func(t *testing.T, stream string) {
		for _, api := range llmtest.APIs() {
			var sent string
			p := adapter(api, canned(t, fixed(stream), &sent))
			o := ask(t, p, request(user("hi")))
			if (o.Stop == llm.StopTool) != (len(o.Message.Calls) > 0) || (o.err == nil) == (o.Stop == "") {
				t.Fatalf("%s: inconsistent outcome %+v", api, o)
			}
			sent = ""
			ask(t, p, request(user("hi"), o.Message, answer(o.Message)))
			if !json.Valid([]byte(sent)) {
				t.Fatalf("%s: sent %q", api, sent)
			}
		}
	})
}

func BenchmarkStream(b *testing.B) {
	var history []llm.Message
	for range 100 {
		call := llm.Message{Role: llm.RoleAssistant, Calls: []llm.Call{{ID: "0", Name: "read", Arguments: `{"path":"a.go"}`}}}
		results := answer(call)
		results.Results[0].Text = strings.Repeat("\tif a < b { return \"x\" }\n", 200)
		history = append(history, user("go"), call, results)
	}
	for api, stream := range map[string][2]string{
		llmtest.Anthropic: {`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"word "}}`, `{"type":"message_stop"}`},
		llmtest.Responses: {`{"type":"response.output_text.delta","delta":"word "}`, `{"type":"response.completed"}`},
		llmtest.Chat:      {chatDelta(`{"content":"word "}`), "[DONE]"},
	} {
		run := func(name string, deltas int, history []llm.Message) {
			b.Run(api+"/"+name, func(b *testing.B) {
				p := adapter(api, canned(b, fixed(strings.Repeat(events(stream[0]), deltas)+events(stream[1])), nil))
				for b.Loop() {
					mustAsk(b, p, history...)
				}
			})
		}
		run("history of 500 KB", 1, history)
		run("1000 deltas", 1000, history[:1])
		run("10000 deltas", 10000, history[:1])
	}
}
