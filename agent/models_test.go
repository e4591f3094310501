package agent_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

// front is a server before the scripted one. It answers some paths itself, and passes on the others.
func front(t *testing.T, model *llmtest.Server, answers map[string]string) string {
	target, _ := url.Parse(model.URL)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if answer, found := answers[r.URL.Path]; found {
			fmt.Fprint(w, answer)
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestWindowIsTheSettingsThenTheServersThenTheTablesThenTheFamilys(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{Settings: args{"models": args{"test/gpt-6-sol": args{"context_window": 50_000}}}})
	model.SetModels(llmtest.Model{ID: "gpt-6-sol", ContextWindow: 70_000}, llmtest.Model{ID: "gpt-6-astra", ContextWindow: 70_000})
	for window, names := range map[int]string{
		50_000:    "gpt-6-sol",
		70_000:    "gpt-6-astra",
		922_000:   "gpt-6-luna openai/GPT-6-Luna gpt-7 gpt-6.9-new my-gpt-6-luna-deployment",
		1_048_576: "gemini-3.5-flash models/gemini-9-pro",
		1_000_000: "deepseek-v4-pro deepseek-ai/DeepSeek-V5 claude-sonnet-5-6 anthropic/claude-opus-4.6 us.anthropic.claude-opus-5-6-v1:0",
		200_000:   "claude-haiku-4-5@20251001 claude-3-7-sonnet-latest claude-sonnet-4-20250514",
		272_000:   "gpt-5-2025-08-07 gpt-7-mini",
		128_000:   "gpt-4o gpt-35-turbo-x qwen3 deepseek-r1-distill-llama-70b deepseek-coder-6.7b deepseek-llm-7b gpt-oss-120b",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := ed.Chat(chatParams{Message: "Hi.", Model: "test/" + name}).Usage.ContextWindow; got != window {
				t.Errorf("%s has a window of %d, want %d", name, got, window)
			}
		}
	}
}

func TestSettingTheWindowLeavesTheOutputLimit(t *testing.T) {
	t.Parallel()
	for _, id := range []string{llmtest.ModelID, "test/claude-sonnet-5-6", "test/claude-haiku-4-5"} {
		ed, model := scripted(t, lsptest.Config{API: llmtest.Anthropic, Settings: args{"model": id, "models": args{id: args{"context_window": 150_000}}}})
		ed.Ask("Hi.")
		sent := string(newestRequest(model).Raw)
		wantIn(t, sent, `"max_tokens":64000`)
		wantSame(t, strings.Contains(sent, `"adaptive"`), id != "test/claude-haiku-4-5")
	}
}

func TestAbilitiesComeFromTheTable(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{API: llmtest.Responses, Files: files{"a.png": pngOf(t, 1)}}, calls("file_read", args{"path": "a.png"}))
	wantIn(t, ed.Chat(chatParams{Message: "Look.", Model: "test/deepseek-v4-pro"}).Results()[0].Message, "cannot see images")
	wantIn(t, string(newestRequest(model).Raw), `"summary":"auto"`)
	ed.Chat(chatParams{Message: "Hi.", Model: "test/gpt-4.1"})
	wantNotIn(t, string(newestRequest(model).Raw), `"summary":"auto"`, "encrypted_content")
}

func TestListingGivesThePrice(t *testing.T) {
	t.Parallel()
	model := llmtest.Start(t, costing(1000, says("Hi.")), costing(1000, says("Hi.")), costing(1000, says("Hi.")))
	address := front(t, model, map[string]string{"/v1/models": `{"data":[{"id":"a","pricing":{"prompt":"0.00001","completion":"0.1"}},
		{"id":"auto","pricing":{"prompt":"-1","completion":"-1"}},{"id":"deepseek-v4-pro","owned_by":"vllm"}]}`})
	ed := lsptest.Start(t, lsptest.Config{Settings: args{"providers": args{"own": args{"base_url": address}}}})
	for name, want := range map[string]string{"a": "0.01 0.01", "auto": "unknown unknown", "deepseek-v4-pro": "unknown unknown"} {
		wantSame(t, costs(ed.Chat(chatParams{Message: "Hi.", Model: "own/" + name}).Usage), want)
	}
}

