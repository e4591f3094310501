package search

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// plainSearch is the definition of a search: package regexp, one line after another.
func plainSearch(re *regexp.Regexp, path, content string, contextLines int) (matches []Match) {
	var all []Line
	var hits []int
	for line := range strings.Lines(content) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		if re.MatchString(line) {
			hits = append(hits, len(all))
		}
		all = append(all, Line{len(all) + 1, strings.ReplaceAll(line, "\r", " ")})
	}
	for _, i := range hits {
		matches = append(matches, Match{
			Path: path, Line: i + 1, Text: all[i].Text,
			Before: all[max(i-contextLines, 0):i], After: all[i+1 : min(i+1+contextLines, len(all))],
		})
	}
	return matches
}

func sameMatches(t *testing.T, query Query, got, expected []Match) {
	t.Helper()
	sameText := func(shown, whole string) bool {
		if utf8.RuneCountInString(whole) <= MaxLineLength {
			return shown == whole
		}
		part := strings.TrimSuffix(strings.TrimPrefix(shown, CutMark), CutMark)
		return part != shown && utf8.RuneCountInString(part) == MaxLineLength && strings.Contains(whole, part)
	}
	sameLine := func(a, b Line) bool { return a.Line == b.Line && sameText(a.Text, b.Text) }
	for i := range min(len(got), len(expected)) {
		a, b := got[i], expected[i]
		if a.Path != b.Path || !sameLine(Line{a.Line, a.Text}, Line{b.Line, b.Text}) ||
			!slices.EqualFunc(a.Before, b.Before, sameLine) || !slices.EqualFunc(a.After, b.After, sameLine) {
			t.Fatalf("%+v: match %d is\n%.200v, want\n%.200v", query, i, a, b)
		}
	}
	if len(got) != len(expected) {
		t.Fatalf("%+v: got %d matches, want %d", query, len(got), len(expected))
	}
}

func randomWord(rng *rand.Rand) string {
	return pick(rng, "task", "TASK", "ta\u017F\u212A", "Err", "err", "é", "É", "€", "ß", "ẞ", "σ", "Σ", "ς", "Привет", "пРИВЕТ",
		"😀", "a", "b", "ab", "Q", "0", "42", "_", " ", " ", "\t", "(", ".", "@", "`", "\r", "\uFFFD")
}

func randomPattern(rng *rand.Rand, depth int) string {
	if depth == 0 {
		if rng.IntN(3) > 0 {
			return regexp.QuoteMeta(randomWord(rng))
		}
		return pick(rng, `\w`, `\d`, `\s`, `\W`, `.`, `(?s:.)`, `[a-z]`, `[^a]`, `[é€Q]`, `\pL`, `\b`, `\B`, `^`, `$`, `\A`, `\z`, `(?m:$)`, ``)
	}
	a, b := randomPattern(rng, depth-1), randomPattern(rng, rng.IntN(depth))
	return pick(rng, a+b, a+b, a+b, a+b, "("+a+"|"+b+")", "(?i:"+a+")"+b, "(?:"+a+")"+pick(rng, "*", "+", "?", "{2}", "{1,3}", "+?")+b)
}

func randomText(rng *rand.Rand, lineCount, longLine int) string {
	var text strings.Builder
	for range lineCount {
		if rng.IntN(60) == 0 {
			text.WriteString(strings.Repeat(pick(rng, "-", "—"), rng.IntN(longLine)))
		}
		for range rng.IntN(8) {
			text.WriteString(randomWord(rng))
		}
		text.WriteString(pick(rng, "\n", "\r\n"))
	}
	return text.String() + pick(rng, "", randomWord(rng))
}

// randomEncoding returns a file's bytes, and the text that they stand for.
func randomEncoding(rng *rand.Rand, content string) (raw, meant string) {
	switch rng.IntN(6) {
	case 0:
		return toUTF16(content, rng.IntN(2) == 0), content
	case 1:
		return "\uFEFF" + content, content
	case 2:
		var legacy []byte
		content = strings.Map(func(r rune) rune {
			b, ok := charmap.Windows1252.EncodeRune(r)
			if !ok || r == '€' || r == '—' { // after an accented letter, these would make valid UTF-8
				r, b = '-', '-'
			}
			legacy = append(legacy, b)
			return r
		}, content)
		return string(legacy), content
	}
	return content, content
}

func compilePlain(query Query) (*regexp.Regexp, error) {
	if query.IgnoreCase {
		return regexp.Compile("(?i)" + query.Pattern)
	}
	return regexp.Compile(query.Pattern)
}

func TestSearchAgreesWithPlainRegexp(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 8 {
		onDisk, buffers, meant := files{}, files{}, files{}
		for range 12 {
			path := pick(rng, "", "a/", "a/b/", "a-b/", "é/") + pick(rng, "a.x", "B", "c", ".d")
			delete(buffers, path)
			onDisk[path], meant[path] = randomEncoding(rng, randomText(rng, rng.IntN(30), 900))
			if rng.IntN(4) == 0 {
				buffers[path] = randomText(rng, 10, 900)
				meant[path] = buffers[path]
			}
		}
		buffers["a/new/file"] = randomText(rng, 10, 900)
		meant["a/new/file"] = buffers["a/new/file"]
		tree := newTree(t, onDisk)
		tree.Buffers = buffers
		for range 100 {
			query := Query{
				Pattern: randomPattern(rng, rng.IntN(4)), IgnoreCase: rng.IntN(3) == 0,
				Context: rng.IntN(3), Offset: rng.IntN(3), Limit: 1 + rng.IntN(100),
			}
			re, err := compilePlain(query)
			must(t, err)
			var expected []Match
			for _, path := range slices.SortedFunc(maps.Keys(meant), inWalkOrder) {
				expected = append(expected, plainSearch(re, path, meant[path], query.Context)...)
			}
			expected = expected[min(query.Offset, len(expected)):]
			result := search(t, tree, query)
			sameMatches(t, query, result.Matches, expected[:min(query.Limit, len(expected))])
			if result.Truncated != (len(expected) > query.Limit) {
				t.Fatalf("%+v: Truncated is %v with %d matches", query, result.Truncated, len(expected))
			}
		}
	}
}

