package text

import (
	"slices"
	"sort"
	"strings"
)

// State says whether an edit can be made in a later version of its text.
type State int

const (
	// Applies means that the edit can still be made.
	Applies State = iota
	// Done means that the text already has the edit's result.
	Done
	// Conflicts means that the same lines were changed in another way.
	Conflicts
)

// Located is an edit with offsets in a later version of its text. Start and End span the text to replace if it
// Applies, its result if it is Done, and the best guess at its place if it Conflicts.
type Located struct {
	Edit
	State State
}

// Locate is a three-way merge: it finds the place in current of each whole-line edit of base. The edits that apply
// are sorted, do not overlap, and remove only lines that base has. A change to a neighbouring line is not a conflict.
// Nor is a change of line endings or of the final newline; New is adapted to those.
func Locate(base, current string, edits []Edit) []Located {
	located := make([]Located, len(edits))
	if base == current || len(edits) == 0 {
		for i, e := range edits {
			located[i].Edit = e
		}
		return located
	}
	if Apply(base, edits) == current {
		shift := 0
		for i, e := range edits {
			located[i] = Located{Edit{e.Start + shift, e.Start + shift + len(e.New), e.New}, Done}
			shift += e.growth()
		}
		return located
	}
	m := newMerge(base, current, edits)
	fit := newFitter(base, current)
	looksDone := m.looksDone()
	applied := 0
	for i, e := range edits {
		state, start, end := m.place(m.edits[i], looksDone[i], applied)
		located[i] = fit.edit(e, Located{Edit{m.current.starts[start], m.current.starts[end], e.New}, state})
		if state == Applies {
			applied = end
		}
	}
	return located
}

// merge compares the current text both with the base and with the target, which
// is the base with all edits made.
type merge struct {
	current      lines
	base, target lineMap
	edits        []hunk // from base to target
}

func newMerge(base, current string, edits []Edit) merge {
	m := merge{current: splitLines(current)}
	from := splitLines(base)
	total := from.count() + m.current.count()
	for _, e := range edits {
		total += strings.Count(e.New, "\n") + 1
	}
	table := newLineTable(total, true)
	baseIDs, currentIDs := table.ids(from), table.ids(m.current)
	targetIDs := make([]int32, 0, len(baseIDs))
	done := 0
	for _, e := range edits {
		h := hunk{aStart: sort.SearchInts(from.starts, e.Start), aEnd: sort.SearchInts(from.starts, e.End)}
		targetIDs = append(targetIDs, baseIDs[done:h.aStart]...)
		h.bStart = len(targetIDs)
		targetIDs = append(targetIDs, table.ids(splitLines(e.New))...)
		h.bEnd, done = len(targetIDs), h.aEnd
		m.edits = append(m.edits, h)
	}
	targetIDs = append(targetIDs, baseIDs[done:]...)
	m.base = lineMap{baseIDs, currentIDs, diffIDs(baseIDs, currentIDs, len(table.texts))}
	m.target = lineMap{targetIDs, currentIDs, diffIDs(targetIDs, currentIDs, len(table.texts))}
	return m
}

// place returns an edit's state and its range of lines in the current text. Earlier edits have used the lines before
// the line applied, so this edit cannot apply there.
func (m merge) place(e hunk, looksDone bool, applied int) (state State, start, end int) {
	before, after := m.base.from[e.aStart:e.aEnd], m.target.from[e.bStart:e.bEnd]
	at, applies := m.base.find(e.aStart, e.aEnd)
	applies = applies && at >= applied
	doneAt, done := m.target.find(e.bStart, e.bEnd)
	if len(after) == 0 {
		doneAt, _, _ = m.target.gap(e.bStart)
		done = true
	}
	if len(after) < len(before) && slices.Equal(after, before[:len(after)]) {
		// The edit removes lines. If other lines appeared at that place, they may be the same lines, reworded.
		done = done && !m.target.grewAt(e.bEnd)
	}
	switch {
	case applies && (!done || !looksDone || slices.Equal(before, after)):
		return Applies, at, at + len(before)
	case done:
		return Done, doneAt, doneAt + len(after)
	}
	start, _, _ = m.base.gap(e.aStart)
	_, end, _ = m.base.gap(e.aEnd)
	return Conflicts, start, end
}

