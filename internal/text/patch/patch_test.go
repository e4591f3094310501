package patch

import (
	"math/rand/v2"
	"strings"
	"testing"

	"agent-ls/internal/text"
)

func update(before, body string) (string, error) {
	sections, err := Parse("*** Begin Patch\n*** Update File: a\n" + body + "*** End Patch\n")
	if err != nil {
		return "", err
	}
	edits, err := Edits(before, sections[0].Chunks)
	return text.Apply(before, edits), err
}

func TestUpdates(t *testing.T) {
	for _, c := range []struct{ name, before, body, want string }{
		{"the first match", "x\nx\n", "-x\n+y\n", "y\nx\n"},
		{"chunks in order", "x\nx\n", "-x\n+y\n@@\n-x\n+z\n", "y\nz\n"},
		{"an anchor", "a\nx\nb\nx\n", "@@ b\n-x\n+y\n", "a\nx\nb\ny\n"},
		{"nested anchors", "f\nx\nB\n  f\nx\n", "@@ B\n@@ f\n-x\n+y\n", "f\nx\nB\n  f\ny\n"},
		{"an anchor repeated as context", "b\nx\n", "@@ b\n b\n-x\n+y\n", "b\ny\n"},
		{"a unified diff's header", "x\n", "@@ -7,1 +7,1 @@ f\n-x\n+y\n", "y\n"},
		{"the end of the file", "x\nx\n", "-x\n+y\n*** End of File\n", "x\ny\n"},
		{"only additions append", "a\nb\n", "@@ a\n+c\n@@\n-b\n+B\n", "a\nB\nc\n"},
		{"an empty file", "", "+a\n", "a\n"},
		{"an exact match before a loose one", " x\nx\n", "-x\n+y\n", " x\ny\n"},
		{"context keeps its bytes", "\t“a” — b \nx\n", " \"a\" - b\n-x\n+y\n", "\t“a” — b \ny\n"},
		{"an empty line is context", "a\n\nx\n", " a\n\n-x\n+y\n", "a\n\ny\n"},
		{"spacing between chunks", "a\nb\n", "-a\n+A\n\n@@\n-b\n+B\n\n", "A\nB\n"},
		{"CRLF and a BOM", "\uFEFFa\r\nb\r\n", "-a\n+x\n+y\n", "\uFEFFx\r\ny\r\nb\r\n"},
		{"no final line end", "a\nb", " b\n+c\n", "a\nb\nc"},
		{"a second section", "a\nb\n", "-b\n+B\n*** Update File: a\n-a\n+A\n", "A\nB\n"},
		{"a marker as context", "*** Delete File: b\nx\n", " *** Delete File: b\n-x\n", "*** Delete File: b\n"},
	} {
		if got, err := update(c.before, c.body); got != c.want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", c.name, got, err, c.want)
		}
	}
}

func TestErrorsSayWhatToSend(t *testing.T) {
	for body, want := range map[string]string{
		"":                         "line 2 is an update with no lines",
		"-a\nb\n":                  "line 4 must start with a space",
		"@@ nowhere\n-a\n":         `no whole line "nowhere"`,
		"-b\n@@\n-a\n":             "chunk 2: its lines are in the file",
		"-a\n*** Add File: n\nx\n": "line 5 must start with +",
	} {
		if _, err := update("a\nb\n", body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", body, err, want)
		}
	}
}

func TestAWrappedRewriteIsOneSection(t *testing.T) {
	sections, err := Parse("apply_patch <<'EOF'\r\n *** Begin Patch\n*** Delete File: a\n*** Add File: a \n+x\n\n+y\n*** End Patch \nEOF\n")
	if err != nil || len(sections) != 1 || sections[0].Kind != Add || sections[0].Content != "x\n\ny\n" {
		t.Errorf("got %+v and %v", sections, err)
	}
}

// TestRandomPatches checks that any patch is either refused, or gives edits that are in order and change what it says.
func TestRandomPatches(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(pieces ...string) (s string) {
		for range random.IntN(7) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 20_000 {
		before := pick("a\n", "b\r\n", "\n", " a\n", "b")
		body := pick(" a\n", "-a\n", "-b\n", "+new\n", "\n", "@@\n", "@@ a\n", "*** End of File\n", "*** Update File: a\n")
		after, err := update(before, body)
		if err == nil && strings.Count(after, "new") != strings.Count(body, "new") {
			t.Fatalf("%q with %q gives %q", before, body, after)
		}
	}
}
