package models

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"agent-ls/internal/config"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/openaichat"
	"agent-ls/internal/llm/wire"
)

// provider is a server whose address and key are known.
type provider struct {
	*wire.Server
	api     string
	dialect openaichat.Dialect
	waits   waits
}

// provider returns the provider of that name. The first call may run its api_key_command.
func (c *Catalog) provider(ctx context.Context, name string) (*provider, error) {
	c.mu.Lock()
	p := c.providers[name]
	c.mu.Unlock()
	if p != nil {
		return p, nil
	}
	p, err := c.locate(name)
	if err != nil {
		return nil, err
	}
	p.HTTP, err = c.http()
	if err != nil {
		return nil, fail(llm.ReasonNetwork, "%v. Correct or unset it.", err)
	}
	if err := c.authorize(ctx, p); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.providers[name] = p
	return p, nil
}

func (c *Catalog) env(variable string) string {
	if variable == "" {
		return ""
	}
	return strings.TrimSpace(c.getenv(variable))
}

// locate works out a provider's address and API, without I/O.
func (c *Catalog) locate(name string) (*provider, error) {
	preset := presetNamed(name)
	own, configured := c.settings.Providers[name]
	if !configured && preset.name == "" {
		return nil, fail(llm.ReasonNoModel, "There is no provider %q. Add [providers.%s] with a base_url to config.toml, or use one of %s.",
			name, name, c.providerNames())
	}
	p := &provider{waits: c.waits, Server: &wire.Server{Name: name, Redact: c.Redact, URLSource: "providers." + name + ".base_url"}}
	address := own.BaseURL
	if address == "" {
		address, p.URLSource = cmp.Or(c.env(preset.urlVariable), preset.url), cmp.Or(preset.urlVariable, p.URLSource)
	}
	if name == "ollama" {
		address = ollamaURL(address)
	}
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fail(llm.ReasonNoModel, "Set %s to the server's URL, starting with http:// or https://.", p.URLSource)
	}
	p.api = cmp.Or(own.API, preset.api, defaultAPI(base.Hostname()))
	p.dialect = cmp.Or(preset.dialect, dialectAt(base.Hostname()))
	base.Path = trimEndpoint(base.Path)
	if base.Path == "" && p.isAzure(base) {
		base.Path = "/openai/v1"
	}
	p.URL, p.OtherURL = apiRoots(base, p.api)
	return p, nil
}

func defaultAPI(host string) string {
	switch host {
	case anthropicHost:
		return config.APIAnthropic
	case openAIHost:
		return config.APIResponses
	}
	return config.APIChat
}

// dialectAt recognises a known service by its host, whatever the user has named the provider.
func dialectAt(host string) openaichat.Dialect {
	if host == openAIHost || strings.HasSuffix(host, ".azure.com") {
		return openaichat.OpenAI
	}
	for _, p := range presets {
		if strings.HasPrefix(p.url, "https://"+host+"/") {
			return p.dialect
		}
	}
	return openaichat.Common
}

func (p *provider) isAzure(base *url.URL) bool {
	return p.Name == "azure" || strings.HasSuffix(base.Hostname(), ".openai.azure.com")
}

// isLocal says whether the user is likely to run this server themselves.
func (p *provider) isLocal() bool {
	ip := net.ParseIP(p.URL.Hostname())
	return p.URL.Scheme == "http" || ip.IsLoopback() || ip.IsPrivate() || p.URL.Hostname() == "localhost"
}

// ollamaURL reads OLLAMA_HOST as Ollama does: the scheme, the host and the port are each optional.
func ollamaURL(address string) string {
	if !strings.Contains(address, "://") {
		hostPort, path, _ := strings.Cut(address, "/")
		host, port, err := net.SplitHostPort(hostPort)
		if err != nil {
			host, port = strings.Trim(hostPort, "[]"), ollamaPort
		}
		address = "http://" + net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port) + "/" + path
	}
	// The variable also tells Ollama where to listen, so it may be a wildcard address.
	return strings.NewReplacer("://0.0.0.0", "://127.0.0.1", "://[::]", "://[::1]").Replace(address)
}

// trimEndpoint removes a final slash, and an endpoint's path that was pasted along with the base URL.
func trimEndpoint(path string) string {
	path = strings.TrimRight(path, "/")
	for _, endpoint := range []string{"/chat/completions", "/messages", "/responses"} {
		path = strings.TrimSuffix(path, endpoint)
	}
	return path
}

// apiRoots returns where the API most likely is, and where else it may be.
func apiRoots(base *url.URL, api string) (likely, other *url.URL) {
	versioned := *base
	versioned.Path += "/v1"
	isVersion := func(part string) bool { return len(part) > 1 && part[0] == 'v' && '0' <= part[1] && part[1] <= '9' }
	switch {
	case strings.HasSuffix(base.Path, "/v1"):
		return base, nil
	case api == config.APIAnthropic:
		return &versioned, nil
	case slices.ContainsFunc(strings.Split(base.Path, "/"), isVersion):
		return base, nil
	case base.Path == "":
		return &versioned, base
	}
	return base, &versioned
}

// authorize sets the provider's headers.
func (c *Catalog) authorize(ctx context.Context, p *provider) error {
	own := c.settings.Providers[p.Name]
	key, source, err := c.key(ctx, p.Name)
	if err != nil {
		return err
	}
	p.KeySource, p.Header = source, http.Header{}
	hosted := strings.HasPrefix(presetNamed(p.Name).url, "https://"+p.URL.Host+"/") || p.isAzure(p.URL)
	switch {
	case key == "" && (own.APIKeyEnv != "" || hosted && len(own.Headers) == 0):
		return fail(llm.ReasonAuth, "There is no key for %s. Set %s where agent-ls starts "+
			"(an editor may not see your shell's variables), or set providers.%s.api_key_command.", p.Name, source, p.Name)
	case strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }):
		return fail(llm.ReasonAuth, "The key in %s holds a line break or a character that no key has. Copy it again.", source)
	case key == "":
	case p.api == config.APIAnthropic:
		p.Header.Set("X-Api-Key", key)
	case p.isAzure(p.URL):
		p.Header.Set("Api-Key", key)
	default:
		p.Header.Set("Authorization", "Bearer "+key)
	}
	if p.api == config.APIAnthropic {
		// Compatible servers know only the older version. Our requests suit both.
		p.Header.Set("Anthropic-Version", "2023-06-01")
		if p.URL.Hostname() == anthropicHost {
			p.Header.Set("Anthropic-Version", "2026-10-21")
		}
	}
	for name, value := range own.Headers {
		p.Header.Set(name, value)
	}
	return nil
}
