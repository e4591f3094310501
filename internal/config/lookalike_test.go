package config

import (
	"strings"
	"testing"
)

func TestACharacterThatOnlyLooksRightIsNamed(t *testing.T) {
	for line, want := range map[string]string{
		"max_steps\u00a0= 5":  "no-break space (U+00A0)",
		"max_steps = 5\u200b": "invisible character (U+200B)",
		"mode = “auto”":       "curly quote",
	} {
		problem := parseTOML("config.toml", "# mine\n"+line+"\n").unreadable
		if problem == nil || problem.Line != 2 || !strings.Contains(problem.Message, want) {
			t.Errorf("%q: got %v, want line 2 and %q", line, problem, want)
		}
	}
}

func TestLinesMayEndInCRAlone(t *testing.T) {
	if src := parseTOML("config.toml", "# mine\rmax_steps = 5\r"); src.values["max_steps"] != int64(5) || src.lines["max_steps"] != 2 {
		t.Errorf("got %+v", src)
	}
}
