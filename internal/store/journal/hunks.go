package journal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agent-ls/internal/text"
)

// placedHunk is a hunk, found in a file's current text. Located is the edit that undoes or redoes it.
// For a conflict, that is the edit which force makes.
type placedHunk struct {
	text.Located
	id string
	// expected is the text that the journal expects in the hunk's place, and replacement the text to put there.
	expected, replacement string
	// above and below are the lines that the journal expects around the hunk.
	above, below string
	// widened is set if a formatter joined the hunk with lines around it, which the edit then rewrites too.
	widened bool
}

func (h placedHunk) isBetweenItsNeighbours(current string) bool {
	return strings.HasSuffix(current[:h.Start], h.above) && strings.HasPrefix(current[h.End:], h.below)
}

// expectation is the text that a turn and its undos left in a file, if nobody else changed it.
type expectation struct {
	content string
	// hunks are those still to be taken in the direction asked for, and toggles the edits of content that do so.
	hunks   []hunk
	toggles []text.Edit
}

// expect builds the expectation for an entry with hunks.
func (t *turn) expect(e *entry, way Direction) (expectation, error) {
	before, errBefore := readText(e.before)
	after, errAfter := readText(e.after)
	if cmp.Or(errBefore, errAfter) != nil {
		return expectation{}, errDamaged
	}
	var result expectation
	var content strings.Builder
	content.Grow(max(len(before.content), len(after.content)))
	copied := 0
	for _, h := range e.hunks {
		if !h.Old.isWithin(copied, len(before.content)) || !h.New.isWithin(0, len(after.content)) {
			return expectation{}, errDamaged
		}
		content.WriteString(before.content[copied:h.Old.Start])
		content.WriteString(h.Typed)
		present, replacement := h.New.of(after.content), h.Old.of(before.content)
		if t.status[h.ID].undone {
			present, replacement = replacement, present
		}
		if t.isPending(h.ID, way) {
			replacement, err := t.replacementFor(h.ID, replacement)
			if err != nil {
				return expectation{}, err
			}
			result.hunks = append(result.hunks, h)
			result.toggles = append(result.toggles, text.Edit{Start: content.Len(), End: content.Len() + len(present), New: replacement})
		}
		content.WriteString(present)
		copied = h.Old.End
	}
	content.WriteString(before.content[copied:])
	result.content = content.String()
	return result, nil
}

func (s span) isWithin(start, end int) bool {
	return start <= s.Start && s.Start <= s.End && s.End <= end
}

// replacementFor returns the text that the last undo or redo of a hunk displaced, or else the journal's own.
func (t *turn) replacementFor(id, own string) (string, error) {
	displaced := t.status[id].displaced
	if displaced == nil {
		return own, nil
	}
	node, err := displaced.node(t.dataPath())
	if err == nil {
		node, err = node.LoadContent()
	}
	return string(node.Data), err
}

// placeHunks finds an entry's pending hunks in the current text, in order and without overlap. For Undo,
// a hunk that the user has edited in part comes as pieces, and splits says how it was divided.
func (t *turn) placeHunks(e *entry, current string, way Direction) (placed []placedHunk, splits []split, err error) {
	expected, err := t.expect(e, way)
	if err != nil {
		return nil, nil, err
	}
	var aligned *alignment
	for i, located := range text.Locate(expected.content, current, expected.toggles) {
		h, toggle := expected.hunks[i], expected.toggles[i]
		whole := placedHunk{Located: located, id: h.ID, expected: expected.content[toggle.Start:toggle.End], replacement: toggle.New}
		whole.above, whole.below = lastLine(expected.content[:toggle.Start]), firstLine(expected.content[toggle.End:])
		if located.State != text.Conflicts {
			placed = append(placed, whole)
			continue
		}
		if aligned == nil {
			aligned = align(expected.content, current)
		}
		whole.Located, whole.widened = aligned.place(toggle)
		var pieces []piece
		if whole.State == text.Conflicts && way == Undo && t.status[h.ID].displaced == nil {
			pieces = aligned.divide(toggle)
		}
		if len(pieces) == 0 {
			placed = append(placed, whole)
			continue
		}
		division := split{ID: h.ID}
		for _, p := range pieces {
			id := fmt.Sprintf("%s%s%d.%d-%d", h.ID, pieceSeparator, p.replacement.Start, p.expected.Start, p.expected.End)
			division.Into = append(division.Into, hunk{id, p.replacement.shifted(h.Old.Start), p.expected.shifted(h.New.Start), p.typed})
			placed = append(placed, placedHunk{
				Located: p.Located, id: id, expected: p.expected.of(whole.expected), replacement: p.replacement.of(whole.replacement),
			})
		}
		division.Into[0].Typed = h.Typed
		splits = append(splits, division)
	}
	separate(placed)
	return placed, splits, nil
}

func (s span) shifted(by int) span { return span{s.Start + by, s.End + by} }

// separate makes sure that no two edits overlap. They can where a formatter joined two hunks into one
// line, or where the exact and the tolerant comparison disagree. The later hunk becomes a conflict.
func separate(placed []placedHunk) {
	end := 0
	for i := range placed {
		h := &placed[i]
		if h.State == text.Done {
			continue
		}
		if h.Start < end {
			h.State, h.Start, h.End, h.New, h.widened = text.Conflicts, end, max(h.End, end), h.replacement, false
		}
		end = h.End
	}
}

func firstLine(s string) string {
	for line := range strings.Lines(s) {
		return line
	}
	return ""
}

func lastLine(s string) string {
	return s[strings.LastIndexByte(strings.TrimSuffix(s, "\n"), '\n')+1:]
}

// lineList names the lines at which hunks start, such as "line 3" or "lines 3, 8".
func lineList(content string, offsets []int) string {
	const most = 10
	var numbers []string
	line, counted := 1, 0
	for _, offset := range offsets[:min(len(offsets), most)] {
		line += strings.Count(content[counted:offset], "\n")
		numbers, counted = append(numbers, fmt.Sprint(line)), offset
	}
	numbers = slices.Compact(numbers)
	switch {
	case len(offsets) > most:
		return fmt.Sprintf("lines %s and %d more", strings.Join(numbers, ", "), len(offsets)-most)
	case len(numbers) > 1:
		return "lines " + strings.Join(numbers, ", ")
	}
	return "line " + numbers[0]
}
