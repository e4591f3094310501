package mirror

// Editors answer "applied" for edits that they dropped. They send the didChange before the answer,
// after it, or merged with keystrokes. So only the mirror can say whether an edit landed.

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

const (
	// How long we wait for the editor's answer, and after that for its didChange.
	answerTimeout = 10 * time.Second
	changeTimeout = 3 * time.Second
	// How long we wait for more after a didChange, as an editor may report one edit in several.
	settleTime = 200 * time.Millisecond
)

// EditRevision edits an open document, which must still be at base. It returns the first revision
// that holds the edits. That revision may also hold keystrokes which the editor merged with them.
func (m *Mirror) EditRevision(ctx context.Context, uri string, base *Revision, edits []text.Edit) (*Revision, error) {
	if m.Latest(uri) != base {
		return nil, workspace.ErrRefused
	}
	before := base.String()
	want := text.Apply(before, edits)

	ctx, cancel := context.WithCancel(ctx)
	var sender conc.WaitGroup
	defer sender.Wait()
	defer cancel()
	answer := make(chan bool, 1)
	var reason error
	sender.Go(func() {
		var applied bool
		applied, reason = m.editor.Edit(ctx, uri, base, edits)
		if ctx.Err() == nil {
			answer <- applied && reason == nil
		}
	})

	timeout := time.NewTimer(answerTimeout)
	defer timeout.Stop()
	var landed *Revision
	compared := base
	answered, claimsApplied, settling := false, false, false
	for {
		changed := m.Changed()
		for landed == nil && compared.Next() != nil {
			compared = compared.Next()
			if hasText(compared, want) {
				landed = compared
				timeout.Reset(settleTime)
			}
		}
		changedOrClosed := compared != base || m.Latest(uri) != compared
		switch {
		case answered && landed != nil:
			return landed, nil
		case answered && !claimsApplied:
			return nil, workspace.Refusal{Reason: reason}
		case answered && changedOrClosed && !settling:
			settling = true
			timeout.Reset(settleTime)
		}
		select {
		case <-changed:
			continue
		case claimsApplied = <-answer:
			answered = true
			timeout.Reset(changeTimeout)
			continue
		case <-timeout.C:
		case <-ctx.Done():
			answered = false
		}
		switch {
		case landed != nil:
			return landed, nil
		case !answered || base.Next() == nil:
			return nil, workspace.ErrUnconfirmed
		}
		return findAmongKeystrokes(base, before, edits)
	}
}

// hasText reports whether a revision holds the wanted text. The editor may have given inserted lines its own line ends.
func hasText(r *Revision, want string) bool {
	next := r.Next()
	if r.Text.Len() == len(want) {
		// One edit can arrive as hundreds of changes. Checking the place of the next change first
		// nearly always rules a revision out, without a pass over its whole text.
		if next != nil && r.Text.Slice(next.change.Start, next.change.End) != want[next.change.Start:next.change.End] {
			return false
		}
		return r.Text.Equal(want)
	}
	// Converting line ends costs a pass over the text, so it is done only for the last change of a notification.
	if next != nil && next.Version == r.Version {
		return false
	}
	return text.WithEOL(r.Text.String(), "\n") == text.WithEOL(want, "\n")
}

// findAmongKeystrokes decides about a document that changed after base but never equalled the wanted text. Either the
// editor dropped the edits because of a keystroke that we had not seen, or it reported them together with one.
func findAmongKeystrokes(base *Revision, before string, edits []text.Edit) (*Revision, error) {
	newest, largestInsertion := base, 0
	for next := base.Next(); next != nil; next = next.Next() {
		newest, largestInsertion = next, max(largestInsertion, next.change.Inserted)
	}
	onlyInserts := len(edits) == 1 && edits[0].Start == edits[0].End
	if onlyInserts && len(edits[0].New) > 2*largestInsertion {
		return nil, workspace.ErrRefused // No reported change was large enough to hold ours.
	}
	now := newest.Text.String()
	if ShowsEdits(before, now, edits) {
		return newest, nil
	}
	mayHaveLanded := func(e text.Edit) bool { return e.New != "" && strings.Count(now, e.New) > strings.Count(before, e.New) }
	if slices.ContainsFunc(edits, mayHaveLanded) {
		return nil, workspace.ErrUnconfirmed
	}
	return nil, workspace.ErrRefused
}

// ShowsEdits reports whether a later text is nearer to before with the edits applied than to before itself.
func ShowsEdits(before, later string, edits []text.Edit) bool {
	return differingBytes(text.Apply(before, edits), later) < differingBytes(before, later)
}

func differingBytes(a, b string) (bytes int) {
	for _, edit := range text.Narrow(a, text.Diff(a, b)) {
		bytes += edit.End - edit.Start + len(edit.New)
	}
	return bytes
}
