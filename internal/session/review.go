package session

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"agent-ls/agent"
	"agent-ls/internal/agentproto"
	"agent-ls/internal/store/journal"
)

// The review is worked out again after these pauses, so that a burst of edits or keystrokes costs one reading of the journal.
const (
	pauseAfterChange = 20 * time.Millisecond
	pauseAfterTyping = 150 * time.Millisecond
)

// review keeps a front end's list of unreviewed changes up to date.
type review struct {
	starting sync.Once
	// due fires when the list has to be worked out again.
	due *time.Timer
	// concerned holds the URIs in which typing can change the list. It is nil while that is not known.
	concerned atomic.Pointer[map[string]bool]

	mu   sync.Mutex // held while the list is worked out and sent, so that revisions are in order
	sent agentproto.Review
}

// Review lists the changes that are neither kept nor reverted. addTurnID, if given, is taken under review first.
func (s *Session) Review(addTurnID string) (agentproto.Review, error) {
	if addTurnID != "" {
		if err := s.agent.Journal().StartReview(addTurnID); err != nil && !errors.Is(err, journal.ErrNoTurn) {
			return agentproto.Review{}, err
		}
	}
	return s.updateReview(), nil
}

// updateReview works the list out, and gives it to the front end if it differs from the last.
func (s *Session) updateReview() agentproto.Review {
	state := &s.review
	state.mu.Lock()
	defer state.mu.Unlock()
	state.concerned.Store(nil)
	unreviewed := s.agent.Journal().Unreviewed()
	concerned := map[string]bool{}
	for path := range unreviewed.Concerned {
		concerned[s.ws.URI(path)] = true
	}
	state.concerned.Store(&concerned)
	list := unreviewed.List()
	list.Revision = state.sent.Revision
	if reflect.DeepEqual(list, state.sent) {
		return list
	}
	list.Revision++
	state.sent = list
	if s.opts.ReviewChanged != nil {
		s.opts.ReviewChanged(list)
	}
	return list
}

// updateReviewAfter returns at once. It does nothing for a front end that draws no review.
func (s *Session) updateReviewAfter(pause time.Duration) {
	if s.opts.ReviewChanged == nil {
		return
	}
	s.review.starting.Do(func() {
		s.review.due = time.NewTimer(pause)
		s.Go(func() {
			for {
				select {
				case <-s.review.due.C:
					s.updateReview()
				case <-s.life.Done():
					return
				}
			}
		})
	})
	s.review.due.Reset(pause)
}

// DocumentChanged says that the user has typed in a document. It does no I/O.
func (s *Session) DocumentChanged(uri string) {
	if concerned := s.review.concerned.Load(); concerned == nil || (*concerned)[uri] {
		s.updateReviewAfter(pauseAfterTyping)
	}
}

// DocumentsChanged says that a document was opened, saved or closed. Its URI may not be the one that the review has for it.
func (s *Session) DocumentsChanged() {
	if concerned := s.review.concerned.Load(); concerned == nil || len(*concerned) > 0 {
		s.updateReviewAfter(pauseAfterTyping)
	}
}

// reviewChangesOf takes a turn under review once it has changed files.
func (s *Session) reviewChangesOf(turnID string) {
	if s.opts.ReviewChanged != nil {
		// Where the journal cannot be written, the turn has already said so.
		_ = s.agent.Journal().StartReview(turnID)
		s.updateReviewAfter(pauseAfterChange)
	}
}

// KeepChanges marks unreviewed changes as reviewed, and reports whether the selection held any.
func (s *Session) KeepChanges(chosen agentproto.ReviewSelection) (found bool, err error) {
	defer s.updateReview()
	return s.agent.Journal().Unreviewed().Keep(chosen)
}

// RevertChanges takes back unreviewed changes, of whichever turns, and stops no turn. ask is as in UndoAsking.
func (s *Session) RevertChanges(ctx context.Context, chosen agentproto.ReviewSelection, ask agent.Asker) (agentproto.RevertChangesResult, error) {
	defer s.updateReview()
	var result agentproto.RevertChangesResult
	choose := func() []journal.Part {
		parts := s.agent.Journal().Unreviewed().Select(chosen)
		result.Found = len(parts) > 0
		return parts
	}
	params := paramsFor(chosen.UndoOptions)
	params.HunkIDs = chosen.HunkIDs
	// Pointing at a hunk is as explicit as naming it.
	if chosen.Range != nil {
		ask = nil
	}
	undone, err := s.withConsent(ctx, params, ask, func(ctx context.Context, params agentproto.ChangesParams) (agentproto.UndoResult, error) {
		return s.agent.Revert(ctx, choose, params)
	})
	result.UndoResult = undone
	return result, err
}

// ReviewBase returns a file's text without its unreviewed changes.
func (s *Session) ReviewBase(ctx context.Context, uri string) (string, error) {
	return s.agent.Journal().Unreviewed().Base(ctx, uri)
}

// Rewind takes a conversation and its files back to just before one of its turns. ask is as in UndoAsking.
func (s *Session) Rewind(ctx context.Context, to agentproto.RewindParams, ask agent.Asker) (result agentproto.RewindResult, err error) {
	params := paramsFor(to.UndoOptions)
	params.ConversationID = to.ConversationID
	_, err = s.withConsent(ctx, params, ask, func(ctx context.Context, params agentproto.ChangesParams) (_ agentproto.UndoResult, err error) {
		params.TurnID = to.TurnID
		result, err = s.agent.Rewind(ctx, params, to.KeepFiles)
		return result.UndoResult, err
	})
	return result, err
}

func paramsFor(options agentproto.UndoOptions) agentproto.ChangesParams {
	return agentproto.ChangesParams{Force: options.Force, DryRun: options.DryRun, KeepObserved: options.KeepObserved}
}
