package source

import (
	"slices"
	"strings"
)

// Instruction is a comment such as "// ai: handle the empty list".
type Instruction struct {
	// Text is what it asks for, and Comment the whole of it as written.
	Text, Comment string
}

// Comments that end, by how they open.
var closers = map[string]string{
	"/*": "*/", "/**": "*/", "{/*": "*/}", "<!--": "-->", "(*": "*)", "{-": "-}", "{#": "#}", "<#": "#>", "#|": "|#", "#=": "=#",
	"--[[": "]]", "{{!": "}}", "{{!--": "--}}", "{{/*": "*/}}", "<%#": "%>", "<%--": "--%>", "@*": "*@", `"""`: `"""`,
}

const (
	maxCommentLines = 20
	longestOpening  = len("{{!--")
)

// openingOf finds the mark with which a text ends by opening a comment, and what closes that, if anything.
func openingOf(before string) (start int, closer string, found bool) {
	marks := strings.TrimRight(before, " \t")
	for start = max(0, len(marks)-longestOpening); start < len(marks); start++ {
		if closer, found = closers[marks[start:]]; found {
			return start, closer, true
		}
	}
	for _, mark := range []string{"//", "//!", "#", "--", ";", "%"} {
		if rest, found := strings.CutSuffix(marks, mark); found {
			return len(strings.TrimRight(rest, mark[:1])), "", true
		}
	}
	// These are too common in code to open a comment anywhere but at the start of a line.
	start = indentOf(marks)
	isMark := func(mark string) bool { return strings.EqualFold(mark, marks[start:]) }
	return start, "", marks != before && slices.ContainsFunc([]string{`"`, "'", "!", "*", "rem", "::", "..", "dnl"}, isMark)
}

// InstructionAt reads the instruction that starts on the first of some lines, which keep their line ends.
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

// readInstruction takes the offsets of a comment and of its request in the first line.
func readInstruction(lines []string, start, requestStart int, closer string) (Instruction, bool) {
	line := lines[0]
	if before := line[:start]; strings.Count(before, `"`)%2 == 1 || strings.Count(before, "`")%2 == 1 || strings.HasSuffix(before, "'") {
		return Instruction{}, false
	}
	request, comment := line[requestStart:], strings.TrimRight(line[start:], " \t\r\n")
	if closer != "" {
		whole := strings.Join(lines[:min(len(lines), maxCommentLines)], "")
		var closed bool
		if request, _, closed = strings.Cut(whole[requestStart:], closer); !closed {
			return Instruction{}, false
		}
		comment = whole[start : requestStart+len(request)+len(closer)]
		request = strings.ReplaceAll(request, "\n *", "\n")
	}
	request = strings.Join(strings.Fields(request), " ")
	return Instruction{request, comment}, request != ""
}
