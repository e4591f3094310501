package rpc

import (
	"reflect"
	"testing"

	"agent-ls/internal/json"
)

func FuzzTopLevel(f *testing.F) {
	f.Add(`{"params":{"id":2,"a":["}\"\\"]},"id":"x]","list":[[1]]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var outline topLevel
		for i := range len(text) {
			_, _ = outline.Write([]byte{text[i]})
		}
		var want, got map[string]any
		if json.Unmarshal([]byte(text), &want) != nil || len(text) > maxTopLevelBytes {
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
		if err := json.Unmarshal(outline.kept, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s became %s (%v)", text, outline.kept, err)
		}
	})
}
