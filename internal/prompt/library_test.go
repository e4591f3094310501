package prompt

import "testing"

func TestFrontMatterAsPeopleWriteIt(t *testing.T) {
	for matter, want := range map[string]string{
		"description: Use when: a #12 breaks":                  "Use when: a #12 breaks",
		"Description : plain\n  goes on\nname: x":              "plain goes on",
		"description: >-\n  folded\n\n  note: text\nname: x":   "folded note: text",
		"description: |2\n  kept":                              "kept",
		"description:\n  below":                                "below",
		`description: "say \"hi\"\nnow"`:                       `say "hi" now`,
		`description: "C:\dir"`:                                `C:\dir`,
		"description: 'it''s'":                                 "it's",
		`description: "a" or "b"`:                              `"a" or "b"`,
		"description:\u00a0spaced\n# a comment":                "spaced",
		"metadata:\n  description: inner\ndescription: outer":  "outer",
		"description: clears\x1b[2J":                           `clears\x1b[2J`,
		"description: wrapped by hand\nwith no indent: at all": "wrapped by hand with no indent: at all",
	} {
		fields, body := splitFrontMatter("\n--- \n" + matter + "\n---\n\nBody\n---\nmore\n")
		if fields["description"] != want || body != "Body\n---\nmore" {
			t.Errorf("%q: got %q and %q, want %q", matter, fields["description"], body, want)
		}
	}
	for _, content := range []string{"---\nnever closed", "---\nText between two rules.\n---\nMore."} {
		if _, body := splitFrontMatter(content); body != content {
			t.Errorf("%q lost text: %q", content, body)
		}
	}
}

func TestArguments(t *testing.T) {
	for _, c := range []struct {
		body, words, want string
		isClaudes         bool
	}{
		{body: "Fix $ARGUMENTS.", words: `a "b c"`, want: `Fix a "b c".`},
		{body: "$2, then $1.", words: `don't "b c"`, want: "b c, then don't."},
		{body: "$1 [$2]", words: "a", want: "a []"},
		{body: "$ARGUMENTS[1] $ARGUMENTS[0]", words: "a b", want: "b a"},
		{body: "Fix it.", words: "and test", want: "Fix it.\n\nand test"},
		{body: "Fix $1.", words: "a quickly", want: "Fix a.\n\na quickly"},
		{body: "$1 costs $5, $100 or $1.50", words: "tea", want: "tea costs $5, $100 or $1.50"},
		{body: "$1 $ARGUMENTS", words: "$2 $ARGUMENTS", want: "$2 $2 $ARGUMENTS"},
		{body: "$0 $1", words: "a", want: "$0 a"},
		{body: "$0 $1", words: "a b", want: "a b", isClaudes: true},
		{body: "$1 $2", words: "a b", want: "a b", isClaudes: true},
	} {
		got, err := Entry{Body: c.body, mayCountFromZero: c.isClaudes}.Expand(c.words)
		if got != c.want || err != nil {
			t.Errorf("%q with %q: got %q, %v, want %q", c.body, c.words, got, err, c.want)
		}
	}
}
