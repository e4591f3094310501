package e2e

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/config"
	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/models"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/testenv"
)

// startLlama serves the model that llama/convert.py made, on a free port, and returns its URL.
func startLlama(t *testing.T) string {
	model := os.Getenv("AGENT_LS_TEST_GGUF")
	if model == "" {
		t.Skip("AGENT_LS_TEST_GGUF names no model; see docs/providers.md")
	}
	server := exec.CommandContext(t.Context(), testenv.Program(t, "llama-server"),
		"--model", model, "--jinja", "--chat-template-file", "llama/tools.jinja", "--api-key", llmtest.Key,
		"--host", "127.0.0.1", "--port", "0", "--ctx-size", "8192", "--parallel", "1", "--threads", "1", "--temp", "0")
	log, err := server.StderrPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	var drain conc.WaitGroup
	t.Cleanup(func() {
		drain.Wait()
		_ = server.Wait() // It was killed with the test's context.
	})
	var seen strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(log, &seen)); lines.Scan(); {
		if _, url, found := strings.Cut(lines.Text(), "server is listening on "); found {
			drain.Go(func() { _, _ = io.Copy(io.Discard, log) })
			return strings.Fields(url)[0]
		}
	}
	t.Fatalf("llama-server did not start:\n%s", &seen)
	return ""
}

