package models

import (
	"cmp"
	"context"
	"net"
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
	// cloud is bedrock, vertex or "".
	cloud string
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
	if address == "" {
		regional, err := c.cloudURL(name)
		if err != nil {
			return nil, err
		}
		address = regional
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
	p.cloud = cloudAt(name, own, base)
	p.URL, p.OtherURL = apiRoots(base, p.api)
	return p, nil
}

func defaultAPI(host string) string {
	switch {
	case host == anthropicHost:
		return config.APIAnthropic
	case isOpenAI(host):
		return config.APIResponses
	}
	return config.APIChat
}

func dialectAt(host string) openaichat.Dialect {
	if isOpenAI(host) {
		return openaichat.OpenAI
	}
	return presetAt(host).dialect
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
