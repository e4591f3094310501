// Package markdown handles fenced code blocks. [Fence] finds them in a text, and [Quote] makes one.
package markdown

import "strings"

// Fence tracks whether a text is inside a code block, line by line. The zero value is outside any block.
type Fence struct {
	opening string // the backticks or tildes that opened the current block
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

// Quote puts content in a code block, with a fence longer than any run of backticks in it.
func Quote(language, content string) string {
	marks := strings.Repeat("`", max(3, longestRun(content, '`')+1))
	return marks + language + "\n" + strings.TrimSuffix(content, "\n") + "\n" + marks + "\n"
}

func longestRun(s string, mark byte) (longest int) {
	run := 0
	for i := range len(s) {
		run++
		if s[i] != mark {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}