func scanString(t *testing.T, query Query, raw string, size int) (matches []Match) {
	t.Helper()
	p, err := compile(query)
	must(t, err)
	must(t, newScanner(t.Context(), p, query.Context, size).scan(strings.NewReader(raw), func(m Match) { matches = append(matches, m) }))
	return matches
}

func TestSmallReadsAgreeWithPlainRegexp(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 150 {
		raw, meant := randomEncoding(rng, randomText(rng, 300, 4*margin))
		query := Query{Pattern: randomPattern(rng, rng.IntN(4)), IgnoreCase: rng.IntN(3) == 0, Context: rng.IntN(4)}
		re, err := compilePlain(query)
		must(t, err)
		sameMatches(t, query, scanString(t, query, raw, 3*margin+rng.IntN(99)), plainSearch(re, "", meant, query.Context))
	}
}

func TestMatchAcrossEveryBoundary(t *testing.T) {
	const size = 3 * margin
	query := Query{Pattern: `\bpi😀n$`, Context: 1}
	re := regexp.MustCompile(query.Pattern)
	for _, boundary := range []int{size - margin, size, 2*size - 3*margin, 2*size - 2*margin} {
		for n := boundary - 12; n < boundary+3; n++ {
			for _, filler := range []string{"-", "\n"} {
				content := strings.Repeat(filler, n) + "pi😀n" + pick(rand.New(rand.NewPCG(uint64(n), 0)), "\r\nend", "", "\r")
				got := scanString(t, query, content, size)
				sameMatches(t, query, got, plainSearch(re, "", content, 1))
				if !strings.HasSuffix(got[0].Text, "pi😀n") {
					t.Fatalf("at %d the text lacks the match: %q", n, got[0].Text)
				}
			}
		}
	}
}

func TestPatternWithMoreStatesThanFit(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	var content strings.Builder
	for i := range 60_000 {
		content.WriteString(pick(rng, "a", "é"))
		if i%100 == 0 {
			content.WriteByte('\n')
		}
	}
	query := Query{Pattern: `a.{16}$`}
	sameMatches(t, query, scanString(t, query, content.String(), readSize), plainSearch(regexp.MustCompile(query.Pattern), "", content.String(), 0))
}

func TestNeedlesAreFoundForEverydayPatterns(t *testing.T) {
	for pattern, count := range map[string]int{
		`ErrShortDst`: 1, `(?i)errshortdst`: 1, `\w+Timeout\(ctx`: 1, `func \w+Deadline\(`: 1,
		`ErrShort(Dst|Src)`: 1, `TODO|FIXME|HACK`: 3, `(?i)привет`: 1, `\w+\s\w+`: 0, `(foo)?`: 0,
	} {
		p, err := compile(Query{Pattern: pattern})
		must(t, err)
		if len(p.needles) != count {
			t.Errorf("%s has %d needles, want %d", pattern, len(p.needles), count)
		}
	}
}

func TestEachWayToSkipStopsAtTheFirstFit(t *testing.T) {
	p, err := compile(Query{Pattern: "QzJ", IgnoreCase: true})
	must(t, err)
	n := &p.needles[0]
	for size := 3; size < 110; size++ {
		for at := range size - 2 {
			data := []byte(strings.Repeat("qz", size)[:size])
			copy(data[at:], "qZj")
			got := []int{n.index(data, 0), min(skipWords(&n.probe, data, size-3), at)}
			if expected := []int{at, min(at, (size-3)/8*8)}; !reflect.DeepEqual(got, expected) || skipWords(&n.probe, data, size-3) > at {
				t.Fatalf("in %d bytes: got %v, want %v", size, got, expected)
			}
		}
	}
}

func FuzzSearch(f *testing.F) {
	f.Add(`(?i)task|é+\b`, "ta\u017F\u212A\r\nÉa")
	f.Add(`[a-z]{3}\d$`, "abc1\r\nabc\r")
	f.Add(`(foo|far)?x{2,}€`, "farxx€\n\n")
	f.Add(`[^\x00-\x{10FFFF}]|\x{D800}|^$`, "\uFFFD\n\n")
	f.Fuzz(func(t *testing.T, pattern, content string) {
		query := Query{Pattern: pattern, Context: 1}
		re, plainErr := regexp.Compile(pattern)
		if _, err := compile(query); err != nil {
			return
		} else if plainErr != nil {
			t.Fatalf("accepted what regexp refuses: %v", plainErr)
		}
		raw := fmt.Sprint("start\n", strings.ReplaceAll(content, "\x00", ""))
		var meant strings.Builder
		for rest := []byte(raw); len(rest) > 0; {
			r, size := decodeChar(rest)
			meant.WriteRune(r)
			rest = rest[size:]
		}
		sameMatches(t, query, scanString(t, query, raw, 3*margin), plainSearch(re, "", meant.String(), 1))
	})
}
