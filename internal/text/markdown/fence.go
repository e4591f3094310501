// Package markdown tells quoted text from the rest, and quotes text so that it stays text.
package markdown

import "strings"

// Fence follows code blocks through a text, line by line. The zero value is outside any.
type Fence struct {
	opening string // the marks that opened the block
	indent  string
}

// Next takes a line, and reports whether it is part of a code block, its fences included.
func (f *Fence) Next(line string) bool {
	body := strings.TrimLeft(line, " ")
	marks := ""
	if body != "" && (body[0] == '`' || body[0] == '~') {
		marks = body[:len(body)-len(strings.TrimLeft(body, body[:1]))]
	}
	rest, indent := body[len(marks):], line[:len(line)-len(body)]
	switch {
	case f.opening != "":
		if strings.HasPrefix(marks, f.opening) && strings.TrimSpace(rest) == "" && len(indent) <= len(f.indent)+3 {
			*f = Fence{}
		}
		return true
	case len(marks) >= 3 && (marks[0] == '~' || !strings.Contains(rest, "`")):
		f.opening, f.indent = marks, indent
		return true
	}
	return false
}

// Closing returns the line that would end the open block, or "" outside one.
func (f Fence) Closing() string {
	if f.opening == "" {
		return ""
	}
	return f.indent + f.opening + "\n"
}

// Quote returns a code block that nothing in content can end early.
func Quote(language, content string) string {
	marks := strings.Repeat("`", max(3, longestRun(content, '`')+1))
	return marks + language + "\n" + strings.TrimSuffix(content, "\n") + "\n" + marks + "\n"
}

func longestRun(s string, mark byte) (longest int) {
	run := 0
	for i := range len(s) {
		if run++; s[i] != mark {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}
