// Package slip notices where a model's change would destroy text by mistake: a remark such as "the rest is unchanged"
// in place of real lines, or the line numbers of a read copied into the file. Start at [Check].
package slip

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agent-ls/internal/text"
)

// nearbyLines is how many unchanged lines may lie between a placeholder and the lines that it stands for. A diff
// pairs up blank lines and closing braces, and so can part the two.
const nearbyLines = 3

// Check looks at edits of a text. Its error tells the model what to send instead.
func Check(before string, edits []text.Edit) error {
	after := text.Apply(before, edits)
	if !touchesSuspectLine(after, edits) {
		return nil
	}
	before, after = normalized(before), normalized(after)
	for _, c := range changesBetween(before, after) {
		if line := c.numberedLine(); line != "" {
			return fmt.Errorf("the new text has the line numbers of a read, which are not in the file. "+
				"Leave out the number and the tab in lines such as %q", text.Cut(line, 100))
		}
		if line := c.placeholder(); line != "" {
			return fmt.Errorf("a placeholder would replace real lines, which would be lost. Write them out in place of %q, "+
				"or edit only the lines that change. If you do mean to delete them, do that with no such remark", line)
		}
	}
	return nil
}

func normalized(s string) string {
	return strings.TrimSuffix(text.WithEOL(strings.TrimPrefix(s, "\uFEFF"), "\n"), "\n") + "\n"
}

// touchesSuspectLine spares nearly every change the cost of a diff.
func touchesSuspectLine(after string, edits []text.Edit) bool {
	shift, checked := 0, 0
	for _, e := range edits {
		start := e.Start + shift
		end := start + len(e.New)
		shift += len(e.New) - (e.End - e.Start)
		if end < checked {
			continue
		}
		if start > checked {
			checked += strings.LastIndexByte(after[checked:start], '\n') + 1
		}
		for line := range strings.Lines(after[checked:]) {
			if _, isNumbered := withoutNumber(line); isNumbered || suspicionOf(line) != none {
				return true
			}
			checked += len(line)
			if checked > end {
				break
			}
		}
	}
	return false
}

// change is the lines that one part of a text loses and gains, blank ones aside.
type change struct {
	removed, added []string
	// firstLine and lastLine say where it is in the old text, from 1.
	firstLine, lastLine int
}

func changesBetween(before, after string) (changes []change) {
	line, counted := 1, 0
	for _, e := range text.Diff(before, after) {
		line, counted = line+strings.Count(before[counted:e.Start], "\n"), e.Start
		if len(changes) == 0 || line-changes[len(changes)-1].lastLine-1 > nearbyLines {
			changes = append(changes, change{firstLine: line})
		}
		c, old := &changes[len(changes)-1], before[e.Start:e.End]
		c.removed, c.added = append(c.removed, filledLines(old)...), append(c.added, filledLines(e.New)...)
		c.lastLine = line + strings.Count(old, "\n") - 1
	}
	return changes
}

func filledLines(s string) []string {
	return slices.DeleteFunc(strings.Split(s, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
}

func trimmedSet(lines []string) map[string]bool {
	set := map[string]bool{}
	for _, line := range lines {
		set[strings.TrimSpace(line)] = true
	}
	return set
}

// withoutNumber takes a line number and its tab off a line.
func withoutNumber(line string) (rest string, ok bool) {
	if line == "" || line[0] < '1' || line[0] > '9' {
		return "", false
	}
	digits, rest, hasTab := strings.Cut(line, "\t")
	return rest, hasTab && strings.Trim(digits, "0123456789") == ""
}

// numberedLine returns a line that would be replaced by itself with its own number in front, or "".
func (c change) numberedLine() string {
	removed := trimmedSet(c.removed)
	for _, line := range c.added {
		rest, isNumbered := withoutNumber(line)
		if !isNumbered || !removed[strings.TrimSpace(rest)] {
			continue
		}
		if number, _ := strconv.Atoi(line[:len(line)-len(rest)-1]); c.firstLine <= number && number <= c.lastLine {
			return line
		}
	}
	return ""
}

// placeholder returns a new line that stands in for the removed ones, or "".
func (c change) placeholder() string {
	removed, added := trimmedSet(c.removed), trimmedSet(c.added)
	lost, gained, found, worst := 0, 0, "", none
	for _, line := range c.removed {
		line = strings.TrimSpace(line)
		if !added[line] && !isComment(line) && suspicionOf(line) == none {
			lost++
		}
	}
	for _, line := range c.added {
		line = strings.TrimSpace(line)
		switch suspicion := suspicionOf(line); {
		case removed[line]:
		case suspicion == none:
			gained++
		case suspicion > worst:
			found, worst = line, suspicion
		}
	}
	if worst == certain && lost > 0 || worst == likely && lost > gained+1 || worst == possible && lost > 1 && gained == 0 {
		return found
	}
	return ""
}
