package search

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"
	"strings"
	"testing"
)

func TestSearchReadsFilesAsPeopleSaveThem(t *testing.T) {
	tree := newTree(t, files{
		"be":     toUTF16("x\ncafé\n", true),
		"binary": "café\n\x00",
		"bom":    "\uFEFFcafé",
		"cp1252": "\x93\ncaf\xE9\r\n",
		"crlf":   "x\r\ncafé\r\n",
		"le":     toUTF16("x\r\ncafé", false),
		"utf32":  "\xFF\xFE\x00\x00" + toUTF16("\ncafé\n", false)[2:],
	})
	want(t, lines(search(t, tree, Query{Pattern: "^CAFÉ$", IgnoreCase: true})),
		"be:2:café", "bom:1:café", "cp1252:2:café", "crlf:2:café", "le:2:café")
	want(t, lines(search(t, tree, Query{Pattern: "“"})), "cp1252:1:“")
}

func TestLongLineIsCutAroundTheMatch(t *testing.T) {
	half := strings.Repeat("é", 750_000)
	tree := newTree(t, files{"a": "first\n" + half + "pin" + half + "\npin" + half + "\n" + half + "pin\r\nlast"})
	some := func(n int) string { return strings.Repeat("é", n) }
	result := search(t, tree, Query{Pattern: "pin", Context: 1})
	want(t, lines(result), "a:2:…"+some(249)+"pin"+some(248)+"…", "a:3:pin"+some(497)+"…", "a:4:…"+some(497)+"pin")
	last := result.Matches[2]
	want(t, []string{last.Before[0].Text, last.After[0].Text}, "pin"+some(497)+"…", "last")
}

func TestSearchPagesInOrder(t *testing.T) {
	first := newTree(t, files{"a.b": "x", "a/z": "x\nx", "B": "x", ".h": "x"})
	second := newTree(t, files{"0": "x"})
	var got []string
	for offset, more := 0, true; more; offset += 2 {
		result, err := Search(t.Context(), []Tree{first, second}, Query{Pattern: "x", Offset: offset, Limit: 2})
		must(t, err)
		for i, line := range lines(result) {
			got = append(got, fmt.Sprint(result.Matches[i].Tree, " ", line))
		}
		more = result.Truncated
		if more != (offset < 4) {
			t.Fatalf("at offset %d Truncated is %v", offset, more)
		}
	}
	want(t, got, "0 .h:1:x", "0 B:1:x", "0 a/z:1:x", "0 a/z:2:x", "0 a.b:1:x", "1 0:1:x")
}

func TestOrderHoldsWhenLaterFilesHaveManyMatches(t *testing.T) {
	contents := files{"0/slow": strings.Repeat("filler\n", 500_000) + "x\n"}
	for i := 1; i < 10; i++ {
		contents[fmt.Sprint(i, "/many")] = strings.Repeat("x\n", 2*maxHeld)
	}
	result := search(t, newTree(t, contents), Query{Pattern: "^x", Offset: 8 * 2 * maxHeld, Limit: 2})
	want(t, lines(result), fmt.Sprintf("8/many:%d:x", 2*maxHeld), "9/many:1:x")
}

func TestBuffersShadowTheDisk(t *testing.T) {
	tree := newTree(t, files{"a": "old", "z": "old", ".gitignore": "z"})
	tree.Buffers = files{"a": "new", "m/n/o": "\nnew", "m/skip": "new", ".gitignore": "skip", "../out": "new"}
	want(t, lines(search(t, tree, Query{Pattern: "old|new"})), "a:1:new", "m/n/o:2:new", "z:1:old")
	for _, start := range []string{"m", "m/n", "m/n/o"} {
		want(t, lines(search(t, startingAt(tree, start), Query{Pattern: "new"})), "m/n/o:2:new")
	}
}

func TestSecretsAndHiddenPathsAreNeverShown(t *testing.T) {
	tree := newTree(t, files{".env": "DEMO=canary7", "keys/id": "DEMO", ".git/config": "DEMO", "sub/.GIT/x": "DEMO", "a": "DEMO"})
	tree.Buffers = files{"keys/new": "DEMO", ".git/COMMIT_EDITMSG": "DEMO"}
	tree.Secret = func(path string) bool { return path == ".env" }
	tree.Hidden = func(path string) bool { return path == "keys" }
	result := search(t, tree, Query{Pattern: "DEMO", IncludeIgnored: true})
	want(t, lines(result), "a:1:DEMO")
	want(t, paths(result.SkippedSecrets), ".env")
	want(t, paths(search(t, tree, Query{Pattern: "absent"}).SkippedSecrets), ".env")
	want(t, lines(search(t, startingAt(tree, ".env"), Query{Pattern: "DEMO"})))
	want(t, find(t, tree, ""), ".env", "a")
	for start, expected := range map[string]error{
		"keys/id": fs.ErrPermission, ".git": fs.ErrPermission, "sub/.GIT/x": fs.ErrPermission,
		"..": fs.ErrInvalid, "/": fs.ErrInvalid, "absent": fs.ErrNotExist, "a/b": ErrNotDirectory,
	} {
		if _, err := Search(t.Context(), []Tree{tree, startingAt(tree, start)}, Query{}); !errors.Is(err, expected) {
			t.Errorf("start %s: got %v, want %v", start, err, expected)
		}
	}
}

