package jsonshape

import (
	"reflect"
	"strings"
	"testing"

	"agent-ls/internal/json"
)

func FuzzNoStringCounts(f *testing.F) {
	for _, seed := range []string{`[`, `\`, `\"[`, `",{`, `\\`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_ = Check([]byte(text))
		quoted, _ := json.Marshal(text + strings.Repeat("[", MaxDepth) + text)
		nested := func(depth int) []byte {
			return []byte("[" + string(quoted) + "," + strings.Repeat("[", depth-1) + strings.Repeat("]", depth))
		}
		if at, past := Check(nested(MaxDepth)), Check(nested(MaxDepth+1)); at != nil || past == nil {
			t.Fatalf("at the limit: %v; past it: %v", at, past)
		}
	})
}

func FuzzOutlineKeepsTheTopLevel(f *testing.F) {
	f.Add(`{"params":{"id":2,"a":["}\"\\"]},"id":"x]","list":[[1]]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var outline Outline
		for i := range len(text) {
			_, _ = outline.Write([]byte{text[i]})
		}
		var want, got map[string]any
		if json.Unmarshal([]byte(text), &want) != nil || len(text) > maxOutlineBytes {
			return
		}
		for name, value := range want {
			switch value.(type) {
			case []any:
				want[name] = []any{}
			case map[string]any:
				want[name] = map[string]any{}
			}
		}
		if err := json.Unmarshal(outline.JSON, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s became %s (%v)", text, outline.JSON, err)
		}
	})
}