func llamaModel(t *testing.T, url, api, key string, maxOutput int) *models.Model {
	t.Helper()
	provider := config.Provider{API: api, BaseURL: url, APIKey: key, Limits: config.Limits{MaxOutputTokens: maxOutput}}
	catalog := models.New(config.Settings{Providers: map[string]config.Provider{"llama.cpp": provider}}, func(string) string { return "" })
	t.Cleanup(catalog.Close)
	model, err := catalog.Resolve(t.Context(), "llama.cpp/smollm2")
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func askLlama(t *testing.T, model *models.Model, history ...llm.Message) (llm.Reply, error) {
	t.Helper()
	weather := llm.Tool{Name: "get_weather", Description: "Tells the weather in a city.",
		Schema: json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`)}
	var streamed strings.Builder
	request := llm.Request{System: "Use the tool.", Tools: []llm.Tool{weather}, Messages: history, CacheKey: "llama"}
	reply, err := model.Provider.Stream(t.Context(), request, func(chunk llm.Chunk) { streamed.WriteString(chunk.Text) })
	if streamed.String() != reply.Message.Text {
		t.Errorf("streamed %q, but the reply is %q", &streamed, reply.Message.Text)
	}
	return reply, err
}

// weatherExamples shows the form of a call, which a model this small can only copy.
func weatherExamples() (history []llm.Message) {
	for _, example := range [][2]string{{"Rome", "sunny"}, {"Oslo", "windy"}, {"Lima", "cloudy"}} {
		city, weather := example[0], example[1]
		history = append(history,
			llm.Message{Role: llm.RoleUser, Text: "Weather in " + city + "?"},
			llm.Message{Role: llm.RoleAssistant, Calls: []llm.Call{{ID: "0", Name: "get_weather", Arguments: `{"city": "` + city + `"}`}}},
			llm.Message{Role: llm.RoleTool, Results: []llm.Result{{CallID: "0", Text: weather}}},
			llm.Message{Role: llm.RoleAssistant, Text: "It is " + weather + "."})
	}
	return history
}

func TestLlamaServer(t *testing.T) {
	url := startLlama(t)
	for _, api := range llmtest.APIs() {
		t.Run(api, func(t *testing.T) {
			model := llamaModel(t, url, api, llmtest.Key, 64)
			if model.ContextWindow != 8192 || len(model.Warnings) != 1 {
				t.Errorf("want the server's window and a warning about it, got %+v", model)
			}
			history := append(weatherExamples(), llm.Message{Role: llm.RoleUser, Text: "Weather in Paris?"})
			first, err := askLlama(t, model, history...)
			if err != nil || first.Stop != llm.StopTool {
				t.Fatalf("want a call, got %+v, %v", first, err)
			}
			call := first.Message.Calls[0]
			var arguments struct{ City string }
			if err := json.Unmarshal([]byte(call.Arguments), &arguments); err != nil || call.Name != "get_weather" || arguments.City != "Paris" {
				t.Fatalf("got the call %+v", call)
			}
			result := llm.Message{Role: llm.RoleTool, Results: []llm.Result{{CallID: call.ID, Text: "foggy"}}}
			second, err := askLlama(t, model, append(history, first.Message, result)...)
			if err != nil || second.Stop != llm.StopEnd || !strings.Contains(second.Message.Text, "foggy") || second.Usage.Input <= first.Usage.Input {
				t.Errorf("want an answer from the result, got %+v, %v", second, err)
			}

			if cut, err := askLlama(t, llamaModel(t, url, api, llmtest.Key, 12), history...); err != nil || cut.Stop != llm.StopLength {
				t.Errorf("want a call that was cut off, got %+v, %v", cut, err)
			}
			_, err = askLlama(t, model, llm.Message{Role: llm.RoleUser, Text: strings.Repeat("word ", 9000)})
			wantLlamaFailure(t, err, llm.ReasonContextOverflow)
			_, err = askLlama(t, llamaModel(t, url, api, "a-wrong-key", 64), history...)
			wantLlamaFailure(t, err, llm.ReasonAuth)
			picture := llm.Message{Role: llm.RoleUser, Text: "Look.", Images: []llm.Image{{MediaType: "image/png", Data: "aGk="}}}
			request := llm.Request{Messages: []llm.Message{picture}}
			if _, err := llamaModel(t, url, api, llmtest.Key, 2).Provider.Stream(t.Context(), request, func(llm.Chunk) {}); err != nil {
				t.Errorf("an image for a model without vision: %v", err)
			}
		})
	}
}

func wantLlamaFailure(t *testing.T, err error, reason llm.Reason) {
	t.Helper()
	if failure, ok := errors.AsType[*llm.Error](err); !ok || failure.Reason != reason {
		t.Errorf("got %#v, want the reason %s", err, reason)
	}
}

// The scripted model answers first, to show the form of a call. Then the real one takes over the conversation.
const driveLlama = `
vim.cmd.edit('sum.go')
local client = vim.lsp.get_client_by_id(vim.lsp.start({ cmd = { 'agent-ls' }, root_dir = vim.fn.getcwd() }))
assert(vim.wait(30000, function() return client.initialized end))
vim.api.nvim_buf_set_lines(0, 0, -1, true, { 'unsaved' })
local id
for _, name in ipairs({ 'a.go', 'b.go', 'c.go', 'sum.go' }) do
  local params = { message = 'Read ' .. name, conversationId = id, model = name == 'sum.go' and 'llama/smollm2' or nil }
  local response = client:request_sync('agent/chat', params, 300000)
  id = assert(response.result, vim.inspect(response)).conversationId
end
io.write(vim.json.encode(client:request_sync('agent/getConversation', { conversationId = id }, 30000).result))
`

func TestLlamaServerReadsABufferOfNeovim(t *testing.T) {
	url, nvim := startLlama(t), testenv.Program(t, "nvim")
	for _, api := range llmtest.APIs() {
		t.Run(api, func(t *testing.T) {
			d := newDesk(t)
			for _, name := range []string{"a.go", "b.go", "c.go"} {
				d.write(name, "package "+name[:1])
				d.model.Script(llmtest.Calls("file_read", object{"path": name}), llmtest.Says("Done."))
			}
			settings := d.model.Settings(llmtest.Chat)
			settings["providers"].(object)["llama"] = object{"api": api, "base_url": url, "api_key": llmtest.Key, "max_output_tokens": 40}
			settings["max_steps"] = 2
			d.useSettings(settings)
			d.write(d.home+"/drive.lua", driveLlama)

			var conversation agentproto.GetConversationResult
			d.must(json.Unmarshal([]byte(d.run(nvim, "--headless", "--clean", "-n", "-l", d.home+"/drive.lua")), &conversation))
			read := slices.IndexFunc(conversation.Events, func(e agentproto.Event) bool { return e.Result != nil && e.Result.Content == "1\tunsaved\n" })
			if read < 0 || !slices.ContainsFunc(conversation.Events[read:], func(e agentproto.Event) bool { return e.Usage != nil }) {
				t.Errorf("want a read of the buffer and a reply to it, got %+v", conversation.Events[max(len(conversation.Events)-8, 0):])
			}
		})
	}
}
