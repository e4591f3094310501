package text

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// These limits keep an error short enough for a model's context.
const (
	maxListedLines = 20
	maxShownLines  = 12
	maxShownBytes  = 240
	// neighbours is how many lines are shown on each side of the nearest ones.
	neighbours = 2
)

// numberedLine matches a line that starts with its number, as our tools and other programs print it.
var numberedLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?: *L?\d+(?:[\t:→]| ?\|)|[^\s:]+:\d+:)`) })

// ambiguousError tells the model on which lines old_text matches.
func ambiguousError(s string, windows []*window, count int) error {
	var numbers []string
	line, counted := 1, 0
	for _, w := range windows {
		for _, m := range w.matches {
			offset := w.offset + w.rawOffset(m.start)
			line, counted = line+strings.Count(s[counted:offset], "\n"), offset
			numbers = append(numbers, strconv.Itoa(line))
		}
	}
	numbers = slices.Compact(numbers)
	where, times := "lines ", strconv.Itoa(count)
	if len(numbers) == 1 {
		where = "line "
	}
	if len(numbers) > maxListedLines {
		numbers = append(numbers[:maxListedLines], "...")
	}
	if count >= maxAmbiguous {
		times = "at least " + times
	}
	return fmt.Errorf("old_text matches %s times, at %s; add neighbouring lines until it matches once, or set replace_all",
		times, where+strings.Join(numbers, ", "))
}

func notFoundError(s string, oldLines []string) error {
	if s == "" {
		return errors.New("old_text was not found: the file is empty; send an empty old_text to fill it")
	}
	return NotFound("old_text was", s, oldLines)
}

// NotFound shows the model the lines of s that are most like those it looked for. The error starts with the subject, such as "old_text was".
func NotFound(subject, s string, oldLines []string) error {
	file := strings.Split(strings.TrimSuffix(WithEOL(s, "\n"), "\n"), "\n")
	if n := len(oldLines); n > 1 && oldLines[n-1] == "" {
		oldLines = oldLines[:n-1]
	}
	hint := ""
	if numberedLine().MatchString(strings.TrimLeft(strings.Join(oldLines, "\n"), "\n")) {
		hint = "\nThe line numbers that a read, a search or an error puts before each line are not in the file. Leave them out."
	}
	start, ok := nearest(file, oldLines)
	if !ok {
		return errors.New(subject + " not found, and no line is like it; read the file again and copy the text exactly" + hint)
	}
	differs, cause := firstDifference(file, oldLines, start)
	first := max(0, start-neighbours, min(start+differs, len(file)-1)-maxShownLines/2)
	var out strings.Builder
	fmt.Fprintf(&out, "%s not found%s. Copy it exactly from the file. The nearest lines are:", subject, cause)
	for i := first; i < min(len(file), start+len(oldLines)+neighbours, first+maxShownLines); i++ {
		fmt.Fprintf(&out, "\n%d: %s", i+1, excerpt(file[i], oldLines[min(max(i-start, 0), len(oldLines)-1)]))
	}
	return errors.New(out.String() + hint)
}

// nearest returns the index of the line in file at which old fits best. It is negative if old would start before the
// file. A place scores for each line that equals its line in old, and for its similarity to the longest line of old.
func nearest(file, old []string) (start int, ok bool) {
	const maxRepeats = 8
	places := map[string][]int{}
	longest, longestAt := "", 0
	for i, line := range old {
		line = strings.Trim(line, blanks)
		if len(line) > len(longest) {
			longest, longestAt = line, i
		}
		if line != "" && len(places[line]) < maxRepeats {
			places[line] = append(places[line], i)
		}
	}
	pairs := newPairSet(longest)
	scores := make([]float64, len(old)+len(file))
	for i, line := range file {
		line = strings.Trim(line, blanks)
		for _, at := range places[line] {
			scores[len(old)+i-at] += float64(len(line))
		}
		// A small penalty for other lengths picks the closest of equally good lines.
		surplus := float64(max(len(line)-len(longest), len(longest)-len(line)))
		if shared := pairs.countIn(line); shared > 0 {
			scores[len(old)+i-longestAt] += float64(shared) * (1 - surplus/(surplus+float64(len(longest)))/2)
		}
	}
	best := slices.Max(scores)
	return slices.Index(scores, best) - len(old), best > 0
}

// pairSet holds the pairs of adjacent bytes in a text, to measure how similar other texts are. A pair's entry in met
// is 0 if the text lacks it. Otherwise it is the number of the last call of countIn that saw it, so that each call
// counts a pair once.
type pairSet struct {
	met    [1 << 16]int32
	counts int32
}

func newPairSet(s string) *pairSet {
	p := &pairSet{counts: 1}
	for i := 1; i < len(s); i++ {
		p.met[int(s[i-1])<<8|int(s[i])] = 1
	}
	return p
}

// countIn returns how many of the pairs occur in s.
func (p *pairSet) countIn(s string) int {
	p.counts++
	shared := 0
	for i := 1; i < len(s); i++ {
		if met := &p.met[int(s[i-1])<<8|int(s[i])]; *met != 0 && *met != p.counts {
			*met = p.counts
			shared++
		}
	}
	return shared
}

// firstDifference returns the index of the first line of old that differs from the file when old is placed at start,
// and a phrase for the error message.
func firstDifference(file, old []string, start int) (int, string) {
	for i, line := range old {
		if start+i < 0 || start+i >= len(file) {
			return i, ""
		}
		have, want := strings.Trim(file[start+i], blanks), strings.Trim(line, blanks)
		if have != want && (i > 0 || len(old) == 1 || !strings.HasSuffix(have, want)) {
			return i, fmt.Sprintf(": its line %d differs from line %d of the file", i+1, start+i+1)
		}
	}
	return 0, ": its indentation differs from the file's, and not by the same amount on every line"
}

// excerpt shortens a long line to the part that best matches the start of old.
func excerpt(line, old string) string {
	if len(line) <= maxShownBytes {
		return line
	}
	start := 0
	for probe := Cut(strings.Trim(old, blanks), maxShownBytes/2); probe != ""; probe = Cut(probe, len(probe)/2) {
		if i := strings.Index(line, probe); i >= 0 {
			start = runeStart(line, max(0, i-maxShownBytes/4))
			break
		}
	}
	part := Cut(line[start:], maxShownBytes)
	if start+len(part) < len(line) {
		part += "..."
	}
	if start > 0 {
		part = "..." + part
	}
	return part
}