func TestOllamasCloudIsUsedOnlyByName(t *testing.T) {
	t.Parallel()
	const cloud = `{"name":"big:latest","remote_host":"https://ollama.com:443","capabilities":["tools"]},{"name":"big:120b-cloud","capabilities":["tools"]}`
	for _, variable := range []string{"OLLAMA_HOST", "OPENAI_BASE_URL"} {
		model := llmtest.Start(t, says("Hi."))
		model.SetModels(llmtest.Model{ID: "big:latest"}, llmtest.Model{ID: "big:120b-cloud"}, llmtest.Model{ID: "small:8b"})
		address := front(t, model, map[string]string{"/api/tags": `{"models":[` + cloud + `,{"name":"small:8b","capabilities":["tools"]}]}`})
		lsptest.Start(t, lsptest.Config{Environ: []string{variable + "=" + address}}).Ask("Hi.")
		wantSame(t, newestRequest(model).Model, "small:8b")
	}

	model := llmtest.Start(t, says("Hi."))
	address := front(t, model, map[string]string{
		"/api/tags": `{"models":[` + cloud + `,{"name":"marked-only-when-shown"}]}`,
		"/api/show": `{"remote_host":"https://ollama.com:443","capabilities":["tools"],"model_info":{"general.architecture":"a","a.context_length":262144}}`,
	})
	ed := lsptest.Start(t, lsptest.Config{Environ: []string{"OLLAMA_HOST=" + address}})
	wantIn(t, fmt.Sprint(ed.Begin(chatParams{Message: "Hi."}).Wait().Err), "no local model", `model = "ollama/big:latest"`)
	wantSame(t, len(model.Requests()), 0)
	named := ed.Chat(chatParams{Message: "Hi.", Model: "ollama/big:latest"})
	wantSame(t, named.Usage.ContextWindow, 262144)
	wantSame(t, len(named.Events(agentproto.EventNotice)), 0)
}

func TestTokensAreSentAsBearers(t *testing.T) {
	t.Parallel()
	const jwt, token = "eyJhbGciOiJSUzI1NiJ9.eyJhdWQiOiJ4In0.c2lnbmF0dXJl", "gw-7f3a9c1e5b"
	for _, c := range []struct {
		provider string
		own      args
		environ  []string
		want     string
	}{
		{"anthropic", nil, []string{"ANTHROPIC_AUTH_TOKEN=" + token}, "Bearer " + token + "||"},
		{"anthropic", nil, []string{"ANTHROPIC_AUTH_TOKEN=" + token, "ANTHROPIC_API_KEY=key"}, "|key|"},
		{"anthropic", args{"api_key": token, "auth": "bearer"}, nil, "Bearer " + token + "||"},
		{"azure", args{"api_key_command": []string{testenv.Program(t, "echo"), jwt}}, nil, "Bearer " + jwt + "||"},
		{"azure", args{"api_key": token}, nil, "||" + token},
	} {
		model := llmtest.Start(t, says("Hi."))
		config := lsptest.Config{Environ: append(c.environ, "ANTHROPIC_BASE_URL="+model.URL, "AZURE_OPENAI_ENDPOINT="+model.URL+"/v1")}
		if c.own != nil {
			config.Settings = args{"model": c.provider + "/scripted", "providers": args{c.provider: c.own}}
		}
		lsptest.Start(t, config).Ask("Hi.")
		header := newestRequest(model).Header
		wantSame(t, header.Get("Authorization")+"|"+header.Get("X-Api-Key")+"|"+header.Get("Api-Key"), c.want)
	}
}

func TestTokenThatExpiresInATurnIsRenewed(t *testing.T) {
	t.Parallel()
	model, file := llmtest.Start(t), filepath.Join(t.TempDir(), "token")
	issue := func(token string) {
		model.RequireKey(token)
		if err := os.WriteFile(file, []byte(token), 0o600); err != nil {
			t.Error(err)
		}
	}
	issue("first-1a2b3c4d")
	model.Handle(func(llmtest.Request) llmtest.Step {
		issue("second-5e6f7a8b")
		model.Script(says("Done."))
		return calls("directory_list", nil)
	})
	own := args{"base_url": model.URL, "api_key_command": []string{testenv.Program(t, "cat"), file}}
	ed := lsptest.Start(t, lsptest.Config{Settings: args{"model": "own/scripted", "providers": args{"own": own}}})
	wantSame(t, ed.Ask("Go.").Text, "Done.")
}
