package text

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

var replaceCases = []struct{ name, file, old, new, want string }{
	{"CRLF file", "red\r\nblue\r\n", "red\nblue", "pink\nblue", "pink\r\nblue\r\n"},
	{"CRLF sent", "a\nb\n", "a\r\nb", "a\r\nx\r\nb", "a\nx\nb\n"},
	{"new line after the last", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
	{"starts at a line end", "a\r\nb\r\n", "\nb", "", "a\r\n"},
	{"mixed line ends", "a\r\nb\nc\r\n", "a\nb\nc\n", "A\nB\nC\n", "A\r\nB\nC\r\n"},
	{"BOM sent", "a\n", bom + "a", bom + "b", "b\n"},
	{"BOM in the text", bom + "\ta\n", "  a", "  b", bom + "\tb\n"},
	{"dollar signs", "SLOT", "SLOT", "$& $$ $' $1 ${n}", "$& $$ $' $1 ${n}"},
	{"empty file", "", "", "a\r\n", "a\r\n"},
	{"exact wins", "a \nb\na\nb\n", "a\nb", "c", "a \nb\nc\n"},
	{"trailing space stays", "a  \nb\t\nc\n", "a\nb\nc", "a\nB\nc", "a  \nB\nc\n"},
	{"trailing space sent", "x = a\nb + 1\n", "a \nb", "c\nd", "x = c\nd + 1\n"},
	{"no final newline", "a\nb", "b\n", "c\nd\n", "a\nc\nd"},
	{"spaces for tabs", "if x {\n\ty()\n}\n", "if x {\n    y()\n}", "if x {\n    if z {\n        y()\n    }\n}", "if x {\n\tif z {\n\t\ty()\n\t}\n}\n"},
	{"two spaces for a tab", "\t\ty()\n", "    y()", "    if z {\n      y()\n    }", "\t\tif z {\n\t\t\ty()\n\t\t}\n"},
	{"spaces for tabs, shifted", "\tif x {\r\n\t\ty()\r\n\t}\r\n", "if x {\n    y()\n}\n", "if x {\n    y(\n        1)\n}\n", "\tif x {\r\n\t\ty(\r\n\t\t\t1)\r\n\t}\r\n"},
	{"unindented for tabs", "\ta\n\tb\n", "a\nb", "if x {\n    a\n}\n\nb", "\tif x {\n\t\ta\n\t}\n\n\tb\n"},
	{"tabs for spaces", "def f():\n  a\n", "\ta", "\tif x:\n\t\ta", "def f():\n  if x:\n    a\n"},
	{"shift right", "    if x:\n        a\n", "if x:\n    a", "if x:\n    if y:\n        a", "    if x:\n        if y:\n            a\n"},
	{"shift left", "a\n  b\n", "    a\n      b", "    a\n        c", "a\n    c\n"},
	{"alignment after tabs", "\t\ta\n\t\tb\n", "\ta\n\tb", "\ta(\n\t      b)", "\t\ta(\n\t\t      b)\n"},
}

func TestReplace(t *testing.T) {
	for _, c := range replaceCases {
		t.Run(c.name, func(t *testing.T) {
			for _, all := range []bool{false, true} {
				if got := mustReplace(t, c.file, []Replacement{{c.old, c.new, all}}); got != c.want {
					t.Errorf("got %q, want %q", got, c.want)
				}
			}
		})
	}
}

func TestReplaceErrors(t *testing.T) {
	for _, c := range []struct {
		file string
		reps []Replacement
		want string
	}{
		{"n++\nlog()\nn++\n", []Replacement{{Old: "n++"}}, "edit 1 of 1: old_text matches 2 times, at lines 1, 3;"},
		{"aaa", []Replacement{{Old: "aa"}}, "matches 2 times, at line 1;"},
		{"\ta\r\n\r\n\t\ta\r\n", []Replacement{{Old: "  a"}}, "matches 2 times, at lines 1, 3;"},
		{strings.Repeat("a\n", 9999), []Replacement{{Old: "a"}}, "at least 1000 times"},
		{"a", []Replacement{{Old: "a", New: "b"}, {New: "c"}}, "edit 2 of 2"},
		{"a", []Replacement{{New: "c"}}, "old_text is empty"},
		{"", []Replacement{{Old: "a"}}, "the file is empty"},
		{"abc\n", []Replacement{{Old: "xyz"}}, "no line is like it"},
		{"foobar\n", []Replacement{{Old: "foo "}}, "not found"},
		{"one\ntotal := sum(a)\ntwo\n", []Replacement{{Old: "total = sum(a)"}}, "\n2: total := sum(a)"},
		{"x\nfirst\nsecond\n", []Replacement{{Old: "first\nsecnod\n"}}, "its line 2 differs from line 3"},
		{"if x:\n  a\nb\n", []Replacement{{Old: "if x:\n  a\n  b"}}, "its indentation differs"},
		{"a\n", []Replacement{{Old: "    a", New: "  b"}}, "too little"},
		{strings.Repeat("x", 1<<20) + "needle(1)" + strings.Repeat("x", 1<<20), []Replacement{{Old: "needle(2)"}}, "xneedle(1)x"},
		{strings.Repeat("a", 100), []Replacement{{"a", strings.Repeat("b", 1<<20), true}}, "grow by more than 64 MB"},
		{strings.Repeat("a\n", 20_000), []Replacement{{Old: strings.Repeat("a\n", 9000) + "b"}}, "too repetitive"},
	} {
		edits, _, err := Replace(c.file, c.reps)
		if err == nil || edits != nil || !strings.Contains(err.Error(), c.want) || len(err.Error()) > 600 {
			t.Errorf("%.40q: want %q, got %v", c.file, c.want, err)
		}
	}
}

func TestReplaceComposesSmallEdits(t *testing.T) {
	edits, count, err := Replace("f(a) + g(a)\nkeep\nend\n", []Replacement{
		{"(a)", "(b)", true}, {Old: "g(b)\nkeep", New: "g(cd)\nkeep"}, {Old: "end", New: "END"}, {Old: "END", New: "end"},
	})
	if want := []Edit{{2, 3, "b"}, {9, 10, "cd"}}; err != nil || count != 5 || !slices.Equal(edits, want) {
		t.Errorf("got %#v, %d, %v", edits, count, err)
	}
}

func TestReplaceAgreesWithStringsReplace(t *testing.T) {
	r := seeded()
	for range 80 {
		start := strings.Join(randomLines(r, pick(r, 5, 3000), pick(r, 10, 1<<30)), "")
		want, total := start, 0
		var reps []Replacement
		for len(reps) < 20 && want != "" {
			at := r.IntN(len(want))
			old := want[at:min(len(want), at+1+r.IntN(pick(r, 4, 40, 40, 40, 4000)))]
			rep := Replacement{old, randomText(r, 3, "\n", "x", "inserted text", old[:min(len(old), 12)/2]), true}
			reps, total = append(reps, rep), total+strings.Count(want, old)
			want = strings.ReplaceAll(want, old, rep.New)
		}
		edits, count, err := Replace(start, reps)
		if err != nil || count != total || Apply(start, edits) != want {
			t.Fatalf("%d places, want %d, or a wrong text; %v", count, total, err)
		}
	}
}

func ink(s string) string { return strings.Join(strings.Fields(s), "") }

func checkReplace(t *testing.T, s, old, replacement, second string, all bool) {
	reps := []Replacement{{old, replacement, all}, {second, old, all}}
	edits, count, err := Replace(s, reps[:1])
	if whole := strings.Join([]string{s, old, replacement, second}, " "); err != nil || !utf8.ValidString(whole) || strings.Contains(whole, bom) {
		return
	}
	got := Apply(s, edits)
	if len(ink(got)) != len(ink(s))+count*(len(ink(replacement))-len(ink(old))) || !utf8.ValidString(got) {
		t.Fatalf("%#v in %q guesses more than whitespace: %q", reps[0], s, got)
	}
	edits, _, err = Replace(got, reps[1:])
	if err == nil && mustReplace(t, s, reps) != Apply(got, edits) {
		t.Fatalf("%#v in %q at once differs from one after the other", reps, s)
	}
}

func TestReplaceGuessesOnlyWhitespace(t *testing.T) {
	r := seeded()
	some := func(limit int) string {
		return randomText(r, limit, "a", "a", "é", " ", "  ", "\t", "\n", "\n", "\r\n", "\r")
	}
	for range 4000 {
		checkReplace(t, some(14), some(5), some(6), some(2), r.IntN(2) == 0)
	}
}

func FuzzReplace(f *testing.F) {
	for _, c := range replaceCases {
		f.Add(c.file, c.old, c.new, c.new, true)
	}
	f.Fuzz(checkReplace)
}

func BenchmarkReplace200In50000Lines(b *testing.B) {
	s, reps := program()
	spaced, short := slices.Clone(reps), slices.Clone(reps)
	for i, rep := range reps {
		spaced[i] = Replacement{Old: "    " + rep.Old[1:], New: "    " + rep.New[1:]}
		short[i] = Replacement{Old: rep.Old[strings.Index(rep.Old, "ler") : strings.Index(rep.Old, "(")+1], New: "("}
	}
	for _, c := range []struct {
		name, s string
		reps    []Replacement
	}{{"exact", s, reps}, {"short", s, short}, {"CRLF", WithEOL(s, "\r\n"), reps}, {"spaces for tabs", s, spaced}} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if _, _, err := Replace(c.s, c.reps); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
