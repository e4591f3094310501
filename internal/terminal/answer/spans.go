package answer

import (
	"strings"

	"agent-ls/internal/terminal/paint"
)

// spanPattern has a group for each of the constants below. Underscores mark nothing, as they are far more often part of a
// name such as __init__, and neither does a star within a word, as in a*b*c.
const spanPattern = "``(.+?)``|`([^`]+)`" +
	`|\B\*\*\*([^\s*](?:.*?[^\s*])??)\*\*\*\B|\B\*\*([^\s*/](?:.*?\S)??)\*\*\B|\B\*([^\s*./](?:[^*]*[^\s*])?)\*\B|~~(\S(?:.*?\S)??)~~` +
	`|\B\[([^\[\]]+)\]\(([^\s()]+)\)|\\([*_|#\[\]<>` + "`])"

const (
	groupLongCode = iota + 1
	groupCode
	groupBoldItalic
	groupBold
	groupItalic
	groupStruck
	groupLinkText
	groupLinkTarget
	groupEscaped
)

// spans paints the emphasis, code and links of a line. Without colours their marks stay, as nothing else would show them.
func (s *Stream) spans(line string, base paint.Style) string {
	if !s.Brush.Coloured {
		return line
	}
	var painted strings.Builder
	done := 0
	for _, match := range syntax().span.FindAllStringSubmatchIndex(line, -1) {
		group := func(n int) string { return line[max(match[2*n], 0):max(match[2*n+1], 0)] }
		painted.WriteString(s.words(line[done:match[0]], base))
		done = match[1]
		// Only the groups of one kind of span have matched, and the others add nothing.
		painted.WriteString(s.words(group(groupLongCode)+group(groupCode), base.With(paint.Cyan)))
		painted.WriteString(s.spans(group(groupBoldItalic), base.With(paint.Bold).With(paint.Italic)))
		painted.WriteString(s.spans(group(groupBold), base.With(paint.Bold)))
		painted.WriteString(s.spans(group(groupItalic), base.With(paint.Italic)))
		painted.WriteString(s.spans(group(groupStruck), base.With(paint.Struck)))
		painted.WriteString(s.spans(group(groupLinkText), base.With(paint.Underline)))
		if target := group(groupLinkTarget); target != group(groupLinkText) {
			painted.WriteString(s.words(" ("+target+")", paint.Dim))
		}
		painted.WriteString(s.words(group(groupEscaped), base))
	}
	return painted.String() + s.words(line[done:], base)
}

// words paints each word by itself, so that no colour is open where a line is wrapped.
func (s *Stream) words(plain string, look paint.Style) string {
	words := strings.Split(plain, " ")
	for i, word := range words {
		words[i] = s.Brush.Paint(look, word)
	}
	return strings.Join(words, " ")
}
