package models

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"agent-ls/internal/config"
	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/openaichat"
)

const smallWindow = 16000

// waits are the longest that a server gets to describe a model before a chat, and to list them all.
type waits struct{ probe, list time.Duration }

var usualWaits = waits{probe: 3 * time.Second, list: 5 * time.Second}

// facts are what is known about a model. Zero means unknown.
type facts struct {
	window, maxOutput int
	// ceiling is a bound on a window that is not known.
	ceiling  int
	adaptive bool
	ollama   bool
	// toolless is set where the server would silently drop the tools.
	toolless bool
}

// entry is a model in a listing. Each server has its own name for the context window.
type entry struct {
	ID               string
	MaxInputTokens   int `json:"max_input_tokens"`
	ContextLength    int `json:"context_length"`
	ContextWindow    int `json:"context_window"`
	MaxContextLength int `json:"max_context_length"`
	MaxModelLen      int `json:"max_model_len"`
	MaxTokens        int `json:"max_tokens"`
	Meta             struct {
		Window int `json:"n_ctx"`
	}
	OwnedBy      string `json:"owned_by"`
	Capabilities any
}

type listing struct{ Data []entry }

// UnmarshalJSON also takes the bare list that some compatible services send.
func (l *listing) UnmarshalJSON(raw []byte) error {
	if raw[0] == '[' {
		return json.Unmarshal(raw, &l.Data)
	}
	type wrapped listing
	return json.Unmarshal(raw, (*wrapped)(l))
}

func (p *provider) list(ctx context.Context) ([]entry, error) {
	path := "models"
	if p.api == config.APIAnthropic {
		path += "?limit=1000"
	}
	var listing listing
	err := p.Query(ctx, path, nil, &listing)
	for i := range listing.Data {
		if p.dialect == openaichat.Gemini {
			listing.Data[i].ID = strings.TrimPrefix(listing.Data[i].ID, "models/")
		}
	}
	return slices.DeleteFunc(listing.Data, func(e entry) bool { return e.ID == "" }), err
}

// probe asks the server about a model. The facts are not settled where asking again may tell more,
// as when the server is not started yet.
func (p *provider) probe(ctx context.Context, name string, configuredWindow int) (f facts, settled bool) {
	f = facts{window: configuredWindow, adaptive: thinksAdaptively(name)}
	if p.Name == "ollama" || p.URL.Port() == ollamaPort {
		return p.probeOllama(ctx, name, f)
	}
	if configuredWindow > 0 || p.URL.Hostname() == openAIHost || p.isAzure(p.URL) {
		return f, true
	}
	brief, cancel := context.WithTimeout(ctx, p.waits.probe)
	defer cancel()
	entries, err := p.list(brief)
	at := slices.IndexFunc(entries, func(e entry) bool { return e.ID == name || e.ID == name+":latest" })
	if at < 0 && len(entries) == 1 && entries[0].OwnedBy == "llamacpp" {
		at = 0 // It answers to any name.
	}
	var e entry
	if at >= 0 {
		e = entries[at]
	}
	if e.OwnedBy == "library" && p.isLocal() {
		return p.probeOllama(ctx, name, f)
	}
	f.window = max(0, cmp.Or(e.MaxInputTokens, e.ContextLength, e.ContextWindow, e.MaxContextLength, e.MaxModelLen, e.Meta.Window))
	f.maxOutput = max(0, e.MaxTokens)
	if supported, said := dig(e.Capabilities, "thinking", "types", "adaptive", "supported").(bool); said {
		f.adaptive = supported
	}
	if e.OwnedBy == "llamacpp" {
		p.probeLlama(brief, &f)
	}
	// LM Studio tells the window only once the first chat has loaded the model.
	if e.OwnedBy == "organization_owner" && p.isLocal() && p.probeLMStudio(brief, name, &f) {
		return f, f.window >= smallWindow
	}
	// A slow listing is not waited for twice.
	notUp := reasonOf(err) == llm.ReasonNetwork || reasonOf(err) == llm.ReasonProvider
	return f, !notUp || !p.isLocal() || brief.Err() != nil
}

func (p *provider) probeLlama(ctx context.Context, f *facts) {
	var props any
	if p.Query(ctx, "../props", nil, &props) != nil {
		return
	}
	if window, _ := dig(props, "default_generation_settings", "n_ctx").(float64); window >= 1 {
		f.window = int(window)
	}
	f.toolless = dig(props, "chat_template_caps", "supports_tools") == false
}

func (p *provider) probeLMStudio(ctx context.Context, name string, f *facts) (answered bool) {
	var listing struct {
		Data []struct {
			ID      string
			Loaded  int `json:"loaded_context_length"`
			Trained int `json:"max_context_length"`
		}
	}
	err := p.Query(ctx, "../api/v0/models", nil, &listing)
	for _, model := range listing.Data {
		if model.ID == name {
			f.window, f.ceiling = max(0, model.Loaded), max(0, model.Trained)
		}
	}
	return err == nil
}

func dig(value any, path ...string) any {
	for _, name := range path {
		object, _ := value.(map[string]any)
		value = object[name]
	}
	return value
}

// thinksAdaptively goes by the name, for when no listing tells: Claude does from version 4.6 on.
func thinksAdaptively(name string) bool {
	parts := append(strings.Split(name, "-"), "0")
	if len(parts) < 4 || parts[0] != "claude" {
		return false
	}
	major, _ := strconv.Atoi(parts[2])
	minor, _ := strconv.Atoi(parts[3])
	_, oldStyle := strconv.Atoi(parts[1]) // as in claude-3-7-sonnet
	return oldStyle != nil && (major > 4 || major == 4 && minor >= 6 && minor < 100)
}

// usualWindow errs on the low side. Where it is too high, the server's refusal starts a compaction.
func usualWindow(name string) int {
	for _, family := range []string{"claude", "gpt-5", "gpt-6", "gemini"} {
		if strings.Contains(name, family) {
			return 200000
		}
	}
	return 128000
}

func (f facts) warnings(id string) (warnings []string) {
	const raiseOllama = "Start Ollama with OLLAMA_CONTEXT_LENGTH=64000."
	switch small := f.window > 0 && f.window < smallWindow; {
	case small && f.ollama:
		warnings = append(warnings, fmt.Sprintf("%s has a context window of only %d tokens, and Ollama silently cuts what does not fit. %s", id, f.window, raiseOllama))
	case small:
		warnings = append(warnings, fmt.Sprintf("%s has a context window of only %d tokens; most tasks need 16k or more. Raise it on the server (llama-server -c, vLLM --max-model-len, LM Studio's context length), and in context_window if you set that.", id, f.window))
	case f.window == 0 && f.ollama:
		warnings = append(warnings, fmt.Sprintf("Ollama did not tell the context window of %s. It may be only 4k, and what does not fit is silently cut. %s Then set context_window to match.", id, raiseOllama))
	}
	if f.toolless {
		warnings = append(warnings, id+" has a chat template that knows no tools, so it cannot read or change files. Choose another model, or give llama-server a --chat-template-file.")
	}
	return warnings
}
