package models

import (
	"net/http"
	"strings"
	"testing"
)

func TestServersThatSayAModelCannotSee(t *testing.T) {
	for entry, want := range map[string]bool{
		`"architecture":"llama"`:                               false,
		`"architecture":{"input_modalities":["text"]}`:         true,
		`"architecture":{"input_modalities":["text","image"]}`: false,
		`"capabilities":{"vision":false}`:                      true,
		`"capabilities":{"image_input":{"supported":true}}`:    false,
		`"owned_by":"llamacpp"`:                                true,
		`"owned_by":"library"`:                                 true,
	} {
		address := serve(t, func(r *http.Request) string {
			return env{
				"/v1/models": `{"data":[{"id":"scripted",` + entry + `}]}`,
				"/props":     `{"modalities":{"vision":false}}`,
				"/api/ps":    `{"models":[{"name":"scripted","context_length":64000}]}`,
				"/api/show":  `{"capabilities":["tools"]}`,
			}[r.URL.Path]
		})
		if got := resolve(t, catalog(t, own(object{"base_url": address}), nil)).Traits.TextOnly; got != want {
			t.Errorf("%s: TextOnly is %v", entry, got)
		}
	}
}

func TestEditToolByName(t *testing.T) {
	for want, names := range map[string]string{
		"apply_patch": "gpt-5 gpt-5.6-sol openai/GPT-6 codex-mini-latest",
		"file_edit":   "gpt-4.1 gpt-4o gpt-35-turbo gpt-oss:20b claude-opus-5 qwen3",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := editToolOf(name); got != want {
				t.Errorf("%s gets %s", name, got)
			}
		}
	}
}
