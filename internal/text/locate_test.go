package text

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// mergeInto returns current with the edits that apply, and a letter for each state.
func mergeInto(t *testing.T, base, target, current string) (merged, states string) {
	t.Helper()
	var edits []Edit
	for _, l := range Locate(base, current, Diff(base, target)) {
		checkSorted(t, current, []Edit{l.Edit})
		states += string("ADC"[l.State])
		if l.State == Applies {
			edits = append(edits, l.Edit)
		}
	}
	checkSorted(t, current, edits)
	return Apply(current, edits), states
}

func TestLocate(t *testing.T) {
	// A space stands for LF and a semicolon for CRLF.
	expand := strings.NewReplacer(" ", "\n", ";", "\r\n").Replace
	for _, c := range []struct{ name, base, target, current, want, states string }{
		{"moved down", "a B c ", "a b c ", "u a B c ", "u a b c ", "A"},
		{"both neighbours changed", "a B c ", "a b c ", "u B v ", "u b v ", "A"},
		{"lines added on both sides", "a B c ", "a b c ", "a u B v c ", "a u b v c ", "A"},
		{"same line changed", "a B c ", "a b c ", "a u c ", "a u c ", "C"},
		{"line removed", "a B c ", "a b c ", "a c ", "a c ", "C"},
		{"line added inside", "a B C d ", "a d ", "a B u C d ", "a B u C d ", "C"},
		{"done beside a change", "a B c ", "a b c ", "u b c ", "u b c ", "D"},
		{"one of each", "A k B l C ", "a k b l c ", "A k b l u ", "a k b l u ", "ADC"},
		{"removal beside a change", "a X c ", "a c ", "u X c ", "u c ", "A"},
		{"removal beside a removal", "a X c ", "a c ", "X c ", "c ", "A"},
		{"removal done", "a X c ", "a c ", "u c ", "u c ", "D"},
		{"removal of a reworded line", "a X c ", "a c ", "a u c ", "a u c ", "C"},
		{"removal done among repeats", "x x x ", "x x ", "u x x ", "u x x ", "D"},
		{"removal open among repeats", "x x x ", "x x ", "u x x x ", "u x x ", "A"},
		{"removal after a like block", "a { X } z ", "a z ", "a { u } { X } z ", "a { u } z ", "A"},
		{"insertion between changes", "a c ", "a b c ", "u v ", "u b v ", "A"},
		{"insertion done", "a c ", "a b c ", "a b u c ", "a b u c ", "D"},
		{"another insertion there", "a c ", "a b c ", "a u c ", "a u c ", "C"},
		{"now CRLF", "a B ", "a b n ", "a;B;u;", "a;b;n;u;", "A"},
		{"now LF", "a;c;", "a;b;c;", "a c ", "a b c ", "A"},
		{"mixed line ends return", "a B ", "a b;n ", "u a B ", "u a b;n ", "A"},
		{"line ends return", "a b ", "a;b;", "a b u ", "a;b;u ", "A"},
		{"no glue after", "a B ", "a b", "a B u ", "a b u ", "A"},
		{"no glue before", "a ", "a b ", "a", "a b", "A"},
		{"final newline added since", "a B", "a b", "a B ", "a b ", "A"},
		{"final newline removed since", "a B ", "a b ", "a B", "a b", "A"},
		{"last line reworded", "a X", "a", "a u", "a u", "C"},
	} {
		got, states := mergeInto(t, expand(c.base), expand(c.target), expand(c.current))
		if got != expand(c.want) || states != c.states {
			t.Errorf("%s: got %q, %s", c.name, got, states)
		}
	}
}

func TestLocateSpans(t *testing.T) {
	got := Locate("A\nk\nB\n", "top\nk0\na\nk\nmine\n", []Edit{{0, 2, "a\n"}, {4, 6, "b\n"}})
	if want := []Located{{Edit{7, 9, "a\n"}, Done}, {Edit{11, 16, "b\n"}, Conflicts}}; !slices.Equal(got, want) {
		t.Errorf("got %#v", got)
	}
}

