package source

import (
	"regexp"
	"strings"
	"sync"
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

// The last group's marks are too common in code to open a comment anywhere but at the start of a line.
var instructionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:(\{\{!--|\{\{/\*|\{\{!|\{/\*|/\*\*?|<!--|\(\*|\{-|\{#|<#|#\||#=|--\[\[|<%#|<%--|@\*|""")` +
		`|(//+!?|#+|--+|;+|%+)|^\s*((?:["'!*]|rem|::|\.\.|dnl)\s))\s*ai:[ \t]*`)
})

const maxCommentLines = 20

// InstructionAt reads the instruction that starts on the first of some lines, which keep their line ends.
func InstructionAt(lines []string) (Instruction, bool) {
	line := lines[0]
	if !strings.Contains(strings.ToLower(line), "ai:") {
		return Instruction{}, false
	}
	match := instructionPattern().FindStringSubmatchIndex(line)
	if match == nil {
		return Instruction{}, false
	}
	start := max(match[2], match[4], match[6])
	if before := line[:start]; strings.Count(before, `"`)%2 == 1 || strings.Count(before, "`")%2 == 1 || strings.HasSuffix(before, "'") {
		return Instruction{}, false
	}
	request, comment := line[match[1]:], strings.TrimRight(line[start:], " \t\r\n")
	if match[2] >= 0 {
		whole, closer := strings.Join(lines[:min(len(lines), maxCommentLines)], ""), closers[line[match[2]:match[3]]]
		var closed bool
		if request, _, closed = strings.Cut(whole[match[1]:], closer); !closed {
			return Instruction{}, false
		}
		comment = whole[start : match[1]+len(request)+len(closer)]
		request = strings.ReplaceAll(request, "\n *", "\n")
	}
	request = strings.Join(strings.Fields(request), " ")
	return Instruction{request, comment}, request != ""
}
