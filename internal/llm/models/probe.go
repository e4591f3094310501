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

// smallWindow is the context window, in tokens, below which the user is warned.
const smallWindow = 16000

// waits are the longest that a server gets to describe a model before a chat, and to list them all.
type waits struct{ probe, list time.Duration }

var defaultWaits = waits{probe: 3 * time.Second, list: 5 * time.Second}

// modelInfo is what is known about a model. Zero means unknown.
type modelInfo struct {
	window, maxOutput int
	// trainedWindow is the largest window that the model supports. It stands in for a window that is not known.
	trainedWindow int
	// adaptive says that the model supports Anthropic's adaptive thinking.
	adaptive bool
	ollama   bool
	// dropsTools is set where the server would silently drop the tools.
	dropsTools bool
	// textOnly is set where the server says that the model cannot see images.
	textOnly bool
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
}

// isTextOnly reads what OpenRouter, Mistral and Anthropic each say of a model's input.
func (e entry) isTextOnly() bool {
	if inputs, said := valueAt(e.Architecture, "input_modalities").([]any); said {
		return !slices.Contains(inputs, "image")
	}
	return valueAt(e.Capabilities, "vision") == false || valueAt(e.Capabilities, "image_input", "supported") == false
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

// probe asks the server about a model. The answer is not cacheable if asking again may tell more, as when the server
// has not started yet.
func (p *provider) probe(ctx context.Context, name string, configuredWindow int) (info modelInfo, cacheable bool) {
	info = modelInfo{window: configuredWindow, adaptive: thinksAdaptively(name)}
	if p.Name == "ollama" || p.URL.Port() == ollamaPort {
		return p.probeOllama(ctx, name, info)
	}
	if configuredWindow > 0 || p.URL.Hostname() == openAIHost || p.isAzure(p.URL) {
		return info, true
	}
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
	info.maxOutput, info.textOnly = max(0, e.MaxTokens), e.isTextOnly()
	if supported, said := valueAt(e.Capabilities, "thinking", "types", "adaptive", "supported").(bool); said {
		info.adaptive = supported
	}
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
	info.textOnly = valueAt(props, "modalities", "vision") == false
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

// thinksAdaptively guesses from a model's name whether it supports adaptive thinking. Claude does from version 4.6
// on.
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

// guessWindow guesses a context window from a model's name, on the low side. If the guess is too high, the server's
// error makes the agent compact the conversation.
func guessWindow(name string) int {
	for _, family := range []string{"claude", "gpt-5", "gpt-6", "gemini"} {
		if strings.Contains(name, family) {
			return 200000
		}
	}
	return 128000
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
