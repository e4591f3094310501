// Package source finds blocks, names and instruction comments in code of any language, by its shape alone.
package source

import (
	"slices"
	"strings"
	"unicode"
)

// A block longer than this gives way to one nested in it, such as a method of a class.
const maxBlockLines = 150

// Block returns the first and last line of the declaration or paragraph around a line, with the comments above it.
func Block(lines []string, at int) (first, last int) {
	for at+1 < len(lines) && isBlank(lines[at]) {
		at++
	}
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

func startsBlock(lines []string, i, level int) bool {
	if i == 0 {
		return true
	}
	if isBlank(lines[i]) || indentOf(lines[i]) > level || continuesBlock(lines[i]) || interruptsBraces(lines, i, level) {
		return false
	}
	above := lines[i-1]
	return isBlank(above) || indentOf(above) < level || indentOf(above) > level && !strings.HasPrefix(strings.TrimSpace(above), "*") || closesBlock(above)
}

func continuesBlock(line string) bool {
	word := strings.TrimSpace(line)
	return strings.ContainsAny(word[:1], "})]{") || strings.HasPrefix(word, "</") ||
		slices.Contains([]string{"end", "else", "elif", "elseif", "except", "finally", "rescue", "fi", "done", "esac", "endfunction", "where", "catch", "ensure"}, WordAt(word, 0))
}

// interruptsBraces reports whether a line is a label or a preprocessor's, set to the left within braces.
func interruptsBraces(lines []string, i, level int) bool {
	standsOut := func(line string) bool {
		line = strings.TrimSpace(line)
		return strings.HasPrefix(line, "#") || strings.HasSuffix(line, ":")
	}
	if !standsOut(lines[i]) {
		return false
	}
	for _, line := range slices.Backward(lines[:i]) {
		if !isBlank(line) && indentOf(line) <= level && !standsOut(line) {
			return indentOf(line) == level && strings.HasSuffix(strings.TrimSpace(line), "{")
		}
	}
	return false
}

func closesBlock(line string) bool {
	return slices.Contains([]string{"}", ")", "]", "})", "end", "fi", "done"}, strings.TrimSuffix(strings.TrimSpace(line), ";"))
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// WordAt returns the name at or just before a byte offset of a line.
func WordAt(line string, offset int) string {
	isPart := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	start := len(strings.TrimRightFunc(line[:offset], isPart))
	return line[start : len(line)-len(strings.TrimLeftFunc(line[offset:], isPart))]
}
