package source

import (
	"slices"
	"strings"
)

// Instruction is a comment such as "// ai: handle the empty list".
type Instruction struct {
	// Text is the request after "ai:", and Comment is the whole comment as written.
	Text, Comment string
}

// closers maps the opening mark of each kind of block comment to its closing mark.
var closers = map[string]string{
	"/*": "*/", "/**": "*/", "{/*": "*/}", "<!--": "-->", "(*": "*)", "{-": "-}", "{#": "#}", "<#": "#>",
	"#|": "|#", "#=": "=#", "--[[": "]]", "{{!": "}}", "{{!--": "--}}", "{{/*": "*/}}",
	"<%#": "%>", "<%--": "--%>", "@*": "*@", `"""`: `"""`,
}

const (
	maxCommentLines = 20
	longestOpening  = len("{{!--")
)

// openingOf reports whether before ends with a mark that opens a comment. It returns the offset of that mark and, for
// a block comment, the mark that closes it.
func openingOf(before string) (start int, closer string, found bool) {
	marks := strings.TrimRight(before, " \t")
	for start = max(0, len(marks)-longestOpening); start < len(marks); start++ {
		closer, found = closers[marks[start:]]
		if found {
			return start, closer, true
		}
	}
	for _, mark := range []string{"//", "//!", "#", "--", ";", "%"} {
		if rest, found := strings.CutSuffix(marks, mark); found {
			return len(strings.TrimRight(rest, mark[:1])), "", true
		}
	}
	// The remaining marks are common in code, so they open a comment only at the start of a line.
	start = indentOf(marks)
	isMark := func(mark string) bool { return strings.EqualFold(mark, marks[start:]) }
	found = slices.ContainsFunc([]string{`"`, "'", "!", "*", "rem", "::", "..", "dnl"}, isMark)
	return start, "", found && marks != before
}

// InstructionAt reads the instruction that starts on lines[0], if there is one. The lines include their line endings.
func InstructionAt(lines []string) (Instruction, bool) {
	const keyword = "ai:"
	line := lines[0]
	for end := len(keyword); end <= len(line); end++ {
		if line[end-1] != ':' || !strings.EqualFold(line[end-len(keyword):end], keyword) {
			continue
		}
		if start, closer, found := openingOf(line[:end-len(keyword)]); found {
			return readInstruction(lines, start, end, closer)
		}
	}
	return Instruction{}, false
}

// readInstruction reads the instruction whose comment starts at the offset start of the first line, and whose request
// starts at requestStart.
func readInstruction(lines []string, start, requestStart int, closer string) (Instruction, bool) {
	line := lines[0]
	if endsInsideString(line[:start]) {
		return Instruction{}, false
	}
	request, comment := line[requestStart:], strings.TrimRight(line[start:], " \t\r\n")
	if closer != "" {
		whole := strings.Join(lines[:min(len(lines), maxCommentLines)], "")
		var closed bool
		request, _, closed = strings.Cut(whole[requestStart:], closer)
		if !closed {
			return Instruction{}, false
		}
		comment = whole[start : requestStart+len(request)+len(closer)]
		request = strings.ReplaceAll(request, "\n *", "\n")
	}
	request = strings.Join(strings.Fields(request), " ")
	return Instruction{request, comment}, request != ""
}

func endsInsideString(code string) bool {
	return strings.Count(code, `"`)%2 == 1 || strings.Count(code, "`")%2 == 1 || strings.HasSuffix(code, "'")
}
