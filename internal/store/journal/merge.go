package journal

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// entry is a turn's net change of one path, or a move. Its nodes refer to the data file, so a loaded
// turn holds no file's text in memory.
type entry struct {
	// steps are the numbers of the steps that were merged into the entry.
	steps         []int
	path, from    string
	before, after workspace.Node
	// command is the number of the command that made the change, or 0 for a file tool.
	command int

	implied, observed, interrupted, damaged bool

	// An edit of a text file has hunks, each with its own id. Any other entry is identified by id.
	hunks []hunk
	id    string
}

func (e *entry) isMove() bool { return e.from != "" }

func (e *entry) ids() []string {
	if len(e.hunks) == 0 {
		return []string{e.id}
	}
	ids := make([]string, len(e.hunks))
	for i, h := range e.hunks {
		ids[i] = h.ID
	}
	return ids
}

func (e *entry) changesMode() bool {
	return e.before.Mode != e.after.Mode && e.before.Mode != workspace.DefaultMode && e.after.Mode != workspace.DefaultMode
}

// isNoChange reports whether the merged steps cancel each other out.
func (e *entry) isNoChange() bool {
	if e.isMove() || e.damaged || len(e.hunks) > 0 {
		return false
	}
	return sameStored(e.before, e.after) && (e.before.Kind == workspace.Absent || !e.changesMode())
}

// mergedEntries returns the turn's net changes in order. They come from the stored summary, or are
// worked out from the steps if there is none.
func (t *turn) mergedEntries() []*entry {
	entries := t.stepEntries()
	if t.summary != nil {
		entries = t.mergeAsStored(entries)
	} else {
		entries = t.mergeAfresh(entries)
	}
	for _, e := range entries {
		e.id = changeID(t.ref, e.steps[0], "", "")
		if t.summary == nil {
			t.findHunks(e)
		}
	}
	return entries
}

// stepEntries returns an entry for each step that did not fail.
func (t *turn) stepEntries() (entries []*entry) {
	for _, s := range t.steps {
		landed, ended := t.landed[s.Number]
		if ended && !landed {
			continue
		}
		before, errBefore := s.Before.node(t.dataPath())
		after, errAfter := s.After.node(t.dataPath())
		entries = append(entries, &entry{
			steps: []int{s.Number}, path: s.Path.String(), from: s.From.String(), before: before, after: after, command: s.Command,
			implied: s.Implied, observed: s.Observed, interrupted: !ended,
			damaged: s.From.String() == "" && cmp.Or(errBefore, errAfter) != nil,
		})
	}
	return entries
}

func (t *turn) mergeAsStored(entries []*entry) []*entry {
	byStep := map[int]*entry{}
	for _, e := range entries {
		byStep[e.steps[0]] = e
	}
	absorbed := map[*entry]bool{}
	for _, change := range t.summary.Changes {
		// If a step is missing, its line was damaged, and the other steps stand alone.
		if len(change.Steps) == 0 || slices.ContainsFunc(change.Steps, func(n int) bool { return byStep[n] == nil }) {
			continue
		}
		merged := byStep[change.Steps[0]]
		for _, n := range change.Steps[1:] {
			byStep[n].absorb(merged)
			absorbed[merged], merged = true, byStep[n]
		}
		before, err := change.Before.node(t.dataPath())
		merged.before, merged.hunks, merged.damaged = before, change.Hunks, merged.damaged || err != nil
	}
	return slices.DeleteFunc(entries, func(e *entry) bool { return absorbed[e] })
}