// looksDone reports for each edit whether the current text around it is closer to the target than to the base. Among
// repeated lines an edit can seem both applicable and already done, and this decides which it is. The text around an
// edit reaches to the nearest lines that both diffs pair with the same current line.
func (m merge) looksDone() []bool {
	verdicts := make([]bool, len(m.edits))
	inBase, inTarget := m.base.partners(), m.target.partners()
	lead, decided := 0, 0 // lead is how much closer the current text is to the target than to the base
	decide := func(upTo int) {
		for ; decided < upTo; decided++ {
			verdicts[decided] = lead > 0
		}
		lead = 0
	}
	i, j := 0, 0
	for n := 0; n <= len(m.edits); n++ {
		e := hunk{len(inBase), len(inBase), len(inTarget), len(inTarget)}
		if n < len(m.edits) {
			e = m.edits[n]
		}
		for ; i < e.aStart; i, j = i+1, j+1 {
			if inBase[i] >= 0 && inBase[i] == inTarget[j] {
				decide(n)
			} else {
				lead += distance(inBase[i:i+1]) - distance(inTarget[j:j+1])
			}
		}
		lead += distance(inBase[i:e.aEnd]) - distance(inTarget[j:e.bEnd])
		i, j = e.aEnd, e.bEnd
	}
	decide(len(m.edits))
	return verdicts
}

// distance scores how far some lines are from the current text: plus one for each line without a partner there, and
// minus one for each line with one.
func distance(partners []int) int {
	sum := 0
	for _, partner := range partners {
		if partner < 0 {
			sum++
		} else {
			sum--
		}
	}
	return sum
}

// lineMap maps the lines of one text to those of another.
type lineMap struct {
	from, to []int32
	hunks    []hunk
}

// partners returns, for each line of m.from, its index in m.to, or -1 if it was changed.
func (m lineMap) partners() []int {
	partners := make([]int, 0, len(m.from))
	shift := 0
	for _, h := range append(slices.Clip(m.hunks), hunk{aStart: len(m.from)}) {
		for len(partners) < h.aStart {
			partners = append(partners, len(partners)+shift)
		}
		for len(partners) < h.aEnd {
			partners = append(partners, -1)
		}
		shift += h.growth()
	}
	return partners
}

// hunkNear returns the first hunk that ends at or after line. If there is none, it returns an empty hunk past the
// end.
func (m lineMap) hunkNear(line int) hunk {
	if i := sort.Search(len(m.hunks), func(i int) bool { return m.hunks[i].aEnd >= line }); i < len(m.hunks) {
		return m.hunks[i]
	}
	return hunk{len(m.from) + 1, len(m.from) + 1, len(m.to) + 1, len(m.to) + 1}
}

// gap maps the boundary above a line of m.from to m.to. If the boundary lies in a change, its place is not exact, and
// first and last are the earliest and latest that it can be.
func (m lineMap) gap(line int) (first, last int, exact bool) {
	h := m.hunkNear(line)
	switch {
	case line < h.aStart || line == h.aStart && line < h.aEnd || h.growth() == 0:
		first = line + h.bStart - h.aStart
		return first, first, true
	case line == h.aEnd && line > h.aStart:
		return h.bEnd, h.bEnd, true
	}
	return h.bStart, h.bEnd, false
}

// grewAt reports whether a change that touches the boundary above line added lines.
func (m lineMap) grewAt(line int) bool {
	h := m.hunkNear(line)
	return h.aStart <= line && h.growth() > 0
}

// find returns the index in m.to of the lines from start up to end, if they are unchanged. It tries the place of the
// first line and that of the last, because the diff can put a neighbouring change among the lines when that change
// begins or ends with the same text.
func (m lineMap) find(start, end int) (at int, ok bool) {
	if start == end {
		at, _, ok = m.gap(start)
		return at, ok
	}
	for _, line := range []int{start, end - 1} {
		h := m.hunkNear(line + 1)
		at = start + h.bStart - h.aStart
		inRange := at >= 0 && at+end-start <= len(m.to)
		if line < h.aStart && inRange && slices.Equal(m.from[start:end], m.to[at:at+end-start]) {
			return at, true
		}
	}
	return 0, false
}
