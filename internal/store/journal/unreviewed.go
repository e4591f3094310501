package journal

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// A turn is under review while an empty file with reviewSuffix lies beside its log. Turns that ran in a terminal, or in
// an editor that draws no changes, have none, so they do not pile up in the next editor that does.
const reviewSuffix = ".review"

const (
	// maxReviewBytes limits the text of the files for which a review has hunks. The others are kept or reverted whole.
	maxReviewBytes = 16 << 20
	// reviewGrace is how long a turn with nothing left to review is still looked at, as the editor's undo can bring
	// a reverted hunk back.
	reviewGrace = time.Hour
)

// StartReview takes a turn under review, if the journal has it.
func (j *Journal) StartReview(turnID string) error {
	ref, err := j.Find(agentproto.ChangesParams{TurnID: turnID}, Undo)
	if err != nil {
		return err
	}
	return os.WriteFile(j.path(ref, reviewSuffix), nil, 0o600)
}

// Unreviewed is the changes of the turns under review that are neither kept nor undone, located in the current text.
type Unreviewed struct {
	journal *Journal
	// items is oldest first.
	items []*reviewItem
	rows  []workspace.Row
	// Concerned holds the real paths in which typing can change the list.
	Concerned map[string]bool
}

// reviewItem is an entry that is unreviewed, wholly or in part.
type reviewItem struct {
	turn   *turn
	entry  *entry
	change workspace.Change
	// ids are all that is unreviewed. hunks are those of them that can be seen in the text.
	ids   []string
	hunks []*reviewHunk
	// isShown is false where the file has no sign of the change any more.
	isShown bool
	// lastLine is that of the current text. It is the empty one after a final line break.
	lastLine int
}

type reviewHunk struct {
	agentproto.Hunk
	item *reviewItem
	// rewrittenBy is the later hunk that took this one's place, and that stands for it in the list.
	rewrittenBy *reviewHunk
}

// Unreviewed reads every turn under review. One whose log cannot be read is left out; undoing it says why.
func (j *Journal) Unreviewed() *Unreviewed {
	u := &Unreviewed{journal: j, Concerned: map[string]bool{}}
	refs := j.refsUnderReview()
	var changes []workspace.Change
	for _, ref := range refs {
		if t, err := j.loadCurrent(ref, false); err == nil {
			u.addTurn(t)
		}
	}
	for _, item := range u.items {
		changes = append(changes, item.change)
	}
	u.rows = workspace.Fold(changes)
	room := int64(maxReviewBytes)
	later := map[string][]*reviewHunk{} // By path.
	for _, row := range slices.Backward(u.rows) {
		item := u.items[row.Index]
		size := max(item.entry.before.Size, 0) + max(item.entry.after.Size, 0)
		if row.Files > 0 || size > room {
			continue
		}
		room -= size
		item.locate(later[row.Path.Real])
		later[row.Path.Real] = append(later[row.Path.Real], item.hunks...)
	}
	for _, ref := range refs {
		u.endReviewIfDone(ref)
	}
	return u
}

// refsUnderReview is oldest first.
func (j *Journal) refsUnderReview() (refs []Ref) {
	entries, _ := os.ReadDir(j.dir)
	for _, entry := range entries {
		name, isMarker := strings.CutSuffix(entry.Name(), reviewSuffix)
		if turn, owner, _ := strings.Cut(name, "-"); isMarker && store.IsID(turn) {
			refs = append(refs, Ref{turn, owner})
		}
	}
	return refs
}

func (u *Unreviewed) addTurn(t *turn) {
	for _, e := range t.entries {
		if slices.ContainsFunc(e.hunks, func(h hunk) bool { return t.status[h.ID].undone }) {
			path, _ := t.currentPath(e)
			u.Concerned[path.Real] = true
		}
	}
	entries, changes := t.remainingChanges(newRequest(agentproto.ChangesParams{}, Undo))
	for i, e := range entries {
		ids := slices.DeleteFunc(e.ids(), func(id string) bool { return t.status[id].undone || t.isReviewed(id) })
		if len(ids) > 0 {
			u.items = append(u.items, &reviewItem{turn: t, entry: e, change: changes[i], ids: ids, isShown: true})
			u.Concerned[changes[i].Path.Real] = true
		}
	}
}

func (t *turn) isReviewed(id string) bool { return t.isKept(id) || t.status[id].declined }