func (t *turn) mergeAfresh(entries []*entry) []*entry {
	lastWrite := map[string]*entry{} // By path, the entry that a later step may continue.
	absorbed := map[*entry]bool{}
	for _, e := range entries {
		earlier := lastWrite[e.path]
		delete(lastWrite, e.path)
		if e.isMove() {
			maps.DeleteFunc(lastWrite, func(path string, _ *entry) bool { return workspace.Within(e.from, path) })
			continue
		}
		// Undo may have to leave the changes of a command that lost something, so those stay apart.
		if e.interrupted || e.damaged || slices.ContainsFunc(t.losses, func(l loss) bool { return l.Command == e.command }) {
			continue
		}
		if before, continues := e.beforeBoth(earlier); continues && !t.wasReviewedBefore(earlier, e.steps[0]) {
			e.absorb(earlier)
			e.before, absorbed[earlier] = before, true
		}
		if e.after.Kind == workspace.File {
			lastWrite[e.path] = e
		}
	}
	return slices.DeleteFunc(entries, func(e *entry) bool { return absorbed[e] })
}

func (e *entry) absorb(earlier *entry) {
	e.steps = append(earlier.steps, e.steps...)
	if e.after.Kind != workspace.Absent {
		e.command = cmp.Or(earlier.command, e.command)
	}
}

// beforeBoth returns what undoing both e and an earlier change of its file should leave, if the two can be
// merged. What the user typed between them is carried into that text, so that undo keeps it.
func (e *entry) beforeBoth(earlier *entry) (before workspace.Node, ok bool) {
	switch {
	case earlier == nil || e.observed != earlier.observed || e.before.InBuffer != earlier.after.InBuffer:
		return before, false
	case sameStored(e.before, earlier.after):
		return earlier.before, true
	}
	oldest, oldestErr := readText(earlier.before)
	middle, middleErr := readText(earlier.after)
	typed, typedErr := readText(e.before)
	if cmp.Or(oldestErr, middleErr, typedErr) != nil {
		return before, false
	}
	var edits []text.Edit
	for _, located := range text.Locate(middle.content, oldest.content, text.Diff(middle.content, typed.content)) {
		if located.State != text.Applies {
			return before, false
		}
		edits = append(edits, located.Edit)
	}
	before, err := earlier.before.WithText(text.Apply(oldest.content, edits), typed.format)
	return before, err == nil
}

// maxHunks keeps the summary small enough to load. A file with more is undone whole.
const maxHunks = 100_000

// findHunks diffs an edit of a text file. A hunk's id is a hash of its text, so it stays the same while
// the turn goes on. Version 1 stored only those ids, and so depends on this function and on text.Diff.
func (t *turn) findHunks(e *entry) {
	if e.before.Kind != workspace.File || e.after.Kind != workspace.File {
		return
	}
	before, errBefore := readText(e.before)
	after, errAfter := readText(e.after)
	if errBefore != nil || errAfter != nil || before.format != after.format {
		return
	}
	edits := text.Diff(before.content, after.content)
	if len(edits) > maxHunks && t.version > 1 {
		return
	}
	repeats, growth := map[string]int{}, 0
	for _, edit := range edits {
		old := span{edit.Start, edit.End}
		id := changeID(t.ref, e.steps[0], old.of(before.content), edit.New)
		start := edit.Start + growth
		e.hunks = append(e.hunks, hunk{ID: fmt.Sprintf("%s-%d", id, repeats[id]), Old: old, New: span{start, start + len(edit.New)}})
		repeats[id]++
		growth += len(edit.New) - old.len()
	}
}

func changeID(ref Ref, step int, oldText, newText string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %d %s%s", ref.Turn, step, len(oldText), oldText, newText))
	return hex.EncodeToString(sum[:6])
}

// fileText is a text file, decoded.
type fileText struct {
	content string
	format  text.Format
}

// readText fails with text.ErrBinary for anything but a text file that is small enough to diff.
func readText(node workspace.Node) (fileText, error) {
	node, err := node.LoadContent()
	if err != nil {
		return fileText{}, err
	}
	if node.Kind != workspace.File || !node.CanDiff() {
		return fileText{}, text.ErrBinary
	}
	content, format, err := node.Text()
	return fileText{content, format}, err
}
