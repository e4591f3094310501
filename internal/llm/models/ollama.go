package models

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"agent-ls/internal/llm"
	"agent-ls/internal/llm/specs"
	"agent-ls/internal/llm/wire"
)

// ollamaLoadTimeout bounds the loading of a model, which the chat would have to wait for anyway.
const ollamaLoadTimeout = time.Minute

// ollamaModel is a model in Ollama's own API, which lies beside /v1.
type ollamaModel struct {
	Name          string
	ContextLength int `json:"context_length"`
	Capabilities  []string
	Parameters    string
	Info          map[string]any `json:"model_info"`
	RemoteHost    string         `json:"remote_host"`
	RemoteModel   string         `json:"remote_model"`
}

// isRemote reports whether Ollama passes requests for the model on to another machine, such as its cloud.
func (m ollamaModel) isRemote() bool {
	name := strings.ToLower(m.Name)
	return m.RemoteHost != "" || m.RemoteModel != "" || strings.HasSuffix(name, ":cloud") || strings.HasSuffix(name, "-cloud")
}

// withoutRemoteModels removes the names of Ollama's remote models. Its listing under /v1 does not mark them.
func (p *provider) withoutRemoteModels(ctx context.Context, names []string) []string {
	var installed struct{ Models []ollamaModel }
	// Every name in Ollama has a tag after a colon.
	if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, ":") }) && p.isLocal() {
		_ = p.Query(ctx, "../api/tags", nil, &installed) // Another server has no such path.
	}
	return slices.DeleteFunc(names, func(name string) bool {
		isMarked := slices.ContainsFunc(installed.Models, func(m ollamaModel) bool { return m.Name == name && m.isRemote() })
		return isMarked || ollamaModel{Name: name}.isRemote()
	})
}

// trainedWindow is the most that the model can take, whatever the server allows.
func (m ollamaModel) trainedWindow() int {
	architecture, _ := m.Info["general.architecture"].(string)
	window, _ := m.Info[architecture+".context_length"].(float64)
	return max(0, int(window))
}

// ollamaDefault picks the newest installed model that can call tools. It never picks one that would send the user's code
// to another machine.
func (c *Catalog) ollamaDefault(ctx context.Context) (string, error) {
	p, err := c.provider(ctx, "ollama")
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, p.waits.list)
	defer cancel()
	var installed struct{ Models []ollamaModel }
	err = p.Query(ctx, "../api/tags", nil, &installed)
	if reasonOf(err) == llm.ReasonNotFound { // A proxy may pass on only /v1.
		var entries []entry
		entries, err = p.list(ctx)
		for _, e := range entries {
			installed.Models = append(installed.Models, ollamaModel{Name: e.ID})
		}
	}
	if err != nil {
		return "", err
	}
	unknown := "" // the first model whose capabilities Ollama does not report
	remote := ""
	for _, model := range installed.Models {
		if model.Capabilities == nil && !model.isRemote() {
			shown := p.showOllama(ctx, model.Name)
			model.Capabilities, model.RemoteHost, model.RemoteModel = shown.Capabilities, shown.RemoteHost, shown.RemoteModel
		}
		if model.isRemote() {
			remote = cmp.Or(remote, "ollama/"+model.Name)
			continue
		}
		if slices.Contains(model.Capabilities, "tools") {
			return "ollama/" + model.Name, nil
		} else if model.Capabilities == nil {
			unknown = cmp.Or(unknown, "ollama/"+model.Name)
		}
	}
	if unknown != "" {
		return unknown, nil
	}
	if remote != "" {
		return "", fail(llm.ReasonNoModel, "Ollama has no local model that can call tools. Install one, for example with: ollama pull qwen3. "+
			"A cloud model gets your code, so it is used only if you name it, as with model = %q.", remote)
	}
	return "", fail(llm.ReasonNoModel, "Ollama has no model that can call tools. Install one, for example with: ollama pull qwen3")
}

// showOllama asks Ollama to describe a model. It returns the zero value if that fails.
func (p *provider) showOllama(ctx context.Context, name string) (model ollamaModel) {
	if p.Query(ctx, "../api/show", wire.Object{"model": name}, &model) != nil {
		return ollamaModel{}
	}
	return model
}

// probeOllama learns the window that the model really runs with. That depends on the server's
// memory and environment, and Ollama reports it only for a model that is loaded.
func (p *provider) probeOllama(ctx context.Context, name string, info modelInfo) (_ modelInfo, cacheable bool) {
	info.ollama = true
	probeCtx, cancel := context.WithTimeout(ctx, p.waits.probe)
	defer cancel()
	window, err := p.loadedWindow(probeCtx, name)
	shown := p.showOllama(probeCtx, name)
	info.spec = specs.Spec{TextOnly: shown.Capabilities != nil && !slices.Contains(shown.Capabilities, "vision")}
	shown.Name = name
	if shown.isRemote() { // It is never loaded here, and runs with its whole window.
		info.ollama, info.trainedWindow = false, shown.trainedWindow()
		return info, true
	}
	if window == 0 {
		window = numCtx(shown.Parameters)
	}
	slow := probeCtx.Err() != nil
	if window == 0 && err == nil {
		loading, cancel := context.WithTimeout(ctx, ollamaLoadTimeout)
		defer cancel()
		// Without a prompt, this only loads the model.
		err = p.Query(loading, "../api/generate", wire.Object{"model": name, "stream": false}, new(any))
		if err == nil {
			window, err = p.loadedWindow(loading, name)
		}
	}
	if window > 0 {
		info.window = min(window, cmp.Or(info.window, window))
	} else if err != nil && !slow && shown.Info == nil {
		info.ollama = false // No warning: the chat will say that the server or the model is missing.
	}
	info.trainedWindow = shown.trainedWindow()
	// A small window is not cached: after the warning, the user may restart Ollama with a larger one.
	return info, window >= smallWindow || window == 0 && slow
}

func (p *provider) loadedWindow(ctx context.Context, name string) (int, error) {
	var loaded struct{ Models []ollamaModel }
	err := p.Query(ctx, "../api/ps", nil, &loaded)
	for _, model := range loaded.Models {
		if model.Name == name || model.Name == name+":latest" {
			return max(0, model.ContextLength), nil
		}
	}
	return 0, err
}

// numCtx reads the window from a model's own parameters, which are lines of a name and a value.
func numCtx(parameters string) int {
	for line := range strings.Lines(parameters) {
		if words := strings.Fields(line); len(words) == 2 && words[0] == "num_ctx" {
			window, _ := strconv.Atoi(words[1])
			return max(0, window)
		}
	}
	return 0
}
