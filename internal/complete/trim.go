package complete

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// withoutRepeatOf cuts a suggestion's lines where they begin to repeat the lines below the cursor. Blank lines do not count.
func withoutRepeatOf(below, lines []string) []string {
	const convincingLines = 2
	following := significant(below)
	for i, line := range lines {
		if len(following) == 0 || strings.TrimRight(line, " \t") != following[0] {
			continue
		}
		rest := significant(lines[i:])
		if n := min(len(rest), len(following), convincingLines); slices.Equal(rest[:n], following[:n]) {
			return lines[:i]
		}
	}
	return lines
}

func significant(lines []string) (kept []string) {
	for _, line := range lines {
		if !isBlank(line) {
			kept = append(kept, strings.TrimRight(line, " \t"))
		}
	}
	return kept
}

// withoutOverlap cuts a suggestion within a line where it begins to repeat the rest of that line. It takes the cut that
// leaves the brackets and quotes best paired: in print(|), "total)" loses its bracket and "len(items)" does not.
func withoutOverlap(before, suggestion, after string) string {
	best, fewest := suggestion, unpaired(before+suggestion+after)
	following := strings.TrimSpace(after)
	for cut := len(suggestion) - 1; cut >= 0; cut-- {
		repeat := strings.TrimRight(suggestion[cut:], " \t")
		n := min(len(repeat), len(following))
		if n == 0 || repeat[:n] != following[:n] || splitsWord(repeat, n) || splitsWord(following, n) {
			continue
		}
		// A letter or two in common are chance, unless all the rest of the line is repeated.
		if splitsWord(suggestion, cut) && n < len(following) {
			continue
		}
		if count := unpaired(before + suggestion[:cut] + after); count <= fewest {
			best, fewest = suggestion[:cut], count
		}
	}
	if depth(after) > 0 {
		return strings.TrimRight(best, " \t")
	}
	return best
}

func splitsWord(s string, at int) bool {
	left, _ := utf8.DecodeLastRuneInString(s[:at])
	right, _ := utf8.DecodeRuneInString(s[at:])
	return isWordCharacter(left) && isWordCharacter(right)
}

// unpaired counts the brackets and quotes of a line that lack a partner.
func unpaired(line string) (count int) {
	for _, pair := range []string{"()", "[]", "{}"} {
		open := strings.Count(line, pair[:1]) - strings.Count(line, pair[1:])
		count += max(open, -open)
	}
	for _, quote := range []string{`"`, "'", "`"} {
		count += strings.Count(line, quote) % 2
	}
	return count
}

// loops reports whether the model is stuck, and writes the same text again and again.
func loops(before, suggestion string) bool {
	const longestUnit = 200
	// With the line's start and end, the first and last lines count as repeats too.
	s := before[:depth(before)] + suggestion + "\n"
	for size := 1; size <= min(longestUnit, len(s)/3); size++ {
		matched := 0
		for i := size; i <= len(s); i++ {
			if i < len(s) && s[i] == s[i-size] {
				matched++
				continue
			}
			if matched >= 2*size && isLoop(s[i-size:i], matched/size+1) {
				return true
			}
			matched = 0
		}
	}
	return false
}

// isLoop tells a loop from the repeats of ordinary code, such as a ruler of dashes or a short row of zeros.
func isLoop(unit string, times int) bool {
	hasWord, length := strings.ContainsFunc(unit, isWordCharacter), len(unit)*times
	return hasWord && strings.Contains(unit, "\n") || times >= 6 && (hasWord && length >= 40 || length > 120)
}