func TestBadArgumentsNameTheFix(t *testing.T) {
	for _, c := range []struct {
		query         Query
		argument, fix string
	}{
		{Query{Pattern: "f(x"}, "pattern", "set literal"},
		{Query{Pattern: "a(?=b)"}, "pattern", "no lookahead"},
		{Query{Pattern: "(?<!a)b"}, "pattern", "no lookahead"},
		{Query{Pattern: `(a)\1`}, "pattern", "backreferences"},
		{Query{Pattern: `a\nb`}, "pattern", "one line"},
		{Query{Pattern: "a\nb", Literal: true}, "pattern", "one line"},
		{Query{Pattern: "\xE9", Literal: true}, "pattern", "UTF-8"},
		{Query{Pattern: strings.Repeat("a", MaxPatternSize+1)}, "pattern", "a part of it"},
		{Query{Pattern: strings.Repeat("a{1000}", 100)}, "pattern", "smaller counts"},
		{Query{Glob: "*.{go"}, "glob", "close each"},
		{Query{Glob: "../*.go"}, "glob", "in path"},
		{Query{Glob: strings.Repeat("{a,}", 40)}, "glob", "use fewer"},
		{Query{Glob: strings.Repeat("a", MaxGlobSize+1)}, "glob", "shorter"},
	} {
		_, err := Search(t.Context(), nil, c.query)
		if fault, ok := errors.AsType[*ArgumentError](err); !ok || fault.Argument != c.argument || !strings.Contains(fault.Message, c.fix) {
			t.Errorf("%.40v: got %v, want a fault in %s that says %q", c.query, err, c.argument, c.fix)
		}
	}
	want(t, lines(search(t, newTree(t, files{"a": "F(x\nfx"}), Query{Pattern: "f(x", Literal: true, IgnoreCase: true})), "a:1:F(x")
}

func TestContextOfNearMatchesOverlaps(t *testing.T) {
	got := search(t, newTree(t, files{"a": "x1\nb\nx2\nc"}), Query{Pattern: "x", Context: 2}).Matches
	expected := []Match{
		{Path: "a", Line: 1, Text: "x1", After: []Line{{2, "b"}, {3, "x2"}}},
		{Path: "a", Line: 3, Text: "x2", Before: []Line{{1, "x1"}, {2, "b"}}, After: []Line{{4, "c"}}},
	}
	if !reflect.DeepEqual(got, expected) {
		t.Errorf("got %v, want %v", got, expected)
	}
}

func TestTooDeepAFolderIsReported(t *testing.T) {
	deepest := strings.Repeat("d/", MaxDepth-1)
	result := search(t, newTree(t, files{deepest + "f": "x", deepest + "d/f": "x"}), Query{Pattern: "x"})
	want(t, lines(result), deepest+"f:1:x")
	want(t, paths(result.Unreadable), deepest+"d")
}

// endless is a file without an end that cancels the search on its third read.
type endless struct {
	unit   string
	reads  int
	cancel func()
}

func (e *endless) Read(p []byte) (int, error) {
	e.reads++
	if e.reads == 3 {
		e.cancel()
	} else if e.reads > 10 {
		return 0, io.ErrNoProgress
	}
	return copy(p, strings.Repeat(e.unit, len(p))), nil
}

func TestCancelEndsAFileOrALineWithoutEnd(t *testing.T) {
	p, err := compile(Query{Pattern: `\w+;`})
	must(t, err)
	for _, unit := range []string{"line\n", "word "} {
		ctx, cancel := context.WithCancel(t.Context())
		must(t, newScanner(ctx, p, 0, readSize).scan(&endless{unit: unit, cancel: cancel}, nil))
		if _, err := Search(ctx, []Tree{newTree(t, files{"a": "a;"})}, Query{}); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v after a cancel", err)
		}
	}
}
