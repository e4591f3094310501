package complete

import (
	"slices"
	"strings"
)

const (
	maxCached = 128
	// A place is recognised by this much of the text before it, and by its suffix.
	placeBytes = 1 << 10
)

// cache holds the latest suggestions, the oldest first. It goes by text, not by position, so edits far above do no harm.
type cache []cached

type cached struct{ uri, before, suffix, suggestion string }

func (c *cache) add(uri string, around surroundings, suggestion string) {
	if len(*c) == maxCached {
		*c = slices.Delete(*c, 0, 1)
	}
	*c = append(*c, cached{uri, strings.Clone(endOf(around.prefix)), around.suffix, strings.Clone(suggestion)})
}

// find returns the suggestion that was made at this place, or the rest of one whose start the user has typed since.
func (c cache) find(uri string, around surroundings) (rest string, found bool) {
	for _, entry := range slices.Backward(c) {
		if entry.uri != uri || entry.suffix != around.suffix {
			continue
		}
		for typed := range max(len(entry.suggestion), 1) {
			if before, ok := strings.CutSuffix(around.prefix, entry.suggestion[:typed]); ok && endOf(before) == entry.before {
				return entry.suggestion[typed:], true
			}
		}
	}
	return "", false
}

func endOf(prefix string) string { return prefix[max(0, len(prefix)-placeBytes):] }
