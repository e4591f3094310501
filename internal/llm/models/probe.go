package models

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-ls/internal/config"
	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/openaichat"
	"agent-ls/internal/llm/specs"
)

// Context windows, in tokens.
const (
	// smallWindow is the one below which the user is warned.
	smallWindow = 16000
	// assumedWindow is for a model of which nothing is known. If it is too high, the server's error makes the agent compact.
	assumedWindow = 128000
)

// waits are the longest that a server gets to describe a model before a chat, and to list them all.
type waits struct{ probe, list time.Duration }

var defaultWaits = waits{probe: 3 * time.Second, list: 5 * time.Second}

// modelInfo is what is known about a model. Zero means unknown.
type modelInfo struct {
	// window is the one that the user has set, or else that the server runs the model with.
	window int
	// trainedWindow is the largest window that the model supports. It stands in for a window that is not known.
	trainedWindow int
	// spec starts as the table's, and takes in what the server says.
	spec   specs.Spec
	ollama bool
	// dropsTools is set where the server would silently drop the tools.
	dropsTools bool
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
	Architecture any
	Pricing      any
}

// sees reads what OpenRouter, Mistral and Anthropic each say of a model's input.
func (e entry) sees() (sees, said bool) {
	if inputs, said := valueAt(e.Architecture, "input_modalities").([]any); said {
		return slices.Contains(inputs, "image"), true
	}
	if sees, said := valueAt(e.Capabilities, "vision").(bool); said {
		return sees, true
	}
	sees, said = valueAt(e.Capabilities, "image_input", "supported").(bool)
	return sees, said
}

// correct returns the spec with what the listing says in place of what was known.
func (e entry) correct(spec specs.Spec) specs.Spec {
	if slices.Contains([]string{"llamacpp", "vllm", "sglang", "organization_owner"}, e.OwnedBy) {
		spec = specs.Spec{} // Someone runs the model themselves, so no seller's limits or prices apply.
	}
	spec.MaxOutput, spec.Price = cmp.Or(max(0, e.MaxTokens), spec.MaxOutput), cmp.Or(e.price(), spec.Price)
	if sees, said := e.sees(); said {
		spec.TextOnly = !sees
	}
	if supported, said := valueAt(e.Capabilities, "thinking", "types", "adaptive", "supported").(bool); said {
		spec.Adaptive = supported
	}
	return spec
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
	if p.cloud == vertex {
		return nil, nil // Its APIs have no listing.
	}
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

// describe gathers what is known about a model: first from the settings, then from the server, then from the table.
// The answer is not cacheable if asking again may tell more, as when the server has not started yet.
func (p *provider) describe(ctx context.Context, name string, configuredWindow int) (info modelInfo, cacheable bool) {
	info = modelInfo{window: configuredWindow}
	if p.Name == "ollama" || p.URL.Port() == ollamaPort {
		return p.probeOllama(ctx, name, info)
	}
	if !presetNamed(p.Name).selfHosted {
		info.spec = specs.Find(cmp.Or(p.cloud, presetAt(p.URL.Hostname()).name, p.Name), name)
	}
	// These list nothing but names.
	if isOpenAI(p.URL.Hostname()) || p.isAzure(p.URL) || p.cloud != "" {
		return info, true
	}
	info, cacheable = p.probe(ctx, name, info)
	// Ollama silently cuts what does not fit, so there the setting cannot raise the window.
	if configuredWindow > 0 && !info.ollama {
		info.window = configuredWindow
	}
	return info, cacheable
}

// probe looks the model up in the server's listing, and asks a server that it recognises for more.
func (p *provider) probe(ctx context.Context, name string, info modelInfo) (_ modelInfo, cacheable bool) {
	probeCtx, cancel := context.WithTimeout(ctx, p.waits.probe)
	defer cancel()
	entries, err := p.list(probeCtx)
	at := slices.IndexFunc(entries, func(e entry) bool { return e.ID == name || e.ID == name+":latest" })
	if at < 0 && len(entries) == 1 && entries[0].OwnedBy == "llamacpp" {
		at = 0 // llama.cpp serves its one model under any name.
	}
	var e entry
	if at >= 0 {
		e = entries[at]
	}
	if e.OwnedBy == "library" && p.isLocal() { // This is Ollama under another name.
		return p.probeOllama(ctx, name, info)
	}
	info.window = max(0, cmp.Or(e.MaxInputTokens, e.ContextLength, e.ContextWindow, e.MaxContextLength, e.MaxModelLen, e.Meta.Window))
	info.spec = e.correct(info.spec)
	if e.OwnedBy == "llamacpp" {
		p.probeLlama(probeCtx, &info)
	}
	// LM Studio tells the window only once the first chat has loaded the model.
	if e.OwnedBy == "organization_owner" && p.isLocal() && p.probeLMStudio(probeCtx, name, &info) {
		return info, info.window >= smallWindow
	}
	// A local server that is not up yet is asked again in the next turn, unless it made us wait.
	notUp := reasonOf(err) == llm.ReasonNetwork || reasonOf(err) == llm.ReasonProvider
	return info, !notUp || !p.isLocal() || probeCtx.Err() != nil
}

func (p *provider) probeLlama(ctx context.Context, info *modelInfo) {
	var props any
	if p.Query(ctx, "../props", nil, &props) != nil {
		return
	}
	if window, _ := valueAt(props, "default_generation_settings", "n_ctx").(float64); window >= 1 {
		info.window = int(window)
	}
	info.dropsTools = valueAt(props, "chat_template_caps", "supports_tools") == false
	info.spec.TextOnly = valueAt(props, "modalities", "vision") == false
}

func (p *provider) probeLMStudio(ctx context.Context, name string, info *modelInfo) (answered bool) {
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
			info.window, info.trainedWindow = max(0, model.Loaded), max(0, model.Trained)
		}
	}
	return err == nil
}

