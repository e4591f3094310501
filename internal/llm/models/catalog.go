// Package models turns a name such as "ollama/qwen3" into an llm.Provider. It finds the server's address and key in
// the settings and the environment, asks the server about the model, and picks the adapter. Start at Catalog.Resolve.
// The catalog also knows every key, so it is what redacts them from text.
package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"agent-ls/internal/config"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/anthropic"
	"agent-ls/internal/llm/openaichat"
	"agent-ls/internal/llm/responses"
	"agent-ls/internal/llm/specs"
	"agent-ls/internal/llm/wire"
)

// Catalog knows the providers of one set of settings. It is safe for concurrent use.
type Catalog struct {
	settings config.Settings
	getenv   func(string) string
	http     func() (*http.Client, error)
	keys     keyring
	waits    waits

	mu        sync.Mutex
	providers map[string]*provider
	models    map[string]*Model
	defaultID string
}

// Model is a model that is ready to take requests.
type Model struct {
	// ID is provider/name.
	ID       string
	Provider llm.Provider
	// ContextWindow is in tokens, and always above 0.
	ContextWindow int
	Traits        llm.Traits
	// Warnings are for the user.
	Warnings []string

	// price is nil where it is unknown. reportsCost says that the provider names the cost of each request.
	price       *specs.Price
	reportsCost bool
}

// New returns a catalog. It does no I/O.
func New(settings config.Settings, getenv func(string) string) *Catalog {
	c := &Catalog{settings: settings, getenv: getenv, waits: defaultWaits, providers: map[string]*provider{}, models: map[string]*Model{}}
	c.http = sync.OnceValues(func() (*http.Client, error) { return wire.NewHTTPClient(getenv("SSL_CERT_FILE")) })
	c.addKeys(c.knownKeys()...)
	return c
}

// Close drops idle connections. Requests that are running go on.
func (c *Catalog) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.providers {
		p.HTTP.CloseIdleConnections()
	}
}

// Resolve returns the model "provider/name", or the default one for "". It waits a few seconds for the server to
// report the model's limits, and then goes on without them. The error is ctx's or an *llm.Error.
func (c *Catalog) Resolve(ctx context.Context, id string) (*Model, error) {
	id = strings.TrimSpace(id)
	if id == "" {
		defaultID, err := c.DefaultID(ctx)
		if err != nil {
			return nil, err
		}
		id = defaultID
	}
	c.mu.Lock()
	model := c.models[id]
	c.mu.Unlock()
	if model != nil {
		return model, nil
	}
	providerName, name, _ := strings.Cut(id, "/")
	if name == "" {
		return nil, fail(llm.ReasonNoModel, `Write the model %q as provider/name, such as "ollama/qwen3". The providers are %s.`,
			id, c.providerNames())
	}
	p, err := c.provider(ctx, providerName)
	if err != nil {
		return nil, err
	}
	limits := c.limits(providerName, id)
	info, cacheable := p.describe(ctx, name, limits.ContextWindow)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	model = &Model{
		ID: id, ContextWindow: cmp.Or(info.window, info.trainedWindow, info.spec.Window, assumedWindow), Warnings: info.warnings(id),
		price: withOwnPrices(info.spec.Price, limits), reportsCost: p.dialect == openaichat.OpenRouter,
	}
	model.Traits = llm.Traits{TextOnly: info.spec.TextOnly, WritesPatches: cmp.Or(limits.EditTool, editToolOf(name)) == "apply_patch"}
	p, name = p.route(name)
	model.Provider = keyWatcher{p.adapter(name, limits, info.spec), func() { c.forget(providerName) }}
	if cacheable {
		c.mu.Lock()
		c.models[id] = model
		c.mu.Unlock()
	}
	return model, nil
}

// limits returns the limits that are set for a model, and its provider's for the rest.
func (c *Catalog) limits(providerName, id string) config.Limits {
	own, shared := c.settings.Models[id], c.settings.Providers[providerName].Limits
	extra := wire.Object{}
	maps.Copy(extra, shared.ExtraBody)
	maps.Copy(extra, own.ExtraBody)
	return config.Limits{
		ContextWindow:   cmp.Or(own.ContextWindow, shared.ContextWindow),
		MaxOutputTokens: cmp.Or(own.MaxOutputTokens, shared.MaxOutputTokens),
		ReasoningEffort: cmp.Or(own.ReasoningEffort, shared.ReasoningEffort),
		IdleTimeout:     cmp.Or(own.IdleTimeout, shared.IdleTimeout),
		EditTool:        cmp.Or(own.EditTool, shared.EditTool),
		ExtraBody:       extra,
		InputPrice:      cmp.Or(own.InputPrice, shared.InputPrice),
		OutputPrice:     cmp.Or(own.OutputPrice, shared.OutputPrice),
		CacheReadPrice:  cmp.Or(own.CacheReadPrice, shared.CacheReadPrice),
		CacheWritePrice: cmp.Or(own.CacheWritePrice, shared.CacheWritePrice),
	}
}

func (p *provider) adapter(name string, limits config.Limits, spec specs.Spec) llm.Provider {
	client := &wire.Client{
		Server: p.Server, Model: name, MaxOutputTokens: limits.MaxOutputTokens,
		ReasoningEffort: limits.ReasoningEffort, ExtraBody: limits.ExtraBody, IdleTimeout: limits.IdleTimeout,
	}
	switch p.api {
	case config.APIAnthropic:
		// Rate limits count the output that is asked for, and no step needs more than this.
		const ample = 64000
		client.MaxOutputTokens = cmp.Or(client.MaxOutputTokens, min(spec.MaxOutput, ample))
		adapter := anthropic.New(client, spec.Adaptive)
		adapter.Vertex = p.cloud == vertex
		return adapter
	case config.APIResponses:
		adapter := responses.New(client)
		adapter.NoReasoning = spec.NoReasoning
		return adapter
	}
	return openaichat.New(client, p.dialect)
}

// keyWatcher notices a refused key, so that api_key_command runs again for the next turn: the
// token that it printed may have expired.
type keyWatcher struct {
	llm.Provider
	refused func()
}

func (w keyWatcher) Stream(ctx context.Context, req llm.Request, emit func(llm.Chunk)) (llm.Reply, error) {
	reply, err := w.Provider.Stream(ctx, req, emit)
	if reasonOf(err) == llm.ReasonAuth {
		w.refused()
	}
	return reply, err
}

func (c *Catalog) forget(providerName string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.providers, providerName)
	maps.DeleteFunc(c.models, func(id string, _ *Model) bool { return strings.HasPrefix(id, providerName+"/") })
}

// names lists the presets, then the user's own providers.
func (c *Catalog) names() (names []string) {
	for _, p := range presets {
		names = append(names, p.name)
	}
	for _, name := range slices.Sorted(maps.Keys(c.settings.Providers)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (c *Catalog) providerNames() string { return strings.Join(c.names(), ", ") }

func fail(reason llm.Reason, format string, args ...any) error {
	return &llm.Error{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func reasonOf(err error) llm.Reason {
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure.Reason
	}
	return ""
}
