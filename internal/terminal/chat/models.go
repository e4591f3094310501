package chat

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/config"
	"agent-ls/internal/terminal/paint"
)

func (a *app) pickModel() {
	a.hint = "Asking the providers…"
	request(a, agentproto.MethodListModels, nil, func(listed agentproto.ListModelsResult) {
		a.hint = ""
		for _, problem := range listed.Problems {
			a.say(paint.Yellow, problem)
		}
		var choices []choice
		for _, model := range listed.Models {
			row := choice{label: model.ID, pick: func() { a.useModel(model.ID) }}
			if model.ID == a.model {
				row.detail = "current"
			}
			choices = append(choices, row)
		}
		a.choose("Choose a model", append(choices, choice{label: "Set up a provider…", pick: a.setUp}))
	})
}

func (a *app) useModel(id string) {
	a.model = id
	a.say(paint.Dim, "The model is now "+id+".")
	a.sendQueued()
}

// provider is one that the first run offers. The server knows each by its name, but for the last.
type provider struct {
	label, name string
	// address is the usual one of a server that the user runs. It is empty for a hosted provider.
	address string
}

var providers = [...]provider{
	{"Anthropic", "anthropic", ""},
	{"OpenAI", "openai", ""},
	{"Google Gemini", "gemini", ""},
	{"OpenRouter", "openrouter", ""},
	{"Ollama", "ollama", "http://127.0.0.1:11434/v1"},
	{"LM Studio", "lmstudio", "http://127.0.0.1:1234/v1"},
	{"llama.cpp", "llama.cpp", "http://127.0.0.1:8080/v1"},
	{"vLLM", "vllm", "http://127.0.0.1:8000/v1"},
	{"DeepSeek", "deepseek", ""},
	{"Groq", "groq", ""},
	{"Mistral", "mistral", ""},
	{"xAI", "xai", ""},
	{"Another OpenAI-compatible server", "custom", "https://"},
}

// setUp walks the user from no model to one that answers: provider, address, key, model, and whether to save them.
func (a *app) setUp() {
	var choices []choice
	for _, p := range providers {
		choices = append(choices, choice{label: p.label, pick: func() { a.askAddress(p) }})
	}
	a.choose("Where does your model run?", choices)
}

func (a *app) askAddress(p provider) {
	if p.address == "" {
		a.askKey(p)
		return
	}
	a.askFor("The server's address", "https://llm.example.com/v1", func(address string) {
		p.address = cmp.Or(address, p.address)
		a.askKey(p)
	})
	a.dialog.input.set(p.address)
}

func (a *app) askKey(p provider) {
	placeholder := "Paste it here. It is not shown."
	if p.address != "" {
		placeholder = "Just press Enter if the server needs none."
	}
	a.askFor("The API key", placeholder, func(key string) { a.tryProvider(p, key) })
	a.dialog.input.secret = true
}

func (a *app) tryProvider(p provider, key string) {
	entry := map[string]string{}
	if p.address != "" {
		entry["base_url"] = p.address
	}
	if key != "" {
		entry["api_key"] = key
	}
	a.addedProviders[p.name] = entry
	a.server.Configure(map[string]any{"providers": a.addedProviders})
	a.hint = "Asking for its models…"
	request(a, agentproto.MethodListModels, nil, func(listed agentproto.ListModelsResult) {
		a.hint = ""
		var choices []choice
		for _, model := range listed.Models {
			if name, isOwn := strings.CutPrefix(model.ID, p.name+"/"); isOwn {
				choices = append(choices, choice{label: name, pick: func() { a.offerToSave(p.name, model.ID) }})
			}
		}
		typeName := choice{label: "Type a model's name…", pick: func() { a.askModelName(p.name) }}
		if problem := listed.ProblemsByProvider[p.name]; problem != "" || len(choices) == 0 {
			a.say(paint.Red, cmp.Or(problem, "The server lists no models."))
			a.choose("That did not work", []choice{
				{label: "Try again", pick: func() { a.askAddress(p) }},
				{label: "Choose another provider", pick: func() {
					delete(a.addedProviders, p.name)
					a.server.Configure(map[string]any{"providers": a.addedProviders})
					a.setUp()
				}},
				typeName,
			})
			return
		}
		a.choose("Choose a model", append(choices, typeName))
	})
}

func (a *app) askModelName(providerName string) {
	a.askFor("The model's name", "", func(name string) {
		if name == "" {
			a.askModelName(providerName)
		} else {
			a.offerToSave(providerName, providerName+"/"+name)
		}
	})
}

// offerToSave writes the settings only where the user has none. A file of theirs is never rewritten.
func (a *app) offerToSave(providerName, model string) {
	path, entry := config.UserFile(os.Getenv), a.addedProviders[providerName]
	settings := func(entry map[string]string) []byte {
		encoded, _ := toml.Marshal(map[string]any{"model": model, "providers": map[string]any{providerName: entry}}) // Strings always encode.
		return encoded
	}
	if _, err := os.Lstat(path); path == "" || !errors.Is(err, fs.ErrNotExist) {
		shown := maps.Clone(entry)
		if shown["api_key"] != "" {
			shown["api_key"] = "YOUR KEY"
		}
		a.say(paint.Normal, "To keep this for next time, put it in "+cmp.Or(shortPath(path), "config.toml")+", with the model at the top:")
		a.say(paint.Cyan, string(settings(shown)))
		a.useModel(model)
		return
	}
	save := choice{label: "Save it", pick: func() {
		if err := createPrivate(path, settings(entry)); err != nil {
			a.say(paint.Red, "The settings could not be saved: "+err.Error())
		}
		a.useModel(model)
	}}
	if entry["api_key"] != "" {
		save.detail = "the key too, in a file that only you can read"
	}
	a.choose("Save this in "+shortPath(path)+", for your editors too?",
		[]choice{save, {label: "Only for now", pick: func() { a.useModel(model) }}})
}

func createPrivate(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
