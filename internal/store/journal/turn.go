package journal

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// turn is a turn's journal, with each file's steps merged into its net change.
type turn struct {
	*turnLog
	journal *Journal
	ref     Ref
	entries []*entry
	// moves are the indexes of those entries that are moves.
	moves []int
	// neverLanded holds the interrupted steps whose files show no sign of them.
	neverLanded []*entry
	laterMoves  func() []step
}

// entry is a net change of one path, or a move.
type entry struct {
	step          int
	path, from    string
	before, after workspace.Node
	implied       bool
	interrupted   bool
	damaged       bool
	// An edit of a text has hunks, each with an id. Anything else has one id for the whole.
	hunks   []text.Edit
	oldText string
	ids     []string
}

func (j *Journal) load(ref Ref) (*turn, error) {
	log, err := j.readLog(ref)
	if err != nil {
		return nil, err
	}
	data := &contents{file: io.NewSectionReader(strings.NewReader(""), 0, 0), read: map[blob][]byte{}}
	if file, err := os.Open(j.path(ref, dataSuffix)); err == nil {
		defer file.Close()
		if info, err := file.Stat(); err == nil {
			data.file = io.NewSectionReader(file, 0, info.Size())
		}
	}
	t := &turn{turnLog: log, journal: j, ref: ref}
	t.laterMoves = sync.OnceValue(func() []step { return j.movesAfter(ref) })
	for _, e := range mergeSteps(log, data) {
		e.identify(ref)
		if e.interrupted && !slices.ContainsFunc(e.ids, t.isUndone) && t.showsNoSignOf(e) {
			t.neverLanded = append(t.neverLanded, e)
			continue
		}
		if e.from != "" {
			t.moves = append(t.moves, len(t.entries))
		}
		t.entries = append(t.entries, e)
	}
	return t, nil
}

func (t *turn) isUndone(id string) bool { return t.undone[id] }

func mergeSteps(log *turnLog, data *contents) []*entry {
	var entries []*entry
	lastWrite := map[string]int{} // by path, the entry that a later step may continue
	for _, s := range log.steps {
		landed, settled := log.landed[s.Number]
		if settled && !landed {
			continue
		}
		e := &entry{step: s.Number, path: s.Path.String(), from: s.From.String(), implied: s.Implied, interrupted: !settled}
		var errBefore, errAfter error
		e.before, errBefore = s.Before.load(data)
		e.after, errAfter = s.After.load(data)
		e.damaged = e.from == "" && (errBefore != nil || errAfter != nil)
		if i, found := lastWrite[e.path]; found && e.from == "" && !e.interrupted && !e.damaged && e.continues(entries[i]) {
			entries[i] = nil
		}
		delete(lastWrite, e.path)
		if e.from != "" {
			maps.DeleteFunc(lastWrite, func(p string, _ int) bool { return workspace.Within(e.from, p) })
		} else if e.after.Kind == workspace.File && !e.interrupted && !e.damaged {
			lastWrite[e.path] = len(entries)
		}
		entries = append(entries, e)
	}
	return slices.DeleteFunc(entries, func(e *entry) bool { return e == nil || e.isNoChange() })
}

// continues extends e back over an earlier entry of its file, where it can. What the user typed
// between the two becomes part of the text before, so that undo leaves it.
func (e *entry) continues(earlier *entry) bool {
	if e.before.InBuffer != earlier.after.InBuffer {
		return false
	}
	before := earlier.before
	if !e.before.Same(earlier.after) {
		oldest, middle, isText := workspace.Change{Before: earlier.before, After: earlier.after}.Texts()
		typed, format, err := e.before.Text()
		if !isText || err != nil || earlier.before.Kind != workspace.File || e.before.Kind != workspace.File {
			return false
		}
		var edits []text.Edit
		for _, located := range text.Locate(middle, oldest, text.Diff(middle, typed)) {
			if located.State != text.Applies {
				return false
			}
			edits = append(edits, located.Edit)
		}
		if before, err = before.WithText(text.Apply(oldest, edits), format); err != nil {
			return false
		}
	}
	e.step, e.before = earlier.step, before
	return true
}

func (e *entry) isNoChange() bool {
	return e.from == "" && !e.damaged && e.before.Same(e.after) && (e.before.Kind == workspace.Absent || !e.changesMode())
}

func (e *entry) changesMode() bool {
	return e.before.Mode != e.after.Mode && e.before.Mode != workspace.DefaultMode && e.after.Mode != workspace.DefaultMode
}

