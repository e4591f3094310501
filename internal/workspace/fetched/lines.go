package fetched

import (
	"hash/crc64"
	"slices"
	"strings"

	"agent-ls/internal/text"
)

// lineSet remembers which lines a text had, without keeping the text: it is their sorted hashes. Blank lines and indentation are left out.
type lineSet []uint64

func linesOf(content string) lineSet {
	var set lineSet
	table := crc64.MakeTable(crc64.ISO)
	for line := range strings.Lines(text.WithLF(content)) {
		if line = strings.TrimSpace(line); line != "" {
			set = append(set, crc64.Checksum([]byte(line), table))
		}
	}
	slices.Sort(set)
	return slices.Clip(slices.Compact(set))
}

func (set lineSet) has(line uint64) bool {
	_, found := slices.BinarySearch(set, line)
	return found
}

// cameFromElsewhere reports whether a file has gained lines, most of which its buffer lacks. Had the user saved the buffer,
// it would have them. A user who has since rewritten most of them is only asked to save again.
func cameFromElsewhere(before, file, buffer lineSet) bool {
	gained, lacking := 0, 0
	for _, line := range file {
		if before.has(line) {
			continue
		}
		gained++
		if !buffer.has(line) {
			lacking++
		}
	}
	return 2*lacking > gained
}
