package text

import (
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Plain puts the ASCII quote, dash or space in place of each typographic one. Models often cannot tell them apart.
func Plain(s string) string { return newPlainText(s).text }

func plainRune(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
		return r
	case '\u2010' <= r && r <= '\u2015', r == '\u2212':
		return '-'
	case '\u2018' <= r && r <= '\u201B':
		return '\''
	case '\u201C' <= r && r <= '\u201F':
		return '"'
	case unicode.Is(unicode.Zs, r):
		return ' '
	}
	return r
}

// plainText is the result of Plain, with the way back to offsets in the original.
type plainText struct {
	text string
	// ends holds the offset in text after each replaced character, and lost how many bytes shorter text is up to there.
	ends, lost []int
}

func newPlainText(s string) plainText {
	var p plainText
	var out strings.Builder
	copied := 0
	for i, r := range s {
		if plain := plainRune(r); plain != r {
			out.WriteString(s[copied:i])
			out.WriteRune(plain)
			copied = i + utf8.RuneLen(r)
			p.ends, p.lost = append(p.ends, out.Len()), append(p.lost, copied-out.Len())
		}
	}
	p.text = out.String() + s[copied:]
	return p
}

func (p plainText) originalOffset(offset int) int {
	if before := sort.SearchInts(p.ends, offset+1); before > 0 {
		return offset + p.lost[before-1]
	}
	return offset
}

// KeepTypography returns replacement with the quotes, dashes and spaces that it shares with old spelled as in old.
func KeepTypography(old, replacement string) string {
	from, to := tokens(old), tokens(replacement)
	var out []string
	done := 0
	for _, h := range diffTexts(plainLines(from), plainLines(to)) {
		out = append(append(out, from[done:h.aStart]...), to[h.bStart:h.bEnd]...)
		done = h.aEnd
	}
	return strings.Join(append(out, from[done:]...), "")
}

// tokens splits a text into words and the single characters between them.
func tokens(s string) (list []string) {
	for s != "" {
		size := len(s) - len(strings.TrimLeftFunc(s, unicode.IsLetter))
		if size == 0 {
			_, size = utf8.DecodeRuneInString(s)
		}
		list, s = append(list, s[:size]), s[size:]
	}
	return list
}

// plainLines makes a line of each token, for the diff.
func plainLines(tokens []string) lines {
	var out strings.Builder
	for _, token := range tokens {
		out.WriteString(Plain(strings.TrimSuffix(token, "\n")) + "\n")
	}
	return splitLines(out.String())
}

// plainSearchBudget is how many bytes one call of Replace may search with typography ignored, as each such search
// reads the whole text.
const plainSearchBudget = 256 << 20

// replaceIgnoringTypography is replace for an old_text that was not found as it is. The file keeps its own characters.
func (d *draft) replaceIgnoringTypography(rep Replacement, maxSize int) ([]Edit, int, error) {
	s := d.String()
	plain, old := newPlainText(s), Plain(rep.Old)
	d.searchedPlainly += len(s)
	if plain.text == s && old == rep.Old || d.searchedPlainly > plainSearchBudget {
		return nil, 0, errNoMatch
	}
	edits, count, err := newDraft(plain.text).replaceMatches(Replacement{old, rep.New, rep.All}, maxSize)
	if err != nil {
		return nil, 0, err
	}
	for i, e := range edits {
		start, end := plain.originalOffset(e.Start), plain.originalOffset(e.End)
		edits[i] = Edit{start, end, KeepTypography(s[start:end], e.New)}
	}
	after := Apply(s, edits)
	d.blocks, d.size = splitBlocks(after), len(after)
	return edits, count, nil
}