// identify finds the hunks. An id depends on its hunk's text, so it holds while the turn goes on.
func (e *entry) identify(ref Ref) {
	id := func(oldText, newText string) string {
		sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %d %s%s", ref.Turn, e.step, len(oldText), oldText, newText))
		return hex.EncodeToString(sum[:6])
	}
	if e.before.Kind == workspace.File && e.after.Kind == workspace.File && e.before.Loaded && e.after.Loaded {
		before, oldFormat, errBefore := e.before.Text()
		after, newFormat, errAfter := e.after.Text()
		if errBefore == nil && errAfter == nil && oldFormat == newFormat {
			e.oldText, e.hunks = before, text.Diff(before, after)
		}
	}
	seen := map[string]int{}
	for _, h := range e.hunks {
		plain := id(e.oldText[h.Start:h.End], h.New)
		e.ids = append(e.ids, fmt.Sprintf("%s-%d", plain, seen[plain]))
		seen[plain]++
	}
	if len(e.hunks) == 0 {
		e.ids = []string{id("", "")}
	}
}

func (t *turn) showsNoSignOf(e *entry) bool {
	name := e.path
	if e.from != "" {
		name = e.from
	}
	p, err := t.journal.ws.ResolveRecorded(name)
	if err != nil {
		return false
	}
	now, err := t.journal.ws.Load(p)
	if e.from != "" || !e.before.Loaded {
		return err == nil && now.Kind == e.before.Kind
	}
	return err == nil && now.Same(e.before)
}

// whereIs follows an entry's file through the moves that have since been made or undone.
func (t *turn) whereIs(index int) (workspace.Path, error) {
	name, ws := t.entries[index].path, t.journal.ws
	if t.entries[index].from != "" {
		return ws.ResolveRecorded(name)
	}
	for _, i := range slices.Backward(t.moves) {
		if e := t.entries[i]; i < index && t.undone[e.ids[0]] {
			name = moved(name, e.path, e.from)
		}
	}
	for _, i := range t.moves {
		if e := t.entries[i]; i > index && !t.undone[e.ids[0]] {
			name = moved(name, e.from, e.path)
		}
	}
	p, err := ws.ResolveRecorded(name)
	if err != nil || len(t.entries[index].hunks) == 0 {
		return p, err
	}
	if node, err := ws.Stat(p); err != nil || node.Kind != workspace.Absent {
		return p, err
	}
	for _, s := range t.laterMoves() {
		name = moved(name, s.From.String(), s.Path.String())
	}
	return ws.ResolveRecorded(name)
}

func moved(name, from, to string) string {
	if workspace.Within(from, name) {
		return to + name[len(from):]
	}
	return name
}

// movesAfter lists the moves of later turns that still stand, oldest first.
func (j *Journal) movesAfter(ref Ref) (moves []step) {
	for _, later := range slices.Backward(j.refs("")) {
		if later.Turn <= ref.Turn {
			continue
		}
		log, err := j.readLog(later)
		if err != nil {
			continue
		}
		for _, s := range log.steps {
			e := entry{step: s.Number}
			if e.identify(later); s.From.String() != "" && log.landed[s.Number] && !log.undone[e.ids[0]] {
				moves = append(moves, s)
			}
		}
	}
	return moves
}

// standingHunks returns the text that the turn and its undos left, and for each hunk the edit of
// that text which would undo it or, if it is undone, redo it.
func (t *turn) standingHunks(e *entry) (string, []text.Edit) {
	var standing []text.Edit
	toggles := make([]text.Edit, len(e.hunks))
	shift := 0
	for i, h := range e.hunks {
		if t.undone[e.ids[i]] {
			toggles[i] = text.Edit{Start: h.Start + shift, End: h.End + shift, New: h.New}
			continue
		}
		standing = append(standing, h)
		toggles[i] = text.Edit{Start: h.Start + shift, End: h.Start + shift + len(h.New), New: e.oldText[h.Start:h.End]}
		shift += len(h.New) - (h.End - h.Start)
	}
	return text.Apply(e.oldText, standing), toggles
}

func locate(expected, current string, edits []text.Edit) []text.Located {
	if expected != current {
		return text.Locate(expected, current, edits)
	}
	located := make([]text.Located, len(edits))
	for i, edit := range edits {
		located[i] = text.Located{Edit: edit, State: text.Applies}
	}
	return located
}
