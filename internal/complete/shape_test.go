package complete

import (
	"strings"
	"testing"

	"agent-ls/internal/text"
)

func FuzzSuggestion(f *testing.F) {
	f.Add("func f() {\r\n\tif ", "\r\n}\r\n", "a {\r\n        b()\r\n    }\r\n}", false)
	f.Add("print(\"é", "\")", "😀\")\n", true)
	f.Add("def f():\n    ", "", "    a()\n\n<|endoftext|>", true)
	f.Fuzz(func(t *testing.T, before, after, answer string, isCutOff bool) {
		around, _ := surroundingsOf(text.NewRope(before+after, true), len(before))
		s := newShaper(around)
		s.isComplete(answer)
		got := s.suggestion(answer, isCutOff)
		if strings.Contains(got, "\r") || got != "" && isBlank(got) || !isBlank(s.after) && strings.Contains(got, "\n") {
			t.Errorf("got %q", got)
		}
	})
}
