package models

import (
	"net/http"
	"strings"
	"unicode"

	"agent-ls/internal/llm"
	"agent-ls/internal/llm/wire"
)

// addEnvironmentHeaders adds the headers that Anthropic's and OpenAI's own SDKs take from environment variables.
// They belong to the address in the environment, so a server that is named in the settings does not get them.
func (c *Catalog) addEnvironmentHeaders(header http.Header, p *provider, keySource string) error {
	if c.settings.Providers[p.Name].BaseURL != "" {
		return nil
	}
	preset := presetNamed(p.Name)
	// OpenAI refuses a key of another organisation, so these go only with the key from the same environment.
	if p.Name == "openai" && keySource == preset.keyVariable {
		for name, variable := range map[string]string{"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"} {
			if id := c.env(variable); id != "" {
				header.Set(name, id)
			}
		}
	}
	for name, value := range parseHeaders(c.env(preset.headersVariable)) {
		// The line is not quoted, as it may hold a key.
		if !wire.IsWord(strings.ReplaceAll(name, ".", "-"), len(name)) || strings.ContainsFunc(value, unicode.IsControl) {
			return fail(llm.ReasonNoModel, `%s has a line that is not a header. Write each as "Name: value".`, preset.headersVariable)
		}
		header.Set(name, value)
	}
	return nil
}

// parseHeaders reads lines of "Name: value". Like the SDKs, it skips a line without a colon.
func parseHeaders(lines string) map[string]string {
	headers := map[string]string{}
	for line := range strings.Lines(lines) {
		if name, value, found := strings.Cut(line, ":"); found {
			headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return headers
}
