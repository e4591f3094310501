package models

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"agent-ls/internal/json"

	"agent-ls/internal/config"
	"agent-ls/internal/llm"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/testenv"
)

type (
	env    = map[string]string
	object = map[string]any
)

// TestMain sets the proxy, which net/http reads only once. It also keeps every request on loopback.
func TestMain(m *testing.M) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			http.Error(w, "no", http.StatusForbidden)
			return
		}
		fmt.Fprintf(w, `{"data":[{"id":"via-proxy-to-%s"}]}`, r.Host)
	}))
	defer proxy.Close()
	for name, value := range (env{"HTTP_PROXY": proxy.URL, "HTTPS_PROXY": proxy.URL, "NO_PROXY": "localhost"}) {
		if err := errors.Join(os.Setenv(name, value), os.Setenv(strings.ToLower(name), value)); err != nil {
			panic(err)
		}
	}
	m.Run()
}

func catalog(t *testing.T, options object, variables env) *Catalog {
	t.Helper()
	raw, _ := json.Marshal(options)
	settings, problems := config.Load(config.Sources{Client: []json.RawMessage{raw}})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	c := New(settings, func(name string) string { return variables[name] })
	c.waits = waits{probe: time.Hour, list: time.Hour} // A loaded machine must not look like a silent server.
	t.Cleanup(c.Close)
	return c
}

func own(fields object) object {
	return object{"model": "own/scripted", "providers": object{"own": fields}}
}

