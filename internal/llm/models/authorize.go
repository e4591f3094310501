package models

import (
	"context"
	"net/http"
	"strings"

	"agent-ls/internal/config"
	"agent-ls/internal/llm"
)

// authorize sets the provider's headers.
func (c *Catalog) authorize(ctx context.Context, p *provider) (err error) {
	p.Header, p.KeySource, err = c.headerFor(ctx, p)
	if len(c.keyCommand(p)) > 0 {
		p.Renew = func(ctx context.Context) (http.Header, error) {
			header, _, err := c.headerFor(ctx, p)
			return header, err
		}
	}
	return err
}

// headerFor finds the provider's key, which may run its command, and also says where the key came from.
func (c *Catalog) headerFor(ctx context.Context, p *provider) (header http.Header, source string, err error) {
	own := c.settings.Providers[p.Name]
	key, source, err := c.key(ctx, p)
	if err != nil {
		return nil, source, err
	}
	header = http.Header{}
	switch {
	case key == "" && (own.APIKeyEnv != "" || p.needsKey() && len(own.Headers) == 0):
		return nil, source, fail(llm.ReasonAuth, "There is no key for %s. Set %s where agent-ls starts "+
			"(an editor may not see your shell's variables), or set providers.%s.api_key_command.", p.Name, source, p.Name)
	case strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }):
		return nil, source, fail(llm.ReasonAuth, "The key in %s holds a line break or a character that no key has. Copy it again.", source)
	case key == "":
	case own.Auth == "bearer", own.Auth == "" && p.takesAsBearer(key, source):
		header.Set("Authorization", "Bearer "+strings.TrimPrefix(key, "Bearer "))
	case p.api == config.APIAnthropic:
		header.Set("X-Api-Key", key)
	default:
		header.Set("Api-Key", key)
	}
	if p.api == config.APIAnthropic || p.cloud == bedrock {
		// Compatible servers know only the older version. Our requests suit both.
		header.Set("Anthropic-Version", "2023-06-01")
		if p.URL.Hostname() == anthropicHost {
			header.Set("Anthropic-Version", "2026-10-21")
		}
	}
	if err := c.addEnvironmentHeaders(header, p, source); err != nil {
		return nil, source, err
	}
	for name, value := range own.Headers {
		header.Set(name, value)
	}
	return header, source, nil
}

// needsKey reports whether the server is a known service, which answers nothing without a key.
func (p *provider) needsKey() bool {
	return strings.HasPrefix(presetNamed(p.Name).url, "https://"+p.URL.Host+"/") || p.Name == "openai" && isOpenAI(p.URL.Hostname()) ||
		p.isAzure(p.URL) || p.cloud == bedrock
}

// takesAsBearer says whether a key goes in Authorization. Anthropic and Azure have headers of their own for their keys,
// but take tokens there: those of a gateway, and the JWTs of Microsoft Entra and other identity providers.
func (p *provider) takesAsBearer(key, source string) bool {
	isJWT := strings.HasPrefix(key, "eyJ") && strings.Count(key, ".") >= 2
	inTokenVariable := source == presetNamed("anthropic").tokenVariable || source == presetNamed("azure").tokenVariable
	isToken := isJWT || inTokenVariable || strings.HasPrefix(key, "Bearer ")
	return isToken || p.api != config.APIAnthropic && !p.isAzure(p.URL)
}
