package models

import (
	"strings"

	"agent-ls/internal/config"
	"agent-ls/internal/llm/openaichat"
)

// preset is a provider that needs no entry in the settings.
type preset struct {
	name, api, url string
	// keyVariable and urlVariable are environment variables.
	keyVariable, urlVariable string
	// tokenVariable holds a bearer token, for when there is no key.
	tokenVariable string
	// headersVariable holds further headers, one "Name: value" on each line, as the provider's own SDK reads it.
	headersVariable string
	defaultModel    string
	// selfHosted is for a server that users run themselves, to which no seller's limits and prices apply.
	selfHosted bool
	dialect    openaichat.Dialect
	// fim is the format for inline completion, where the provider has one.
	fim string
}

const (
	anthropicHost = "api.anthropic.com"
	openAIHost    = "api.openai.com"
	ollamaPort    = "11434"
)

var presets = [...]preset{
	{name: "anthropic", api: config.APIAnthropic, url: "https://" + anthropicHost + "/v1",
		keyVariable: "ANTHROPIC_API_KEY", tokenVariable: "ANTHROPIC_AUTH_TOKEN", urlVariable: "ANTHROPIC_BASE_URL", defaultModel: "claude-sonnet-5-6",
		headersVariable: "ANTHROPIC_CUSTOM_HEADERS"},
	{name: "openai", fim: config.FIMOpenAI, url: "https://" + openAIHost + "/v1",
		keyVariable: "OPENAI_API_KEY", urlVariable: "OPENAI_BASE_URL", headersVariable: "OPENAI_CUSTOM_HEADERS", defaultModel: "gpt-6.2-sol"},
	{name: "ollama", url: "http://127.0.0.1:" + ollamaPort + "/v1", fim: config.FIMOllama,
		keyVariable: "OLLAMA_API_KEY", urlVariable: "OLLAMA_HOST", selfHosted: true},
	{name: "azure", api: config.APIResponses, dialect: openaichat.OpenAI,
		keyVariable: "AZURE_OPENAI_API_KEY", tokenVariable: "AZURE_OPENAI_AD_TOKEN", urlVariable: "AZURE_OPENAI_ENDPOINT"},
	{name: bedrock, keyVariable: "AWS_BEARER_TOKEN_BEDROCK"},
	{name: vertex},
	{name: "deepseek", url: "https://api.deepseek.com/v1", keyVariable: "DEEPSEEK_API_KEY", dialect: openaichat.DeepSeek, fim: config.FIMOpenAI},
	{name: "gemini", url: "https://generativelanguage.googleapis.com/v1beta/openai", keyVariable: "GEMINI_API_KEY", dialect: openaichat.Gemini},
	{name: "groq", url: "https://api.groq.com/openai/v1", keyVariable: "GROQ_API_KEY", dialect: openaichat.Groq},
	{name: "mistral", url: "https://api.mistral.ai/v1", keyVariable: "MISTRAL_API_KEY", dialect: openaichat.Mistral, fim: config.FIMMistral},
	{name: "openrouter", url: "https://openrouter.ai/api/v1", keyVariable: "OPENROUTER_API_KEY", dialect: openaichat.OpenRouter},
	{name: "xai", url: "https://api.x.ai/v1", keyVariable: "XAI_API_KEY"},
	{name: "llama.cpp", url: "http://127.0.0.1:8080/v1", keyVariable: "LLAMA_API_KEY", selfHosted: true, fim: config.FIMLlama},
	{name: "lmstudio", url: "http://127.0.0.1:1234/v1", selfHosted: true},
	{name: "vllm", url: "http://127.0.0.1:8000/v1", keyVariable: "VLLM_API_KEY", selfHosted: true},
}

// presetNamed returns the zero preset for a provider of the user's own.
func presetNamed(name string) preset {
	for _, p := range presets {
		if p.name == name {
			return p
		}
	}
	return preset{}
}

// presetAt recognises a known service by its host, whatever the user has named the provider.
func presetAt(host string) preset {
	switch {
	case isOpenAI(host):
		return presetNamed("openai")
	case strings.HasSuffix(host, ".azure.com"):
		return presetNamed("azure")
	}
	for _, p := range presets {
		if strings.HasPrefix(p.url, "https://"+host+"/") {
			return p
		}
	}
	return preset{}
}

// isOpenAI also accepts the regional hosts, such as eu.api.openai.com.
func isOpenAI(host string) bool {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	return host == openAIHost || strings.HasSuffix(host, "."+openAIHost)
}
