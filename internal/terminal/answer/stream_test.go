package answer

import (
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"agent-ls/internal/terminal/paint"
)

func draw(width int, deltas ...string) (lines []string) {
	s := Stream{Brush: paint.Brush{Coloured: true}}
	for _, delta := range deltas {
		lines = append(lines, s.Write(delta, width)...)
		s.Preview(width)
	}
	return append(lines, s.End(width)...)
}

func TestMarkdownIsTheSameHoweverItIsSplit(t *testing.T) {
	for source, want := range map[string]string{
		"## A **b** *c* ***d*** ~~e~~ `*f*`":                "A b c d e *f*",
		"a*b*c, 2 * 3 * 4, __init__":                        "a*b*c, 2 * 3 * 4, __init__",
		"*.go,*.ts **/*.md f(*a, **k)":                      "*.go,*.ts **/*.md f(*a, **k)",
		"[a](http://b) fs[i](x) \\*":                        "a (http://b) fs[i](x) *",
		"* one two three four five six seven":               "- one two three four five six\n  seven",
		"> a\r\n---\r\n":                                    "│ a\n───",
		"````md\n# a\n```\n\t**b**\n````\n# c":              "````md\n# a\n```\n    **b**\n````\nc",
		"|a|日本|\n|-|-|\n|`b\\|c`|d|\nend":                   "a    日本\n───  ────\nb|c  d\nend",
		"|a|b|\n|-|-|\n|one two three four five|six seven|": "- a: one two three four five\n  b: six seven",
		"| not a table":                                     "| not a table",
		"\x1b[2J":                                           `\x1b[2J`,
	} {
		whole := draw(30, source)
		if got := ansi.Strip(strings.Join(whole, "\n")); got != want {
			t.Errorf("%q is drawn as %q, want %q", source, got, want)
		}
		if split := draw(30, strings.Split(source, "")...); !slices.Equal(split, whole) {
			t.Errorf("%q is drawn as %q in small deltas, and as %q in one", source, split, whole)
		}
	}
}

func TestAnEndlessLineIsNotHeldBack(t *testing.T) {
	var s Stream
	source := strings.Repeat("wörd ", heldBytes)
	lines := s.Write(source, 60)
	if len(s.unfinished) > heldBytes {
		t.Errorf("%d bytes are held back", len(s.unfinished))
	}
	if got := strings.Fields(strings.Join(append(lines, s.End(60)...), " ")); !slices.Equal(got, strings.Fields(source)) {
		t.Error("words are lost or cut")
	}
}

func FuzzStream(f *testing.F) {
	f.Add("# a\n- **b** `c`\n|a|\n|-|\n|\n```\n\x1b[2J", 7)
	f.Fuzz(func(t *testing.T, source string, width int) {
		for _, line := range draw(width, source) {
			if strings.ContainsAny(line, "\n\r\a\u009b") || strings.Count(line, "\x1b") != 2*strings.Count(line, "\x1b[0m") {
				t.Errorf("%q has a control character, or leaves a colour open", line)
			}
		}
	})
}
