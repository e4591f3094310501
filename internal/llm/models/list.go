package models

import (
	"cmp"
	"context"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/conc/iter"

	"agent-ls/internal/config"
	"agent-ls/internal/llm"
)

// Listed is a model that the user can choose.
type Listed struct {
	ID      string
	Default bool
}

// List asks every provider that is set up for its models. The default comes first, and the models
// that the settings name are always there. The map has an *llm.Error for each provider that failed.
func (c *Catalog) List(ctx context.Context) ([]Listed, map[string]error) {
	// A listing works without a default model, so that error is ignored.
	defaultID, _ := c.DefaultID(ctx)
	names := slices.DeleteFunc(c.names(), func(name string) bool {
		return !c.isSetUp(name) && !strings.HasPrefix(defaultID, name+"/")
	})
	type listing struct {
		ids []string
		err error
	}
	listings := iter.Mapper[string, listing]{MaxGoroutines: len(names)}.Map(names, func(name *string) listing {
		ids, err := c.listIDs(ctx, *name)
		return listing{ids, err}
	})
	var ids []string
	errs := map[string]error{}
	for i, l := range listings {
		ids = append(ids, l.ids...)
		if l.err != nil {
			errs[names[i]] = l.err
		}
	}
	ids = slices.AppendSeq(ids, maps.Keys(c.settings.Models))
	slices.Sort(ids)
	var models []Listed
	if defaultID != "" {
		models = append(models, Listed{ID: defaultID, Default: true})
	}
	for _, id := range slices.Compact(ids) {
		if id != defaultID {
			models = append(models, Listed{ID: id})
		}
	}
	return models, errs
}

func (c *Catalog) listIDs(ctx context.Context, name string) (ids []string, err error) {
	p, err := c.provider(ctx, name)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.waits.list)
	defer cancel()
	entries, err := p.list(ctx)
	for _, entry := range entries {
		ids = append(ids, name+"/"+entry.ID)
	}
	return ids, err
}

func (c *Catalog) isSetUp(name string) bool {
	preset := presetNamed(name)
	if _, configured := c.settings.Providers[name]; configured || c.env(preset.keyVariable) != "" || c.env(preset.tokenVariable) != "" {
		return true
	}
	// A server that the user runs needs no key.
	if name == "ollama" {
		return c.env("OLLAMA_HOST") != "" || slices.ContainsFunc(filepath.SplitList(c.getenv("PATH")), holdsOllama)
	}
	return name == "openai" && c.env("OPENAI_BASE_URL") != ""
}

func holdsOllama(dir string) bool {
	_, err := exec.LookPath(filepath.Join(dir, "ollama"))
	return err == nil && filepath.IsAbs(dir)
}

// DefaultID returns the model to use when none is named. It asks a server, for a few seconds at most, only if the
// choice depends on the models that the server has.
func (c *Catalog) DefaultID(ctx context.Context) (string, error) {
	c.mu.Lock()
	id := cmp.Or(c.settings.Model, c.env("AGENT_LS_MODEL"), c.defaultID)
	c.mu.Unlock()
	if id != "" {
		return id, nil
	}
	var err error
	cacheable := true
	switch {
	case c.isSetUp("anthropic"):
		return "anthropic/" + presetNamed("anthropic").defaultModel, nil
	case c.isSetUp("openai"):
		id, cacheable = c.openAIDefault(ctx)
	case c.isSetUp("ollama"):
		id, err = c.ollamaDefault(ctx)
	default:
		return "", c.noModel()
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if cacheable {
		c.defaultID = id
	}
	return id, err
}

// openAIDefault picks the default model of the provider "openai". OPENAI_BASE_URL may name a server that has none of
// OpenAI's models, and then the first that it lists is taken.
func (c *Catalog) openAIDefault(ctx context.Context) (id string, cacheable bool) {
	builtIn := "openai/" + presetNamed("openai").defaultModel
	if p, err := c.locate("openai"); err != nil || isOpenAI(p.URL.Hostname()) {
		return builtIn, true
	}
	start := time.Now()
	names, err := c.defaultCandidates(ctx, "openai")
	if len(names) == 0 || slices.Contains(names, presetNamed("openai").defaultModel) {
		// A server that is not up yet is asked again; a slow one is not.
		return builtIn, reasonOf(err) != llm.ReasonNetwork || time.Since(start) >= c.waits.probe
	}
	return "openai/" + names[0], true
}

// defaultCandidates lists the models of a server that can chat, and that it runs itself.
func (c *Catalog) defaultCandidates(ctx context.Context, providerName string) (names []string, err error) {
	p, err := c.provider(ctx, providerName)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.waits.probe)
	defer cancel()
	entries, err := p.list(ctx)
	for _, entry := range entries {
		if !strings.Contains(entry.ID, "embed") {
			names = append(names, entry.ID)
		}
	}
	return p.withoutRemoteModels(ctx, names), err
}

func (c *Catalog) noModel() error {
	for _, name := range c.names() {
		if c.isSetUp(name) {
			return fail(llm.ReasonNoModel, `No model is chosen. Set model = "%s/NAME" in config.toml, or AGENT_LS_MODEL.`, name)
		}
	}
	message := "No model is set up. Set ANTHROPIC_API_KEY or OPENAI_API_KEY, install Ollama (or set OLLAMA_HOST), " +
		`or set model = "provider/name" in ` + cmp.Or(config.UserFile(c.getenv), "config.toml") + "."
	return &llm.Error{Reason: llm.ReasonNoModel, Message: message, NeedsSetup: true}
}
