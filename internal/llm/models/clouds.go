package models

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"agent-ls/internal/config"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/openaichat"
	"agent-ls/internal/llm/wire"
)

// Bedrock and Vertex AI have an address for each region, and under it another API for each maker of models.

const (
	bedrock = "bedrock"
	vertex  = "vertex"
)

// cloudURL builds a cloud's address from the variables that its own tools read. It returns "" for other providers.
func (c *Catalog) cloudURL(name string) (string, error) {
	isName := func(value string) bool { return wire.IsWord(value, 64) }
	switch name {
	case bedrock:
		region := cmp.Or(c.env("AWS_REGION"), c.env("AWS_DEFAULT_REGION"))
		if !isName(region) {
			return "", fail(llm.ReasonNoModel, "Set AWS_REGION to the region of your Bedrock key, such as us-east-1.")
		}
		return "https://bedrock-mantle." + region + ".api.aws/v1", nil
	case vertex:
		project := cmp.Or(c.env("GOOGLE_CLOUD_PROJECT"), c.env("ANTHROPIC_VERTEX_PROJECT_ID"))
		location := cmp.Or(c.env("GOOGLE_CLOUD_LOCATION"), c.env("CLOUD_ML_REGION"), "global")
		if project == "" || !isName(location) {
			return "", fail(llm.ReasonNoModel, "Set GOOGLE_CLOUD_PROJECT to your project's id, and GOOGLE_CLOUD_LOCATION to global or a region.")
		}
		host := location + "-aiplatform.googleapis.com"
		switch location {
		case "global":
			host = "aiplatform.googleapis.com"
		case "us", "eu":
			host = "aiplatform." + location + ".rep.googleapis.com"
		}
		return "https://" + host + "/v1/projects/" + url.PathEscape(project) + "/locations/" + location, nil
	}
	return "", nil
}

// cloudAt says which cloud a provider is, if any. It goes by the address, since users have given the names "bedrock" and
// "vertex" to gateways of their own. A provider whose api is set is reached exactly as its settings say.
func cloudAt(name string, own config.Provider, base *url.URL) string {
	switch {
	case own.API != "":
		return ""
	case name == bedrock && own.BaseURL == "", strings.HasPrefix(base.Host, "bedrock-mantle.") && (base.Path == "" || base.Path == "/v1"):
		return bedrock
	case strings.Contains(base.Path, "/locations/") && regexp.MustCompile(`/projects/[^/]+/locations/[^/]+$`).MatchString(base.Path):
		return vertex
	}
	return ""
}

// route returns the provider as it must be addressed for one model, and the name by which it knows that model.
func (p *provider) route(model string) (*provider, string) {
	isClaude := strings.Contains(model, "claude")
	hasOpenAIPath := strings.Contains(model, "openai.") && !strings.Contains(model, "gpt-oss") ||
		strings.HasPrefix(model, "xai.") || strings.HasPrefix(model, "google.gemma-4")
	switch {
	case p.cloud == bedrock && isClaude:
		return p.at("../anthropic/v1", config.APIAnthropic), model
	case p.cloud == bedrock && hasOpenAIPath:
		return p.at("../openai/v1", config.APIResponses), model
	case p.cloud == vertex && isClaude:
		return p.at(".", config.APIAnthropic), strings.TrimPrefix(model, "anthropic/")
	case p.cloud == vertex:
		routed := p.at("endpoints/openapi", config.APIChat)
		if !strings.Contains(model, "/") {
			model = "google/" + model
		}
		if strings.HasPrefix(model, "google/") {
			routed.dialect = openaichat.Gemini
		}
		return routed, model
	}
	return p, model
}

// at returns a copy of the provider that speaks another API, at a path relative to its own.
func (p *provider) at(path, api string) *provider {
	routed := *p
	routed.api = api
	routed.Server = &wire.Server{
		Name: p.Name, URL: p.URL.JoinPath(path), Header: p.Header.Clone(), Renew: p.Renew,
		KeySource: p.KeySource, URLSource: p.URLSource, HTTP: p.HTTP, Redact: p.Redact,
	}
	return &routed
}
