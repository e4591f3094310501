package lsp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/chatfile"
	"agent-ls/internal/session"
	"agent-ls/internal/text"
)

// In a diagnostic or a prompt, a question's diff is cut to this size. A code action shows all of it.
const (
	maxQuestionLines = 20
	maxQuestionBytes = 4000
)

var decisionTitles = map[agentproto.Decision]string{
	agentproto.Deny: "Deny", agentproto.Allow: "Allow",
	agentproto.AllowConversation: "Allow for this conversation", agentproto.AllowAlways: "Always allow",
}

// Ask leaves a question to our plugin. With no plugin, the question shows as a diagnostic and waits for a code action.
func (s *server) Ask(ctx context.Context, question agentproto.Question) (agentproto.Answer, error) {
	if s.client.flags.Approve {
		return s.askPlugin(ctx, question)
	}
	return s.session.AskPending(ctx, question, nil)
}

func (s *server) askPlugin(ctx context.Context, question agentproto.Question) (answer agentproto.Answer, err error) {
	err = s.conn.Call(ctx, agentproto.MethodApprove, question, &answer)
	if err != nil && ctx.Err() != nil && s.client.has(cannotMatchCancellation) {
		withdrawn := agentproto.WithdrawnQuestion{ConversationID: question.ConversationID, CallID: question.CallID}
		s.conn.Notify(agentproto.MethodDidWithdrawQuestion, withdrawn)
	}
	return answer, err
}

// Offer prompts for a pending question, which is quicker than its code action. If the prompt is
// dismissed, fails or is never answered, the question stays pending.
func (s *server) Offer(ctx context.Context, q *session.Question) {
	if s.client.flags.Approve {
		if answer, err := s.askPlugin(ctx, q.Question); err == nil {
			q.Answer(answer)
		}
		return
	}
	// The prompt also waits until the chat file shows the diff, as some editors draw nothing while a prompt is up.
	typedIn := s.typing.AwaitPause(ctx, func() bool { return q.Place != nil && q.Place.IsBehind() })
	inOpenChat := q.Place != nil && s.docs.Latest(q.Place.URI()) != nil
	// A user who was writing in the chat sees the question there, and may only have paused to think.
	if ctx.Err() != nil || inOpenChat && q.IsShownIn(typedIn) {
		return
	}
	message := describe(q)
	if inOpenChat {
		message = headline(q)
	}
	params := &protocol.ShowMessageRequestParams{Type: protocol.MessageTypeWarning, Message: plain(message)}
	for _, decision := range q.Decisions {
		params.Actions = append(params.Actions, protocol.MessageActionItem{Title: decisionTitles[decision]})
	}
	var picked struct{ Title string }
	if err := s.conn.Call(ctx, protocol.MethodWindowShowMessageRequest, params, &picked); err != nil && ctx.Err() == nil {
		s.Tell(session.LevelWarning, headline(q)+" Answer with a code action.")
	}
	for _, decision := range q.Decisions {
		if picked.Title == decisionTitles[decision] {
			q.Answer(agentproto.Answer{Decision: decision})
		}
	}
}

func headline(q *session.Question) string {
	return fmt.Sprintf("Agent: Allow? %s (%s risk).", q.Summary, q.Risk)
}

// describe is the headline, the start of the diff or the command, and any warnings.
func describe(q *session.Question) string {
	body := chatfile.Diff(q.Changes)
	if !strings.Contains(q.Summary, q.Command) {
		body = q.Command
	}
	lines := strings.Split(strings.TrimSuffix(text.Cut(body, maxQuestionBytes), "\n"), "\n")
	if len(lines) > maxQuestionLines || len(body) > maxQuestionBytes {
		lines = append(lines[:min(len(lines), maxQuestionLines)], "... The code action Show the question has the rest.")
	}
	lines = slices.Concat([]string{headline(q)}, lines, []string{q.Detail})
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}
