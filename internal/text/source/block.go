// Package source finds things in source code of any language, going by indentation and punctuation and not by
// parsing. [Block] finds the declaration around a line, and [InstructionAt] reads an "ai:" comment.
package source

import (
	"slices"
	"strings"
	"unicode"
)

// maxBlockLines is the length from which Block prefers a nested block, such as a method in place of its class.
const maxBlockLines = 150

// Block returns the first and last line of the declaration or paragraph around a line, with the comments above it.
func Block(lines []string, at int) (first, last int) {
	for at+1 < len(lines) && isBlank(lines[at]) {
		at++
	}
	// levels holds the indentation of each enclosing block, the outermost first.
	levels := []int{indentOf(lines[at])}
	for _, line := range slices.Backward(lines[:at]) {
		if !isBlank(line) && indentOf(line) < levels[0] {
			levels = slices.Insert(levels, 0, indentOf(line))
		}
	}
	for _, level := range levels {
		first, last = at, at
		for !startsBlock(lines, first, level) {
			first--
		}
		for next := at + 1; next < len(lines); next++ {
			if isBlank(lines[next]) {
				continue
			}
			if indentOf(lines[next]) < level || startsBlock(lines, next, level) {
				break
			}
			last = next
		}
		if last-first < maxBlockLines {
			break
		}
	}
	return first, last
}

// startsBlock reports whether line i is the first of a block that is indented by level.
func startsBlock(lines []string, i, level int) bool {
	if i == 0 {
		return true
	}
	if isBlank(lines[i]) || indentOf(lines[i]) > level || continuesBlock(lines[i]) || interruptsBraces(lines, i, level) {
		return false
	}
	above := lines[i-1]
	// The "*" lines of a block comment are indented, but belong to the declaration below them.
	followsBody := indentOf(above) > level && !strings.HasPrefix(strings.TrimSpace(above), "*")
	return isBlank(above) || indentOf(above) < level || followsBody || closesBlock(above)
}

func continuesBlock(line string) bool {
	word := strings.TrimSpace(line)
	keywords := []string{
		"end", "else", "elif", "elseif", "except", "finally", "rescue", "fi", "done", "esac", "endfunction", "where",
		"catch", "ensure",
	}
	return strings.ContainsAny(word[:1], "})]{") || strings.HasPrefix(word, "</") ||
		slices.Contains(keywords, WordAt(word, 0))
}

// interruptsBraces reports whether line i is a label or a preprocessor directive inside braces. Such a line is not
// indented, but starts no block.
func interruptsBraces(lines []string, i, level int) bool {
	isLabelOrDirective := func(line string) bool {
		line = strings.TrimSpace(line)
		return strings.HasPrefix(line, "#") || strings.HasSuffix(line, ":")
	}
	if !isLabelOrDirective(lines[i]) {
		return false
	}
	for _, line := range slices.Backward(lines[:i]) {
		if !isBlank(line) && indentOf(line) <= level && !isLabelOrDirective(line) {
			return indentOf(line) == level && strings.HasSuffix(strings.TrimSpace(line), "{")
		}
	}
	return false
}

func closesBlock(line string) bool {
	word := strings.TrimSuffix(strings.TrimSpace(line), ";")
	return slices.Contains([]string{"}", ")", "]", "})", "end", "fi", "done"}, word)
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// WordAt returns the name at or just before a byte offset of a line.
func WordAt(line string, offset int) string {
	isPart := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	start := len(strings.TrimRightFunc(line[:offset], isPart))
	return line[start : len(line)-len(strings.TrimLeftFunc(line[offset:], isPart))]
}