// valueAt follows a path of names through decoded JSON, and returns nil if it leads nowhere.
func valueAt(value any, path ...string) any {
	for _, name := range path {
		object, _ := value.(map[string]any)
		value = object[name]
	}
	return value
}

// editToolOf guesses from a model's name which tool it was trained to edit with. OpenAI's models know apply_patch
// from GPT-5 on. Other models often get its format wrong.
func editToolOf(name string) string {
	name = strings.ToLower(name)
	_, version, _ := strings.Cut(name, "gpt-")
	major := 0
	_, _ = fmt.Sscanf(version, "%d", &major) // A name without a version leaves 0.
	// Azure spells GPT-3.5 as gpt-35.
	if major >= 5 && major != 35 || strings.Contains(name, "codex") {
		return "apply_patch"
	}
	return "file_edit"
}

func (info modelInfo) warnings(id string) (warnings []string) {
	const raiseOllama = "Start Ollama with OLLAMA_CONTEXT_LENGTH=64000."
	small := info.window > 0 && info.window < smallWindow
	tooSmall := fmt.Sprintf("%s has a context window of only %d tokens", id, info.window)
	switch {
	case small && info.ollama:
		warnings = append(warnings, fmt.Sprintf("%s, and Ollama silently cuts what does not fit. %s", tooSmall, raiseOllama))
	case small:
		warnings = append(warnings, tooSmall+"; most tasks need 16k or more. Raise it on the server "+
			"(llama-server -c, vLLM --max-model-len, LM Studio's context length), and in context_window if you set that.")
	case info.window == 0 && info.ollama:
		warnings = append(warnings, fmt.Sprintf("Ollama did not tell the context window of %s. "+
			"It may be only 4k, and what does not fit is silently cut. %s Then set context_window to match.", id, raiseOllama))
	}
	if info.dropsTools {
		warnings = append(warnings, id+" has a chat template that knows no tools, so it cannot read or change files. "+
			"Choose another model, or give llama-server a --chat-template-file.")
	}
	return warnings
}
