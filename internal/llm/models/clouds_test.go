package models

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"agent-ls/internal/llm"
)

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// These hosts are real, so the requests end in a transport of the test's own.
func TestEachCloudIsAddressedAsItDocuments(t *testing.T) {
	const aws, google = "https://bedrock-mantle.eu-west-1.api.aws", "aiplatform.googleapis.com/v1/projects/p/locations/"
	for _, c := range []struct{ id, variable, value, url, body string }{
		{"bedrock/anthropic.claude-sonnet-5-5", "", "", aws + "/anthropic/v1/messages", `"adaptive"`},
		{"bedrock/openai.gpt-6.2-sol", "", "", aws + "/openai/v1/responses", `"model":"openai.gpt-6.2-sol"`},
		{"bedrock/openai.gpt-oss-120b", "", "", aws + "/v1/chat/completions", `"messages"`},
		{"vertex/claude-haiku-4-5@20251001", "", "", "https://" + google + "global/publishers/anthropic/models/claude-haiku-4-5@20251001:streamRawPredict",
			`{"anthropic_version":"vertex-2023-10-16"`},
		{"vertex/gemini-3.5-flash", "GOOGLE_CLOUD_LOCATION", "us-east5", "https://us-east5-" + google + "us-east5/endpoints/openapi/chat/completions",
			`"model":"google/gemini-3.5-flash"`},
		{"openai/gpt-6.2-sol", "OPENAI_BASE_URL", "https://eu.api.openai.com/v1", "https://eu.api.openai.com/v1/responses", `"store":false`},
		{"openai/gpt-6.2-sol", "OPENAI_BASE_URL", "https://mtls.api.openai.com", "https://mtls.api.openai.com/v1/responses", `"store":false`},
	} {
		catalog := catalog(t, object{"providers": object{"vertex": object{"api_key": "k"}}},
			env{"AWS_REGION": "eu-west-1", "AWS_BEARER_TOKEN_BEDROCK": "k", "GOOGLE_CLOUD_PROJECT": "p", "OPENAI_API_KEY": "k", c.variable: c.value})
		requests := 0
		client := &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
			requests++
			body, err := io.ReadAll(r.Body)
			namesModel := strings.Contains(string(body), `"model"`)
			if r.URL.String() != c.url || r.Header.Get("Authorization") != "Bearer k" || !strings.Contains(string(body), c.body) ||
				namesModel == strings.HasSuffix(c.url, "Predict") {
				t.Errorf("%s: got %s with %v and %s", c.id, r.URL, r.Header, body)
			}
			return &http.Response{StatusCode: http.StatusTeapot, Body: http.NoBody}, err
		})}
		catalog.http = func() (*http.Client, error) { return client, nil }
		catalog.settings.Model = c.id
		wantError(t, chat(t, catalog), llm.ReasonProvider, "418")
		if requests != 1 {
			t.Errorf("%s: got %d requests", c.id, requests)
		}
	}
}

func TestGatewayNamedAfterACloudIsLeftAsItIs(t *testing.T) {
	for _, name := range []string{bedrock, vertex} {
		c := catalog(t, object{"providers": object{name: object{"base_url": "https://a.invalid/v1"}}}, nil)
		if p, err := c.locate(name); err != nil || p.cloud != "" || c.keyCommand(p) != nil {
			t.Errorf("%s: got %+v, %v", name, p, err)
		}
	}
}
