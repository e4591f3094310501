package session

import (
	"context"
	"slices"
	"sync"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store"
)

// Question is a pending question. It waits until the user answers it or its turn ends: a prompt that was
// dismissed is neither a yes nor a no.
type Question struct {
	agentproto.Question
	ID string
	// Place is the document that already shows the question, or nil.
	Place Place

	answer chan agentproto.Answer
}

// Place is where a question is written into a document, such as a chat file.
type Place interface {
	URI() string
	Line() int
	// IsBehind reports whether the document is open but does not show the question yet.
	IsBehind() bool
}

type questions struct {
	mu      sync.Mutex
	pending []*Question
}

// AskPending lists a question among Questions, offers it through the front end, and waits for its Answer.
func (s *Session) AskPending(ctx context.Context, asked agentproto.Question, place Place) (agentproto.Answer, error) {
	question := &Question{Question: asked, ID: store.NewID(), Place: place, answer: make(chan agentproto.Answer, 1)}
	s.updateQuestions(func(pending []*Question) []*Question { return append(pending, question) })
	defer s.updateQuestions(func(pending []*Question) []*Question {
		return slices.DeleteFunc(pending, func(other *Question) bool { return other == question })
	})
	ctx, withdrawOffer := context.WithCancel(ctx)
	var offering conc.WaitGroup
	defer offering.Wait()
	defer withdrawOffer()
	offering.Go(func() { s.frontend.Offer(ctx, question) })
	select {
	case answer := <-question.answer:
		return answer, nil
	case <-ctx.Done():
		return agentproto.Answer{}, ctx.Err()
	}
}

func (s *Session) updateQuestions(change func([]*Question) []*Question) {
	s.questions.mu.Lock()
	s.questions.pending = change(s.questions.pending)
	s.questions.mu.Unlock()
	s.frontend.StateChanged()
}

// Questions lists the pending questions, oldest first.
func (s *Session) Questions() []*Question {
	s.questions.mu.Lock()
	defer s.questions.mu.Unlock()
	return slices.Clone(s.questions.pending)
}

// Question returns the pending question with this id, or nil.
func (s *Session) Question(id string) *Question {
	for _, question := range s.Questions() {
		if question.ID == id {
			return question
		}
	}
	return nil
}

// Answer settles the question. A decision that was not offered is ignored, and so is every answer after the first.
func (q *Question) Answer(answer agentproto.Answer) {
	if slices.Contains(q.Decisions, answer.Decision) {
		select {
		case q.answer <- answer:
		default:
		}
	}
}

// IsShownIn reports whether a document is the question's Place.
func (q *Question) IsShownIn(uri string) bool { return q.Place != nil && q.Place.URI() == uri }