// locate finds an item's hunks. later are those that later changes made in the same file.
func (item *reviewItem) locate(later []*reviewHunk) {
	t, e := item.turn, item.entry
	if e.isMove() {
		return
	}
	now, _ := t.files.Load(item.change.Path)
	isGone := now.Kind == workspace.Absent && e.after.Kind != workspace.Absent
	current, _ := readText(now)
	placed := t.placeForReview(e, current.content)
	item.isShown = !isGone
	if isGone || len(placed) == 0 {
		return
	}
	placed = slices.DeleteFunc(placed, func(h placedHunk) bool { return t.isReviewed(h.id) })
	item.ids = nil
	rope := text.NewRope(current.content, false)
	item.lastLine = rope.LineCount() - 1
	for _, h := range placed {
		item.ids = append(item.ids, h.id)
		if h.State == text.Done {
			continue
		}
		located := &reviewHunk{Hunk: t.describeHunk(h, rope), item: item}
		located.TurnID = t.ref.Turn
		// A new file stays in the list whatever later turns do to it, as keeping one line does not keep the others.
		for _, other := range later {
			if located.Conflict && len(e.hunks) > 0 && shareLines(located.Range, other.Range) {
				located.rewrittenBy = cmp.Or(other.rewrittenBy, other)
			}
		}
		item.hunks = append(item.hunks, located)
	}
	item.isShown = slices.ContainsFunc(item.hunks, func(h *reviewHunk) bool { return h.rewrittenBy == nil })
}

// lastLineOf leaves out a line at whose start the range ends. An empty range is on the line that follows it.
func lastLineOf(r text.Range) int { return max(r.Start.Line, r.End.Line+min(r.End.Character, 1)-1) }

func shareLines(a, b text.Range) bool {
	return a.Start.Line <= lastLineOf(b) && b.Start.Line <= lastLineOf(a)
}

func (u *Unreviewed) endReviewIfDone(ref Ref) {
	j := u.journal
	hasWork := slices.ContainsFunc(u.items, func(item *reviewItem) bool {
		return item.turn.ref == ref && !item.entry.implied && len(item.ids) > 0
	})
	if hasWork || j.writtenSince(ref, time.Now().Add(-reviewGrace)) || store.IsLocked(j.path(ref, lockSuffix)) {
		return
	}
	_ = os.Remove(j.path(ref, reviewSuffix))
}

// List returns one row for each file, by name.
func (u *Unreviewed) List() (review agentproto.Review) {
	ws := u.journal.ws
	indexOf := map[string]int{}
	for _, row := range u.rows {
		review.More += row.More
		item := u.items[row.Index]
		if !item.isShown || row.Files > 0 && !u.hasWorkIn(row.Path) {
			continue
		}
		if _, listed := indexOf[row.Path.Real]; !listed {
			indexOf[row.Path.Real] = len(review.Files)
			review.Files = append(review.Files, agentproto.ReviewFile{URI: ws.URI(row.Path.Real), Name: ws.LabelOf(row.Path)})
		}
		item.addTo(&review.Files[indexOf[row.Path.Real]], row)
	}
	for _, file := range review.Files {
		slices.SortStableFunc(file.Hunks, func(a, b agentproto.Hunk) int { return a.Range.Start.Line - b.Range.Start.Line })
	}
	slices.SortFunc(review.Files, func(a, b agentproto.ReviewFile) int { return strings.Compare(a.Name, b.Name) })
	return review
}

func (u *Unreviewed) hasWorkIn(folder workspace.Path) bool {
	return slices.ContainsFunc(u.items, func(item *reviewItem) bool {
		return !item.entry.implied && workspace.Within(folder.Real, item.change.Path.Real)
	})
}

func (item *reviewItem) addTo(file *agentproto.ReviewFile, row workspace.Row) {
	// A file that was created or moved and then edited still counts as that.
	if kind := row.Kind(); kind != agentproto.ChangeEdit || file.Kind == "" {
		file.Kind = kind
	}
	if row.From != nil {
		file.OldURI = item.turn.journal.ws.URI(row.From.Real)
	}
	file.Directory = row.Before.Kind == workspace.Dir || row.After.Kind == workspace.Dir
	file.Files, file.Observed = row.Files, file.Observed || row.Observed
	file.TurnIDs = slices.Compact(append(file.TurnIDs, item.turn.ref.Turn))
	for _, h := range item.hunks {
		if h.rewrittenBy == nil {
			file.Hunks = append(file.Hunks, h.Hunk)
			file.Added, file.Removed = file.Added+countLines(h.NewText), file.Removed+countLines(h.OldText)
		}
	}
}

func countLines(content string) (lines int) {
	for range strings.Lines(content) {
		lines++
	}
	return lines
}

// isAt reports whether an item is at or below one of some real paths, which may name the same place.
func (item *reviewItem) isAt(paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return workspace.Within(path, item.change.Path.Real) })
}
