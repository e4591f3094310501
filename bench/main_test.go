package main

import (
	"strings"
	"testing"

	"agent-ls/internal/testing/testenv"
	"agent-ls/internal/text"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestQuickModeGetsTheRightAnswers(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), options{quick: true, binary: testenv.Binary(t), copilot: t.TempDir()}, &out); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	for _, name := range groupNames() {
		if !strings.Contains(out.String(), "\n"+name+"\n  ") {
			t.Errorf("the group %s has no row:\n%s", name, &out)
		}
	}
}

func TestUnknownGroupNamesTheKnownOnes(t *testing.T) {
	if err := run(t.Context(), options{only: "start,serach"}, nil); err == nil || !strings.Contains(err.Error(), "search") {
		t.Errorf("got %v", err)
	}
}

func TestWrongAnswersAreNoticed(t *testing.T) {
	var listing toolResult
	listing.Data.Entries = []struct{ Name string }{{"a"}}
	wholeLine := textEdit{text.Range{End: text.Position{Character: 2}}, "ac"}
	for name, err := range map[string]error{
		"another match":   sameLines("rg", []string{"a"}, []string{"b"}),
		"a missing match": sameLines("rg", nil, []string{"a"}),
		"no match at all": attempt(func() { tree{}.compareWithRipgrep(nil, maxMatches) }),
		"a large edit":    checkEdits([]string{"ab"}, []string{"ac"}, []textEdit{wholeLine}, 1),
		"a large diff":    checkDiff("@@\n-\ta\n-\tb\n+\ta\n+\tc\n", 1),
		"a missing entry": checkListing(listing, map[string]entry{"a": {}, "b": {}}, func(e entry) int64 { return e.size }),
	} {
		if err == nil {
			t.Errorf("%s passed", name)
		}
	}
}

func TestVerdicts(t *testing.T) {
	var out strings.Builder
	r := report{out: &out, judged: true}
	times := samples{9, 1, 2}
	r.print(row{value: times.median(), target: 2})
	r.print(row{value: times.percentile(99), target: 8})
	r.print(row{value: 5, target: noTarget})
	r.printTotals()
	if !strings.HasSuffix(out.String(), "1 targets met, 1 missed\n") {
		t.Error(out.String())
	}
}
