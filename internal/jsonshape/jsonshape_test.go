package jsonshape

import (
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