func lineCounts(s string) map[string]int {
	counts := map[string]int{}
	for line := range strings.Lines(s) {
		counts[strings.TrimRight(line, "\r\n")]++
	}
	return counts
}

func checkMerge(t *testing.T, base, target, current string) {
	t.Helper()
	if got, states := mergeInto(t, base, target, target); got != target || strings.Contains(states, "C") {
		t.Fatalf("%q to %q, made twice, gives %q, %s", base, target, got, states)
	}
	merged, _ := mergeInto(t, base, target, current)
	inBase, inTarget, inCurrent, inMerged := lineCounts(base), lineCounts(target), lineCounts(current), lineCounts(merged)
	for line, n := range inCurrent {
		if inMerged[line] < n-inBase[line] {
			t.Fatalf("%q to %q in %q loses %q: %q", base, target, current, line, merged)
		}
	}
	for line := range inMerged {
		if inCurrent[line]+inTarget[line] == 0 {
			t.Fatalf("%q to %q in %q makes up %q: %q", base, target, current, line, merged)
		}
	}
}

func TestLocateLosesNoLine(t *testing.T) {
	r := seeded()
	for range 20_000 {
		checkMerge(t, randomText(r, 7, diffParts...), randomText(r, 7, diffParts...), randomText(r, 7, append(diffParts, "user\n", "u")...))
	}
}

func TestLocateMergesChangesToDifferentLines(t *testing.T) {
	r := seeded()
	for range 3000 {
		var base, target, current, want string
		previous := ""
		for i := range 12 {
			line := fmt.Sprintln("line", i)
			ours, theirs, both := line, line, line
			// Changes of one side stay apart; those of different sides may touch.
			side := pick(r, "", "target", "current")
			if side == previous {
				side = ""
			}
			changed := strings.Repeat(fmt.Sprintln(side, i), r.IntN(3))
			switch previous = side; side {
			case "target":
				ours, both = changed, changed
			case "current":
				theirs, both = changed, changed
			}
			base, target, current, want = base+line, target+ours, current+theirs, want+both
		}
		eol := pick(r, "\n", "\r\n")
		if got, states := mergeInto(t, base, target, WithEOL(current, eol)); got != WithEOL(want, eol) {
			t.Fatalf("%q in %q gives %q, %s", target, current, got, states)
		}
	}
}

func TestLocateAmongRepeatedLines(t *testing.T) {
	base, reps := program()
	var ours, theirs []Replacement
	for _, rep := range reps {
		body := "\t\treturn fmt.Errorf(\"cannot handle the request: %w\", err)\n\t}\n"
		ours = append(ours, Replacement{Old: rep.Old + body, New: rep.Old + "\t\treturn nil\n\t}\n"})
		theirs = append(theirs, Replacement{Old: rep.Old, New: "\tcount++\n\n" + rep.New})
	}
	target := mustReplace(t, base, ours)
	want := mustReplace(t, target, theirs)
	for current, state := range map[string]string{mustReplace(t, base, theirs): "A", want: "D"} {
		if got, states := mergeInto(t, base, target, current); got != want || states != strings.Repeat(state, len(reps)) {
			t.Errorf("want all %s, got %s", state, states)
		}
	}
}

func FuzzDiffAndLocate(f *testing.F) {
	f.Add("a\nB\nc", "a\nb\nc\n", "u\r\na\r\nB\r\n")
	f.Add("x\nx\nx\n", "x\n\nx\n", "")
	f.Fuzz(func(t *testing.T, base, target, current string) {
		checkDiff(t, base, target)
		checkMerge(t, base, target, current)
	})
}

func BenchmarkLocate200In50000Lines(b *testing.B) {
	s, reps := program()
	edits := Diff(s, mustReplace(b, s, reps))
	for b.Loop() {
		Locate(s, "mine\n"+s+"mine\n", edits)
	}
}
