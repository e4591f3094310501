package models

import (
	"cmp"
	"context"
	"strings"
	"time"

	"agent-ls/internal/config"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/fim"
	"agent-ls/internal/llm/openaichat"
	"agent-ls/internal/llm/wire"
)

// fillTimeout leaves a local server the time to load a small model.
const fillTimeout = 30 * time.Second

// ResolveFIM returns the model "provider/name" for inline completion. It asks the server nothing, but may run the
// provider's api_key_command.
func (c *Catalog) ResolveFIM(ctx context.Context, id string) (*fim.Model, error) {
	providerName, name, _ := strings.Cut(id, "/")
	if name == "" {
		return nil, fail(llm.ReasonNoModel, `Write completion.model as provider/name, such as "ollama/qwen2.5-coder:1.5b-base".`)
	}
	located, err := c.locate(providerName)
	if err != nil {
		return nil, err
	}
	format := cmp.Or(c.settings.Providers[providerName].FIM, presetNamed(providerName).fim, presetAt(located.URL.Hostname()).fim)
	if format == "" {
		return nil, fail(llm.ReasonNoModel, `Set providers.%s.fim to the server's format for completion: "llama.cpp", "ollama", "openai" or "mistral".`,
			providerName)
	}
	p, err := c.provider(ctx, providerName)
	if err != nil {
		return nil, err
	}
	return &fim.Model{
		Client: &wire.Client{Server: p.Server, Model: name, IdleTimeout: cmp.Or(c.limits(providerName, id).IdleTimeout, fillTimeout)},
		Format: format, Path: p.fimPath(format), KeyRefused: func() { c.forget(providerName) },
	}, nil
}

// fimPath returns a format's endpoint, relative to the provider's URL. Some endpoints lie beside /v1, not below it.
func (p *provider) fimPath(format string) string {
	root := ""
	if strings.HasSuffix(p.URL.Path, "/v1") {
		root = "../"
	}
	switch {
	case format == config.FIMLlama:
		return root + "infill"
	case format == config.FIMOllama:
		return root + "api/generate"
	case format == config.FIMMistral:
		return "fim/completions"
	case p.dialect == openaichat.DeepSeek && root != "":
		return root + "beta/completions"
	}
	return "completions"
}
