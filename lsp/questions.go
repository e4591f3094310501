package lsp

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sourcegraph/conc"
	"go.lsp.dev/protocol"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/chatfile"
	"agent-ls/internal/store"
	"agent-ls/internal/text"
)

// A question's diff is cut to so many lines in a diagnostic or a prompt. A code action shows all of it.
const maxQuestionLines = 20

// questions wait for a code action. Only an explicit answer ends one.
type questions struct {
	mu      sync.Mutex
	pending []*question
}

type question struct {
	agentproto.Question
	id     string
	answer chan agentproto.Answer
	// chat is the answer in a chat file that it is shown in, if any.
	chat *chatWriter
}

var decisionTitles = map[agentproto.Decision]string{
	agentproto.Deny: "Deny", agentproto.Allow: "Allow",
	agentproto.AllowConversation: "Allow for this conversation", agentproto.AllowAlways: "Always allow",
}

func (s *server) ask(ctx context.Context, q agentproto.Question) (agentproto.Answer, error) {
	if s.client.flags.Approve {
		return s.askPlugin(ctx, q)
	}
	return s.askPending(ctx, q, nil)
}

// askPlugin names a withdrawn question to Neovim, whose handlers never learn a request's id.
func (s *server) askPlugin(ctx context.Context, q agentproto.Question) (answer agentproto.Answer, err error) {
	if err = s.conn.Call(ctx, agentproto.MethodApprove, q, &answer); err != nil && ctx.Err() != nil && s.client.name == "neovim" {
		s.conn.Notify(agentproto.MethodDidWithdrawQuestion, agentproto.WithdrawnQuestion{ConversationID: q.ConversationID, CallID: q.CallID})
	}
	return answer, err
}

func (s *server) askPending(ctx context.Context, asked agentproto.Question, chat *chatWriter) (agentproto.Answer, error) {
	q := &question{Question: asked, id: store.NewID(), answer: make(chan agentproto.Answer, 1), chat: chat}
	s.updateQuestions(func(pending []*question) []*question { return append(pending, q) })
	defer s.updateQuestions(func(pending []*question) []*question {
		return slices.DeleteFunc(pending, func(other *question) bool { return other == q })
	})
	ctx, cancel := context.WithCancel(ctx)
	var shortcut conc.WaitGroup
	defer shortcut.Wait()
	defer cancel()
	shortcut.Go(func() { s.offerShortcut(ctx, q) })
	select {
	case answer := <-q.answer:
		return answer, nil
	case <-ctx.Done():
		return agentproto.Answer{}, ctx.Err()
	}
}

func (s *server) updateQuestions(change func([]*question) []*question) {
	s.questions.mu.Lock()
	s.questions.pending = change(s.questions.pending)
	s.questions.mu.Unlock()
	s.publishDiagnostics()
	s.refreshLenses()
}

func (qs *questions) list() []*question {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	return slices.Clone(qs.pending)
}

func (qs *questions) find(id string) *question {
	pending := qs.list()
	if i := slices.IndexFunc(pending, func(q *question) bool { return q.id == id }); i >= 0 {
		return pending[i]
	}
	return nil
}

// settle takes the first answer that is one of the offered decisions.
func (q *question) settle(answer agentproto.Answer) {
	if slices.Contains(q.Decisions, answer.Decision) {
		select {
		case q.answer <- answer:
		default:
		}
	}
}

// offerShortcut asks in the client's own way. Null, an error or silence leaves the question pending.
func (s *server) offerShortcut(ctx context.Context, q *question) {
	if s.client.flags.Approve {
		if answer, err := s.askPlugin(ctx, q.Question); err == nil {
			q.settle(answer)
		}
		return
	}
	// A prompt would hide a diff that is not yet drawn.
	typedIn := s.typing.awaitPause(ctx, func() bool { return q.chat != nil && q.chat.isBehind() })
	message, inOpenChat := q.describe(), q.chat != nil && s.ws.Latest(q.chat.uri()) != nil
	// Whoever writes in the chat sees the question there, and may only have paused to think.
	if ctx.Err() != nil || inOpenChat && typedIn == q.chat.uri() {
		return
	} else if inOpenChat {
		message = q.headline()
	}
	params := &protocol.ShowMessageRequestParams{Type: protocol.MessageTypeWarning, Message: plain(message)}
	for _, decision := range q.Decisions {
		params.Actions = append(params.Actions, protocol.MessageActionItem{Title: decisionTitles[decision]})
	}
	var picked struct{ Title string }
	if s.conn.Call(ctx, protocol.MethodWindowShowMessageRequest, params, &picked) != nil && ctx.Err() == nil {
		s.client.tell(protocol.MessageTypeWarning, q.headline()+" Answer with a code action.")
	}
	for _, decision := range q.Decisions {
		if picked.Title == decisionTitles[decision] {
			q.settle(agentproto.Answer{Decision: decision})
		}
	}
}

func (q *question) headline() string {
	return fmt.Sprintf("Agent: Allow? %s (%s risk).", q.Summary, q.Risk)
}

func (q *question) describe() string {
	body := chatfile.Diff(q.Changes)
	if !strings.Contains(q.Summary, q.Command) {
		body = q.Command
	}
	lines := strings.Split(strings.TrimSuffix(text.Cut(body, maxQuestionLines*200), "\n"), "\n")
	if len(lines) > maxQuestionLines || len(body) > maxQuestionLines*200 {
		lines = append(lines[:min(len(lines), maxQuestionLines)], "... The code action Show the question has the rest.")
	}
	lines = slices.Concat([]string{q.headline()}, lines, []string{q.Detail})
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}
