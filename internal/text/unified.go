package text

import (
	"fmt"
	"strconv"
	"strings"
)

const contextLines = 3

// Unified returns the effect of the edits on a as a unified diff, or "" if they change nothing. The names are written
// as given, such as "a/x.go" or "/dev/null".
func Unified(oldName, newName, a string, edits []Edit) string {
	b := Apply(a, edits)
	if a == b {
		return ""
	}
	from, to := splitLines(a), splitLines(b)
	var out strings.Builder
	fmt.Fprintf(&out, "--- %s\n+++ %s\n", quoteName(oldName), quoteName(newName))
	for hunks := diffTexts(from, to); len(hunks) > 0; {
		n := 1
		for n < len(hunks) && hunks[n].aStart-hunks[n-1].aEnd <= 2*contextLines {
			n++
		}
		writeHunks(&out, from, to, hunks[:n])
		hunks = hunks[n:]
	}
	return out.String()
}

// writeHunks writes hunks that share their context under one header.
func writeHunks(out *strings.Builder, from, to lines, hunks []hunk) {
	first, last := hunks[0], hunks[len(hunks)-1]
	above, below := min(contextLines, first.aStart), min(contextLines, from.count()-last.aEnd)
	fmt.Fprintf(out, "@@ -%s +%s @@\n",
		lineRange(first.aStart-above, last.aEnd+below), lineRange(first.bStart-above, last.bEnd+below))
	done := first.aStart - above
	for _, h := range hunks {
		writeLines(out, ' ', from.slice(done, h.aStart))
		writeLines(out, '-', from.slice(h.aStart, h.aEnd))
		writeLines(out, '+', to.slice(h.bStart, h.bEnd))
		done = h.aEnd
	}
	writeLines(out, ' ', from.slice(done, done+below))
}

func writeLines(out *strings.Builder, mark byte, s string) {
	for line := range strings.Lines(s) {
		out.WriteByte(mark)
		out.WriteString(line)
		if !strings.HasSuffix(line, "\n") {
			out.WriteString("\n\\ No newline at end of file\n")
		}
	}
}

func lineRange(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return strconv.Itoa(end)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}

// quoteName quotes a name as git does, if it has characters that would break the header.
func quoteName(name string) string {
	var out strings.Builder
	for _, c := range []byte(name) {
		switch {
		case c == '"' || c == '\\':
			out.Write([]byte{'\\', c})
		case c < ' ' || c == 0x7F:
			fmt.Fprintf(&out, `\%03o`, c)
		default:
			out.WriteByte(c)
		}
	}
	if out.Len() == len(name) {
		return name
	}
	return `"` + out.String() + `"`
}

// Versions is a text before and after a change.
type Versions struct{ Before, After string }

// HunksOf returns the two sides of each hunk in a diff from Unified, with their context.
func HunksOf(unified string) (hunks []Versions) {
	for _, hunk := range strings.Split(unified, "\n@@ ")[1:] {
		var before, after strings.Builder
		_, body, _ := strings.Cut(strings.TrimSuffix(hunk, "\n")+"\n", "\n")
		for line := range strings.Lines(body) {
			if line[0] == ' ' || line[0] == '-' {
				before.WriteString(line[1:])
			}
			if line[0] == ' ' || line[0] == '+' {
				after.WriteString(line[1:])
			}
		}
		hunks = append(hunks, Versions{before.String(), after.String()})
	}
	return hunks
}
