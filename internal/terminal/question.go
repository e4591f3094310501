package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
)

type choice struct {
	decision         agentproto.Decision
	key, word, label string
}

var choices = [...]choice{
	{agentproto.Allow, "y", "yes", "yes"},
	{agentproto.Deny, "n", "no", "no"},
	{agentproto.AllowConversation, "c", "conversation", "for this conversation"},
	{agentproto.AllowAlways, "a", "always", "always here"},
}

// answer handles agent/approve: by --yes, by asking on the terminal, or else by denying.
func (s *session) answer(ctx context.Context, question agentproto.Question) (agentproto.Answer, error) {
	s.onQuestion(question)
	if question.NeedsPerson && (s.Yes || !s.hasKeyboard()) {
		s.warnOnce("Only you can approve a repository's hook or formatter, or its own language server. To be asked, run on a terminal and without --yes.")
		return agentproto.Answer{Decision: agentproto.Deny}, nil
	}
	if s.Yes {
		return agentproto.Answer{Decision: agentproto.Allow}, nil
	}
	s.asking.Lock()
	defer s.asking.Unlock()
	if ctx.Err() != nil {
		return agentproto.Answer{}, ctx.Err()
	}
	if s.OpenKeyboard != nil {
		if keyboard, err := s.OpenKeyboard(); err == nil {
			defer keyboard.close()
			return s.ask(ctx, keyboard, question)
		}
	}
	s.write(s.stderr, true, s.paintQuestion(s.stderr, question))
	s.allowingFlag = "--yes"
	if s.autoEditHelps && len(question.Changes) > 0 && !question.Risk.Above(agentproto.RiskMedium) {
		s.allowingFlag = "--auto-edit (file changes) or --yes (everything)"
	} else if question.Command != "" && question.Risk == agentproto.RiskMedium && !s.inAutoMode {
		s.allowingFlag = "--auto (file changes and sandboxed commands) or --yes (everything)"
	}
	return agentproto.Answer{Decision: agentproto.Deny}, nil
}

// denial returns an error that suggests a flag, if a call was denied because there is no terminal. Otherwise it is
// nil.
func (s *session) denial() error {
	s.asking.Lock()
	defer s.asking.Unlock()
	if s.allowingFlag == "" {
		return nil
	}
	return fmt.Errorf("Denied, as there is no terminal to ask on. To allow it, pass %s.", s.allowingFlag)
}

func (s *session) paintQuestion(to *output, question agentproto.Question) string {
	subject := oneLine(question.Summary)
	if s.lastCall.Swap("") == question.Summary && (to == s.stderr || s.stderr.terminal) {
		subject = "This needs your permission" // The line above names the call.
	}
	painted := to.paint(yellow, fmt.Sprintf("? %s (%s risk)", subject, question.Risk)) + "\n"
	if request := BeyondSummary(question); request != "" {
		painted += to.paint(bold, indented("  ", request)) + "\n"
	}
	for _, change := range question.Changes {
		painted += s.paintChange(to, change)
	}
	if question.Detail != "" {
		painted += to.paint(normal, indented("  ", question.Detail)) + "\n"
	}
	return painted
}

// BeyondSummary returns what a question would allow, where its summary and its changes do not already say all of it.
func BeyondSummary(question agentproto.Question) string {
	switch {
	case question.Command != "" && !strings.Contains(question.Summary, "'"+question.Command+"'"):
		return indented("$ ", question.Command)
	case question.Command == "" && len(question.Changes) == 0 && len(question.Arguments) > 0:
		return question.Tool + " " + string(question.Arguments)
	}
	return ""
}

// ask shows a permission prompt and reads the answer. It reads whole lines, so the terminal's mode stays as it is and
// a stray key is never an answer.
func (s *session) ask(ctx context.Context, keyboard *Keyboard, question agentproto.Question) (agentproto.Answer, error) {
	defer s.hold()()
	to := newOutput(keyboard.out)
	fmt.Fprint(to.w, s.paintQuestion(to, question))
	for _, change := range question.Changes {
		s.shownDiffs.Store(shownDiff{change.URI, change.Diff}, true)
	}
	offered := slices.DeleteFunc(slices.Clone(choices[:]), func(c choice) bool {
		return !slices.Contains(question.Decisions, c.decision)
	})
	var labels []string
	for _, c := range offered {
		labels = append(labels, "["+c.key+"] "+c.label)
	}
	if err := discardInput(keyboard.in); err != nil {
		return agentproto.Answer{}, fmt.Errorf("cannot discard what was typed ahead: %w", err)
	}
	for {
		line, err := keyboard.prompt(ctx, to.paint(bold, "Allow? "+strings.Join(labels, "  ")+": "))
		answer, understood := parseAnswer(line, offered)
		deniedWithoutReason := understood && answer.Decision == agentproto.Deny && answer.Feedback == ""
		if deniedWithoutReason && question.ConversationID != "" && !question.NeedsPerson {
			answer.Feedback, err = keyboard.prompt(ctx, "What should it do instead? (Enter ends the turn): ")
		}
		switch {
		case errors.Is(err, io.EOF):
			return agentproto.Answer{Decision: agentproto.Deny}, nil
		case err != nil || understood:
			return answer, err
		}
	}
}

// parseAnswer reads a typed line. Words after "no" are feedback for the model. Any other choice must stand alone, so
// "yes, but not that file" allows nothing.
func parseAnswer(line string, offered []choice) (answer agentproto.Answer, understood bool) {
	first, rest, _ := strings.Cut(line, " ")
	first, rest = strings.ToLower(strings.TrimRight(first, ",:.")), strings.TrimSpace(rest)
	for _, c := range offered {
		if (first == c.key || first == c.word) && (rest == "" || c.decision == agentproto.Deny) {
			return agentproto.Answer{Decision: c.decision, Feedback: rest}, true
		}
	}
	return answer, false
}
