package workspace

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/text"
)

// Editors answer "applied" for edits that they dropped, and send the change before the answer,
// after it, or merged with keystrokes. So only the mirror says whether an edit landed.
const (
	answerTimeout = 10 * time.Second
	changeTimeout = 3 * time.Second
	// An editor may report one edit in several notifications.
	settleTime = 200 * time.Millisecond
)

var (
	// ErrRefused says that an edit did not land, so it may be sent again.
	ErrRefused = errors.New("the editor did not apply the edit")
	// ErrUnconfirmed says that an edit may or may not have landed, so it must not be sent again.
	ErrUnconfirmed = errors.New("the editor did not confirm the edit")
)

// refusal is ErrRefused with the editor's own words, where it had any.
type refusal struct{ said error }

func (refusal) Error() string { return ErrRefused.Error() }
func (refusal) Unwrap() error { return ErrRefused }

// EditBuffer edits an open document, which must still be at base. It returns the first revision
// that holds the edits; that may also hold keystrokes which the editor merged with them.
func (w *Workspace) EditBuffer(ctx context.Context, uri string, base *Revision, edits []text.Edit) (*Revision, error) {
	if w.Latest(uri) != base {
		return nil, ErrRefused
	}
	before := base.whole()
	want := text.Apply(before, edits)
	ctx, cancel := context.WithCancel(ctx)
	var sender conc.WaitGroup
	defer sender.Wait()
	defer cancel()
	answer := make(chan bool, 1)
	var said error
	sender.Go(func() {
		var applied bool
		if applied, said = w.editor.Edit(ctx, uri, base, edits); ctx.Err() == nil {
			answer <- applied && said == nil
		}
	})
	timeout := time.NewTimer(answerTimeout)
	defer timeout.Stop()
	seen, answered, claimed, settling := base, false, false, false
	var landed *Revision
	for {
		changed := w.Changed()
		for next := seen.Next(); next != nil && landed == nil; next = next.Next() {
			if seen = next; holds(next, want) {
				landed = next
				timeout.Reset(settleTime)
			}
		}
		switch {
		case landed != nil && answered:
			return landed, nil
		case answered && !claimed:
			return nil, refusal{said}
		case answered && !settling && (seen != base || w.Latest(uri) != seen):
			settling = true
			timeout.Reset(settleTime)
		}
		select {
		case <-changed:
		case claimed = <-answer:
			answered = true
			timeout.Reset(changeTimeout)
		case <-timeout.C:
			return judge(landed, base, before, edits, answered)
		case <-ctx.Done():
			return judge(landed, base, before, edits, false)
		}
	}
}

// holds allows for an editor that gives inserted lines its own line ends.
func holds(r *Revision, want string) bool {
	if r.Text.Len() == len(want) {
		// Amid many changes, the place of the next one nearly always tells, and spares a pass over the text.
		if next := r.Next(); next != nil && r.Text.Slice(next.start, next.end) != want[next.start:next.end] {
			return false
		}
		return r.Text.Equal(want)
	}
	// Comparing costs a pass over the text, so only a notification's last change is worth it.
	if next := r.Next(); next != nil && next.Version == r.Version {
		return false
	}
	return text.WithEOL(r.Text.String(), "\n") == text.WithEOL(want, "\n")
}

// judge handles a mirror that moved on without ever equalling the wanted text: the edit was
// dropped for a keystroke that we had not seen, or reported together with one.
func judge(landed, base *Revision, before string, edits []text.Edit, answered bool) (*Revision, error) {
	if landed != nil {
		return landed, nil
	}
	latest, inserted := base, 0
	for next := base.Next(); next != nil; next = next.Next() {
		latest, inserted = next, max(inserted, next.inserted)
	}
	if latest == base || !answered {
		return nil, ErrUnconfirmed
	}
	// No reported change was large enough to hold ours.
	if len(edits) == 1 && edits[0].Start == edits[0].End && len(edits[0].New) > 2*inserted {
		return nil, ErrRefused
	}
	now := latest.Text.String()
	if Shows(before, now, edits) {
		return latest, nil
	}
	if slices.ContainsFunc(edits, func(e text.Edit) bool { return strings.Count(now, e.New) > strings.Count(before, e.New) && e.New != "" }) {
		return nil, ErrUnconfirmed
	}
	return nil, ErrRefused
}

// Shows reports whether a later text is nearer to before with the edits than without them.
func Shows(before, later string, edits []text.Edit) bool {
	return distance(text.Apply(before, edits), later) < distance(before, later)
}

func distance(a, b string) (bytes int) {
	for _, edit := range text.Narrow(a, text.Diff(a, b)) {
		bytes += edit.End - edit.Start + len(edit.New)
	}
	return bytes
}
