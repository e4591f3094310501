package json_test

import (
	standard "encoding/json"
	"reflect"
	"testing"

	"agent-ls/internal/json"
)

// Providers and editors are tested against ordinary decoders, so ours must read what those read.
func TestDecodesAsTheStandardLibraryDoes(t *testing.T) {
	type target struct {
		Tokens int `json:"input_tokens"`
		Text   string
		Any    any
		Object map[string]any
		List   []int
	}
	for _, input := range []string{
		`{"INPUT_TOKENS":3,"TEXT":"a"}`,
		`{"inputTokens":"of another type"}`,
		`{"input_tokens":null,"text":null,"list":null}`,
		`{"any":1,"any":"x","list":[1,2],"list":[3]}`,
		`{"any":{"a":1,"a":"x"},"object":{"a":{"b":1},"a":{"c":1}}}`,
		"{\"text\":\"\xff\\ud800\"}",
		`{"input_tokens":"7","text":"still read"}`,
	} {
		want, got := target{Tokens: 7}, target{Tokens: 7}
		wantSkipped := standard.Unmarshal([]byte(input), &want) != nil
		skipped, err := json.UnmarshalWhatFits([]byte(input), &got)
		if err != nil || skipped != wantSkipped || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v (skipped %v, error %v), want %+v", input, got, skipped, err, want)
		}
		if err := json.Unmarshal([]byte(input), new(target)); (err != nil) != wantSkipped {
			t.Errorf("%s: Unmarshal gives %v", input, err)
		}
	}
}
