package models

import (
	"fmt"
	"testing"

	"agent-ls/internal/llm"
)

func TestHeadersFromTheEnvironment(t *testing.T) {
	const secret = "9f3kQ7zX1pLw8Rt2"
	variables := env{
		"ANTHROPIC_BASE_URL": "https://a.invalid", "ANTHROPIC_CUSTOM_HEADERS": "x-gateway-key: " + secret + "\r\n\nTeam: a:b",
		"OPENAI_API_KEY": "k", "OPENAI_ORG_ID": "org", "OPENAI_PROJECT_ID": "proj", "OPENAI_CUSTOM_HEADERS": "Team: c",
	}
	for _, c := range []struct {
		name   string
		fields object
		want   string
	}{
		{"anthropic", object{}, "map[Anthropic-Version:[2023-06-01] Team:[a:b] X-Gateway-Key:[" + secret + "]]"},
		{"anthropic", object{"base_url": "https://b.invalid"}, "map[Anthropic-Version:[2023-06-01]]"},
		{"openai", object{}, "map[Authorization:[Bearer k] Openai-Organization:[org] Openai-Project:[proj] Team:[c]]"},
		{"openai", object{"api_key": "other", "headers": object{"team": "mine"}}, "map[Authorization:[Bearer other] Team:[mine]]"},
		{"groq", object{"api_key": "g"}, "map[Authorization:[Bearer g]]"},
	} {
		p, err := catalog(t, object{"providers": object{c.name: c.fields}}, variables).provider(t.Context(), c.name)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(p.Header); got != c.want {
			t.Errorf("%s with %v: got %s, want %s", c.name, c.fields, got, c.want)
		}
	}
	if got := catalog(t, object{}, variables).Redact("key " + secret); got != "key [redacted]" {
		t.Errorf("got %q", got)
	}
	variables["OPENAI_CUSTOM_HEADERS"] = `{"Team": "c"}`
	_, err := catalog(t, object{}, variables).provider(t.Context(), "openai")
	wantError(t, err, llm.ReasonNoModel, "OPENAI_CUSTOM_HEADERS")
}