func resolve(t *testing.T, c *Catalog) *Model {
	t.Helper()
	model, err := c.Resolve(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func chat(t *testing.T, c *Catalog) error {
	model, err := c.Resolve(t.Context(), "")
	if err == nil {
		_, err = model.Provider.Stream(t.Context(), llm.Request{Messages: []llm.Message{{Role: llm.RoleUser, Text: "hi"}}}, func(llm.Chunk) {})
	}
	return err
}

func wantError(t *testing.T, err error, reason llm.Reason, phrase string) {
	t.Helper()
	if reasonOf(err) != reason || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %#v, want %s with %q", err, reason, phrase)
	}
}

// serve answers each path with its JSON.
func serve(t *testing.T, answer func(*http.Request) string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := answer(r)
		if body == "" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestEnvironmentAloneIsEnough(t *testing.T) {
	for _, suffix := range []string{"", "/", "/v1", "/v1/\n"} {
		server := llmtest.Start(t, llmtest.Says("a"), llmtest.Says("b"))
		server.RequireKey(llmtest.Key)
		variables := env{"OPENAI_API_KEY": llmtest.Key + "\r\n", "OPENAI_BASE_URL": server.URL + suffix, "ANTHROPIC_BASE_URL": server.URL + suffix}
		err := chat(t, catalog(t, nil, variables))
		variables["ANTHROPIC_API_KEY"] = llmtest.Key + "\n"
		err = errors.Join(err, chat(t, catalog(t, nil, variables)))
		if err != nil {
			t.Fatal(err)
		}
		openai, anthropic := server.Requests()[0], server.Requests()[1]
		if openai.API != llmtest.Chat || openai.Model != "scripted" || anthropic.API != llmtest.Anthropic || !strings.Contains(string(anthropic.Raw), "adaptive") {
			t.Errorf("got %s and %s", openai.Raw, anthropic.Raw)
		}
	}
}

func TestAddressesAndHeaders(t *testing.T) {
	key := object{"api_key": "k"}
	for _, c := range []struct {
		name      string
		fields    object
		variables env
		want      string
	}{
		{"anthropic", key, nil, "anthropic https://api.anthropic.com/v1 map[Anthropic-Version:[2026-10-21] X-Api-Key:[k]]"},
		{"anthropic", object{"base_url": "https://a.invalid/x/v1/messages"}, nil, "anthropic https://a.invalid/x/v1 map[Anthropic-Version:[2023-06-01]]"},
		{"openai", key, nil, "openai-responses https://api.openai.com/v1 map[Authorization:[Bearer k]]"},
		{"azure", key, env{"AZURE_OPENAI_ENDPOINT": "https://a.invalid/"}, "openai-responses https://a.invalid/openai/v1 map[Api-Key:[k]]"},
		{"gemini", nil, env{"GEMINI_API_KEY": "k"}, "openai-chat https://generativelanguage.googleapis.com/v1beta/openai map[Authorization:[Bearer k]]"},
		{"own", object{"base_url": "https://a.invalid", "headers": object{"a": "b"}}, env{"OPENAI_API_KEY": "k"}, "openai-chat https://a.invalid/v1 map[A:[b]]"},
		{"ollama", nil, env{"OLLAMA_HOST": "0.0.0.0"}, "openai-chat http://127.0.0.1:11434/v1 map[]"},
		{"ollama", nil, env{"OLLAMA_HOST": ":99"}, "openai-chat http://127.0.0.1:99/v1 map[]"},
		{"ollama", nil, env{"OLLAMA_HOST": "[::1]"}, "openai-chat http://[::1]:11434/v1 map[]"},
	} {
		p, err := catalog(t, object{"providers": object{c.name: c.fields}}, c.variables).provider(t.Context(), c.name)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(p.api, " ", p.URL, " ", p.Header); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestServerWithoutV1(t *testing.T) {
	address := serve(t, func(r *http.Request) string { return env{"/chat/completions": "data: [DONE]\n\n"}[r.URL.Path] })
	if err := chat(t, catalog(t, own(object{"base_url": address}), nil)); err != nil {
		t.Error(err)
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	for _, c := range []struct {
		id        string
		variables env
		reason    llm.Reason
		phrase    string
	}{
		{"", nil, llm.ReasonNoModel, "ANTHROPIC_API_KEY"},
		{"", env{"GROQ_API_KEY": "k"}, llm.ReasonNoModel, `model = "groq/NAME"`},
		{"qwen3", nil, llm.ReasonNoModel, "provider/name"},
		{"nobody/x", nil, llm.ReasonNoModel, "[providers.nobody]"},
		{"azure/x", nil, llm.ReasonNoModel, "AZURE_OPENAI_ENDPOINT"},
		{"bedrock/x", nil, llm.ReasonNoModel, "AWS_REGION"},
		{"bedrock/x", env{"AWS_REGION": "us-east-1"}, llm.ReasonAuth, "AWS_BEARER_TOKEN_BEDROCK"},
		{"vertex/x", nil, llm.ReasonNoModel, "GOOGLE_CLOUD_PROJECT"},
		{"openrouter/a/b", nil, llm.ReasonAuth, "OPENROUTER_API_KEY"},
		{"openai/x", env{"OPENAI_API_KEY": "one\ntwo"}, llm.ReasonAuth, "line break"},
		{"openai/x", env{"OPENAI_API_KEY": "k", "SSL_CERT_FILE": t.TempDir()}, llm.ReasonNetwork, "SSL_CERT_FILE"},
	} {
		_, err := catalog(t, nil, c.variables).Resolve(t.Context(), c.id)
		wantError(t, err, c.reason, c.phrase)
	}
}

func TestKeyCommandRunsAgainAfterARefusal(t *testing.T) {
	server, home := llmtest.Start(t, llmtest.Says("ok")), t.TempDir()
	server.RequireKey(llmtest.Key)
	c := catalog(t, own(object{"base_url": server.URL, "api_key_command": []string{testenv.Program(t, "cat"), "key"}}), env{"HOME": home})
	store := func(key string) {
		if err := os.WriteFile(filepath.Join(home, "key"), []byte(key+"\r\nlogin: me\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	wantError(t, chat(t, c), llm.ReasonAuth, "providers.own.api_key_command failed")
	store("an-expired-token")
	wantError(t, chat(t, c), llm.ReasonAuth, "provided: [redacted]")
	store(llmtest.Key)
	if err := chat(t, c); err != nil {
		t.Error(err)
	}
}

func TestRedact(t *testing.T) {
	options := own(object{
		"base_url": "http://me:pa55w0rd@a.invalid?api-key=in-the-url", "api_key": "none", "api_key_env": "MINE",
		"headers": object{"Authorization": "Bearer in-a-header", "X-Team": "readable-team"},
	})
	c := catalog(t, options, env{"MINE": "my-own-key\n", "GROQ_API_KEY": "my-own-key-longer"})
	got := c.Redact("none readable-team my-own-key my-own-key-longer in-a-header pa55w0rd in-the-url")
	if got != "none readable-team"+strings.Repeat(" [redacted]", 5) {
		t.Errorf("got %q", got)
	}
	if names := c.KeyVariables(); !slices.Contains(names, "MINE") || !slices.Contains(names, "ANTHROPIC_API_KEY") || slices.Contains(names, "") {
		t.Errorf("got %q", names)
	}
}

func TestListGoesOnPastAFailure(t *testing.T) {
	good, bad := llmtest.Start(t), llmtest.Start(t)
	good.SetModels(llmtest.Model{ID: "b"}, llmtest.Model{ID: "scripted"})
	bad.RequireKey("another")
	listed, errs := catalog(t, good.Settings(llmtest.Chat), env{"ANTHROPIC_API_KEY": llmtest.Key, "ANTHROPIC_BASE_URL": bad.URL}).List(t.Context())
	if want := []Listed{{llmtest.ModelID, true}, {"test/b", false}}; !reflect.DeepEqual(listed, want) || len(errs) != 1 {
		t.Fatalf("got %v, %v", listed, errs)
	}
	wantError(t, errs["anthropic"], llm.ReasonAuth, "ANTHROPIC_API_KEY")
}

func TestListingAsABareList(t *testing.T) {
	address := serve(t, func(*http.Request) string { return ` [{"id":"scripted","context_length":32768}]` })
	if model := resolve(t, catalog(t, own(object{"base_url": address}), nil)); model.ContextWindow != 32768 {
		t.Errorf("got %+v", model)
	}
}

func TestContextWindow(t *testing.T) {
	for _, c := range []struct {
		entry    string
		window   int
		warnings int
	}{
		{`"id":"other","context_length":9`, 128000, 0},
		{`"id":"scripted","context_length":-1`, 128000, 0},
		{`"id":"scripted","max_context_length":32768,"capabilities":["tools"]`, 32768, 0},
		{`"id":"scripted","max_model_len":8192`, 8192, 1},
		{`"id":"file.gguf","owned_by":"llamacpp"`, 4096, 2},
	} {
		address := serve(t, func(r *http.Request) string {
			return env{
				"/v1/models": `{"data":[{` + c.entry + `}]}`,
				"/props":     `{"default_generation_settings":{"n_ctx":4096},"chat_template_caps":{"supports_tools":false}}`,
			}[r.URL.Path]
		})
		options := own(object{"base_url": address})
		if model := resolve(t, catalog(t, options, nil)); model.ContextWindow != c.window || len(model.Warnings) != c.warnings {
			t.Errorf("%s: got %+v", c.entry, model)
		}
		options["models"] = object{"own/scripted": object{"context_window": 50000}}
		if model := resolve(t, catalog(t, options, nil)); model.ContextWindow != 50000 {
			t.Errorf("the setting lost to %s", c.entry)
		}
	}
}

func TestSlowListingIsNotWaitedForTwice(t *testing.T) {
	address := serve(t, func(r *http.Request) string {
		<-r.Context().Done()
		return ""
	})
	c := catalog(t, own(object{"base_url": address}), nil)
	c.waits.probe = time.Millisecond
	if first := resolve(t, c); first.ContextWindow <= 0 || resolve(t, c) != first {
		t.Errorf("got %+v, and then another", first)
	}
}

func TestLMStudioTellsItsWindowOnceLoaded(t *testing.T) {
	var loaded atomic.Int64
	address := serve(t, func(r *http.Request) string {
		return env{
			"/v1/models":     `{"data":[{"id":"scripted","owned_by":"organization_owner"}]}`,
			"/api/v0/models": fmt.Sprintf(`{"data":[{"id":"scripted","max_context_length":32768,"loaded_context_length":%d}]}`, loaded.Load()),
		}[r.URL.Path]
	})
	c := catalog(t, own(object{"base_url": address}), nil)
	for _, step := range []struct{ loaded, window, warnings int }{{0, 32768, 0}, {4096, 4096, 1}, {20000, 20000, 0}} {
		loaded.Store(int64(step.loaded))
		if model := resolve(t, c); model.ContextWindow != step.window || len(model.Warnings) != step.warnings {
			t.Errorf("loaded with %d: got %+v", step.loaded, model)
		}
	}
}

func TestOllama(t *testing.T) {
	var window, loaded atomic.Int64
	window.Store(4096)
	address := serve(t, func(r *http.Request) string {
		var asked struct{ Model string }
		_ = jsonv2.UnmarshalRead(r.Body, &asked, json.Options)
		if r.URL.Path == "/api/generate" {
			loaded.Store(window.Load())
		}
		return env{
			"/api/tags":             `{"models":[{"name":"embedder"},{"name":"qwen3:8b"}]}`,
			"/api/showembedder":     `{"capabilities":["embedding"]}`,
			"/api/showqwen3:8b":     `{"capabilities":["tools"],"parameters":"top_k 20"}`,
			"/api/generateqwen3:8b": `{}`,
			"/api/ps":               fmt.Sprintf(`{"models":[{"name":"qwen3:8b","context_length":%d}]}`, loaded.Load()),
		}[r.URL.Path+asked.Model]
	})
	c := catalog(t, nil, env{"OLLAMA_HOST": strings.TrimPrefix(address, "http://")})
	if model := resolve(t, c); model.ID != "ollama/qwen3:8b" || model.ContextWindow != 4096 || !strings.Contains(fmt.Sprint(model.Warnings), "OLLAMA_CONTEXT_LENGTH") {
		t.Errorf("got %+v", model)
	}
	window.Store(64000)
	loaded.Store(0)
	if model := resolve(t, c); model.ContextWindow != 64000 || len(model.Warnings) > 0 {
		t.Errorf("after a restart, got %+v", model)
	}
}

func TestOllamaThatDoesNotTellItsWindow(t *testing.T) {
	address := serve(t, func(r *http.Request) string {
		return env{
			"/v1/models": `{"data":[{"id":"old"}]}`,
			"/api/show":  `{"model_info":{"general.architecture":"llama","llama.context_length":8192}}`,
		}[r.URL.Path]
	})
	model := resolve(t, catalog(t, nil, env{"OLLAMA_HOST": address}))
	if model.ID != "ollama/old" || model.ContextWindow != 8192 || !strings.Contains(fmt.Sprint(model.Warnings), "did not tell") {
		t.Errorf("got %+v", model)
	}
}

func TestProxy(t *testing.T) {
	listed, errs := catalog(t, own(object{"base_url": "http://model.invalid"}), nil).List(t.Context())
	if len(errs) > 0 || !slices.Contains(listed, Listed{ID: "own/via-proxy-to-model.invalid"}) {
		t.Errorf("got %v, %v", listed, errs)
	}
}

func TestOwnCertificateAuthority(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "data: [DONE]\n\n") }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	options := own(object{"base_url": server.URL})
	wantError(t, chat(t, catalog(t, options, nil)), llm.ReasonNetwork, "SSL_CERT_FILE")
	file := filepath.Join(t.TempDir(), "ca.pem")
	clean := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	for form, saved := range map[string]string{
		"clean":        clean,
		"BOM and CRLF": "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":       "\xFF\xFE" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
	} {
		err := os.WriteFile(file, []byte(saved), 0o600)
		err = errors.Join(err, chat(t, catalog(t, options, env{"SSL_CERT_FILE": file})))
		if err != nil {
			t.Errorf("%s: %v", form, err)
		}
	}
}

func TestManualHasEveryPreset(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "providers.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range presets {
		for _, fact := range []string{"`" + p.name + "`", p.url, p.keyVariable, p.tokenVariable, p.urlVariable, p.defaultModel} {
			if !strings.Contains(string(manual), fact) {
				t.Errorf("docs/providers.md lacks %s", fact)
			}
		}
	}
}

func TestKeyAndAddressAsPasted(t *testing.T) {
	for _, ending := range []string{"", "/", "/v1", "/v1/", "/v1\r\n"} {
		for name, prefix := range map[string]string{"anthropic": "ANTHROPIC", "openai": "OPENAI"} {
			variables := env{prefix + "_API_KEY": "key\r\n", prefix + "_BASE_URL": "https://a.invalid" + ending}
			p, err := catalog(t, object{}, variables).provider(t.Context(), name)
			if err != nil {
				t.Fatal(err)
			}
			if got := fmt.Sprint(p.URL, " ", p.Header); !strings.HasPrefix(got, "https://a.invalid/v1 ") || !strings.Contains(got, "key]") {
				t.Errorf("%s with %q: got %q", name, ending, got)
			}
		}
	}
}
