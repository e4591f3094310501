package models

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/config"
	"agent-ls/internal/llm/openaichat"
)

// offered lists the presets that a key and an address are enough for, in the order of a first run's menu.
// The first featuredChoices fit on a welcome screen.
var offered = [...]struct{ name, label string }{
	{"anthropic", "Anthropic"}, {"openai", "OpenAI"}, {"gemini", "Google Gemini"}, {"openrouter", "OpenRouter"}, {"ollama", "Ollama"},
	{"lmstudio", "LM Studio"}, {"llama.cpp", "llama.cpp"}, {"vllm", "vLLM"}, {"azure", "Azure OpenAI"},
	{"deepseek", "DeepSeek"}, {"groq", "Groq"}, {"mistral", "Mistral"}, {"xai", "xAI"},
}

const featuredChoices = 5

// Choices lists what a first run offers: the known services, the user's own providers, and a row to add another. It does no I/O
// beyond looking for Ollama on the PATH.
func (c *Catalog) Choices() (choices []agentproto.Provider) {
	for i, row := range offered {
		choice := c.choiceFor(row.name, row.label)
		choice.Featured = i < featuredChoices
		choices = append(choices, choice)
	}
	for _, name := range slices.Sorted(maps.Keys(c.settings.Providers)) {
		if presetNamed(name).name == "" {
			choices = append(choices, c.choiceFor(name, name))
		}
	}
	free := "custom"
	for n := 2; c.isSetUp(free); n++ {
		free = fmt.Sprintf("custom-%d", n)
	}
	another := c.choiceFor(free, "Another server")
	another.Description, another.Custom = "OpenAI-compatible", true
	return append(choices, another)
}

func (c *Catalog) choiceFor(name, label string) agentproto.Provider {
	known, own := presetNamed(name), c.settings.Providers[name]
	choice := agentproto.Provider{
		Name: name, Label: label, URL: agentproto.NeedRequired, Key: agentproto.NeedRequired, SetUp: c.isSetUp(name),
		DefaultURL: cmp.Or(own.BaseURL, c.env(known.urlVariable), known.url), KeyVariable: cmp.Or(own.APIKeyEnv, known.keyVariable),
	}
	switch {
	case known.name == "":
		choice.Key = agentproto.NeedOptional
	case name == "ollama":
		choice.Description, choice.URL, choice.Key = "local", agentproto.NeedOptional, agentproto.NeedNone
		choice.DefaultURL = ollamaURL(choice.DefaultURL)
	case known.selfHosted:
		choice.Description, choice.URL, choice.Key = "local", agentproto.NeedOptional, agentproto.NeedOptional
	case known.url != "":
		choice.URL = agentproto.NeedNone
	}
	// An address may hold a password, and would be wrong without it.
	if c.Redact(choice.DefaultURL) != choice.DefaultURL {
		choice.DefaultURL, choice.URL = "", agentproto.NeedOptional
	}
	return choice
}

// Check tries a provider as it would work once an address and a key were saved. The catalog itself stays as it is.
func (c *Catalog) Check(ctx context.Context, params agentproto.CheckProviderParams) agentproto.CheckProviderResult {
	settings, name := c.settings, params.Name
	own := settings.Providers[name]
	own.BaseURL, own.APIKey = cmp.Or(strings.TrimSpace(params.BaseURL), own.BaseURL), cmp.Or(trimKey(params.APIKey), own.APIKey)
	settings.Providers = map[string]config.Provider{name: own}
	trial := New(settings, c.getenv)
	defer trial.Close()

	ids, err := trial.listIDs(ctx, name)
	if err == nil {
		err = trial.checkKey(ctx, name)
	}
	if err != nil {
		// The advice after a refusal is about settings and variables, which someone who is typing a key does not need.
		message, _, _ := strings.Cut(err.Error(), " Set providers."+name+".api_key ")
		return agentproto.CheckProviderResult{Reason: string(reasonOf(err)), Message: message}
	}
	slices.Sort(ids)
	result := agentproto.CheckProviderResult{OK: true, Models: ids}
	if usual := name + "/" + presetNamed(name).defaultModel; slices.Contains(ids, usual) {
		result.DefaultModel = usual
	}
	return result
}

// checkKey is for OpenRouter, which lists its models for anyone.
func (c *Catalog) checkKey(ctx context.Context, name string) error {
	p, err := c.provider(ctx, name)
	if err != nil || p.dialect != openaichat.OpenRouter {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, c.waits.list)
	defer cancel()
	var about any
	return p.Query(ctx, "key", nil, &about)
}
