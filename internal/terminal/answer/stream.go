// Package answer draws a model's Markdown while it streams. A line that has scrolled away cannot be drawn again, so
// each line is judged by those before it alone, which no parser of whole documents does. Start at Stream.Write.
package answer

import (
	"regexp"
	"strings"
	"sync"

	"agent-ls/internal/terminal/paint"
	"agent-ls/internal/text"
	"agent-ls/internal/text/markdown"
)

// heldBytes is how much of an unfinished line or table is held back. That part is drawn anew at each delta.
const heldBytes = 8 << 10

var syntax = sync.OnceValue(func() (s struct{ heading, item, quote, rule, tableRule, span *regexp.Regexp }) {
	s.heading = regexp.MustCompile(`^ {0,3}#{1,6} +`)
	s.item = regexp.MustCompile(`^( *)([-*+]|\d{1,9}[.)]) +`)
	s.quote = regexp.MustCompile(`^ *> ?`)
	s.rule = regexp.MustCompile(`^ *(?:-{3,}|\*{3,}|_{3,}) *$`)
	s.tableRule = regexp.MustCompile(`^[ |:]*-[ |:-]*$`)
	s.span = regexp.MustCompile(spanPattern)
	return s
})

// Stream turns deltas of Markdown into painted lines.
type Stream struct {
	Brush paint.Brush
	// unfinished is the text after the last line break.
	unfinished string
	fence      markdown.Fence
	// table holds rows until the last has come, as all of them decide the widths of the columns.
	table []string
}

// Write takes a delta, and returns the lines that it has finished.
func (s *Stream) Write(delta string, width int) (lines []string) {
	s.unfinished += delta
	for {
		line, rest, found := strings.Cut(s.unfinished, "\n")
		if !found && len(line) <= heldBytes {
			return lines
		}
		if !found {
			line = text.Cut(line, heldBytes)
			if space := strings.LastIndexByte(line, ' '); space > 0 {
				line = line[:space+1]
			}
			rest = s.unfinished[len(line):]
		}
		s.unfinished = rest
		lines = append(lines, s.line(line, width)...)
	}
}

// Preview draws what is held back, as if the answer ended here.
func (s Stream) Preview(width int) []string { return s.End(width) }

// End returns what was held back, and starts afresh.
func (s *Stream) End(width int) (lines []string) {
	if s.unfinished != "" {
		lines = s.line(s.unfinished, width)
	}
	lines = append(lines, s.endTable(width)...)
	*s = Stream{Brush: s.Brush}
	return lines
}

func (s *Stream) line(line string, width int) []string {
	line = paint.ExpandTabs(text.Printable(strings.TrimSuffix(line, "\r")))
	wasInCode := s.fence.Closing() != ""
	switch isCode := s.fence.Next(line); {
	case isCode && wasInCode && s.fence.Closing() != "":
		// Code gets no margin and no wrapping, so that it can be copied.
		return []string{s.Brush.Paint(paint.Cyan, line)}
	case isCode:
		return append(s.endTable(width), s.Brush.Paint(paint.Dim, line))
	case strings.HasPrefix(strings.TrimSpace(line), "|") && (len(s.table)+1)*len(line) < heldBytes:
		s.table = append(s.table, line)
		return nil
	}
	return append(s.endTable(width), s.prose(line, width)...)
}

func (s *Stream) prose(line string, width int) []string {
	if syntax().rule.MatchString(line) {
		return []string{s.Brush.Paint(paint.Dim, "───")}
	}
	if marks := syntax().heading.FindString(line); marks != "" && s.Brush.Coloured {
		return hang("", "", s.spans(line[len(marks):], paint.Bold), width)
	}
	if mark := syntax().quote.FindString(line); mark != "" {
		bar := s.Brush.Paint(paint.Dim, "│ ")
		return hang(bar, bar, s.spans(line[len(mark):], paint.Normal), width)
	}
	body := strings.TrimLeft(line, " ")
	first := line[:len(line)-len(body)]
	if item := syntax().item.FindStringSubmatch(line); item != nil {
		first, body = item[1]+strings.NewReplacer("*", "-", "+", "-").Replace(item[2])+" ", line[len(item[0]):]
	}
	return hang(first, strings.Repeat(" ", len(first)), s.spans(body, paint.Normal), width)
}

// hang wraps painted text, with one prefix for its first row and another for the rest.
func hang(first, rest, painted string, width int) []string {
	rows := paint.Wrap(painted, width-paint.Width(first))
	for i := range rows {
		rows[i], first = first+rows[i], rest
	}
	return rows
}
