package llmtest_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"agent-ls/internal/testing/llmtest"
)

func post(t *testing.T, server *llmtest.Server, path, fields string) (int, string) {
	t.Helper()
	body := `{"model":"m","stream":true,"store":false,"max_tokens":9,` + fields + `}`
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/v1/"+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Anthropic-Version", "2023-06-01")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(answer)
}

const hi = `{"role":"user","content":"hi"}`

func TestRefusesWhatRealProvidersRefuse(t *testing.T) {
	const (
		use    = `{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"n","input":{}}]}`
		tool   = `{"name":"n","input_schema":{"type":"object"}}`
		marked = `{"type":"text","text":"x","cache_control":{}}`
	)
	for _, c := range [][3]string{
		{"messages", `"messages":[` + hi + `,` + use + `,` + hi + `]`, "ids were found without"},
		{"messages", `"messages":[` + hi + `,` + use + `,{"role":"user","content":[{"type":"text","text":"x"},{"type":"tool_result","tool_use_id":"a"}]}]`, "ids were found without"},
		{"messages", `"messages":[` + hi + `,` + strings.Replace(use, `"a"`, `"a.b"`, 1) + `,` + hi + `]`, "is invalid"},
		{"messages", `"messages":[{"role":"user","content":""}]`, "must be non-empty"},
		{"messages", `"system":" ","messages":[` + hi + `]`, "non-whitespace"},
		{"messages", `"messages":[` + hi + `,{"role":"assistant","content":"x"}]`, "prefill"},
		{"messages", `"thinking":{"type":"enabled"},"messages":[` + hi + `]`, "not supported"},
		{"messages", `"tools":[` + tool + `],"tool_choice":{"type":"any"},"messages":[` + hi + `]`, "not supported"},
		{"messages", `"tools":[` + tool + `,` + tool + `],"messages":[` + hi + `]`, "must be unique"},
		{"messages", `"tools":[{"name":"a b"}],"messages":[` + hi + `]`, "should match pattern"},
		{"messages", `"tools":[{"name":"a","input_schema":{}}],"messages":[` + hi + `]`, "input_schema.type"},
		{"messages", `"system":[` + strings.Repeat(marked+",", 4) + marked + `],"messages":[` + hi + `]`, "maximum of 4"},
		{"responses", `"input":[{"type":"function_call","call_id":"a","name":"n","arguments":"{}"}]`, "No tool output found"},
		{"responses", `"input":[{"type":"function_call_output","call_id":"a"}]`, "No tool call found"},
		{"responses", `"input":[{"type":"reasoning","id":"rs"},` + hi + `]`, "not persisted"},
		{"chat/completions", `"messages":[{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"n","arguments":"{}"}}]}]`, "must be followed by tool messages"},
		{"chat/completions", `"messages":[{"role":"tool","tool_call_id":"a"}]`, "must be a response to a preceding message"},
		{"chat/completions", `"messages":[{"role":"assistant","content":""},` + hi + `]`, "needs content or calls"},
		{"chat/completions", `"messages":[` + hi + `]`, "no step left"},
	} {
		server := llmtest.New()
		if status, body := post(t, server, c[0], c[1]); status != http.StatusBadRequest || !strings.Contains(body, c[2]) || len(server.Faults()) != 1 {
			t.Errorf("%s: got %d %s, want a fault with %q", c[1], status, body, c[2])
		}
		server.Close()
	}
}

func TestSignatureBindsThePrefix(t *testing.T) {
	server := llmtest.New()
	defer server.Close()
	server.Handle(func(llmtest.Request) llmtest.Step { return llmtest.Says("x") })
	var thinking []string
	history := func(blocks ...string) string {
		messages := `"messages":[` + hi
		for _, block := range blocks {
			messages += `,{"role":"assistant","content":[` + block + `{"type":"text","text":"x"}]},` + hi
		}
		return messages + "]"
	}
	for range 3 {
		_, stream := post(t, server, "messages", history(thinking...))
		thinking = append(thinking, `{"type":"thinking","thinking":"",`+regexp.MustCompile(`"signature":"[^"]+"`).FindString(stream)+`},`)
	}
	for fields, want := range map[string]string{
		history(thinking...):                                      "message_stop",
		history("", thinking[1], thinking[2]):                     "message_stop",
		history(thinking[0], "", ""):                              "message_stop",
		history(thinking[0], "", thinking[2]):                     "bound to a different conversation",
		`"system":"new",` + history(thinking...):                  "bound to a different conversation",
		history(strings.Replace(thinking[0], `""`, `"other"`, 1)): "cannot be modified",
	} {
		if _, body := post(t, server, "messages", fields); !strings.Contains(body, want) {
			t.Errorf("%s: got %s, want %q", fields, body, want)
		}
	}
}
