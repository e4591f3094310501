package session

import (
	"context"

	"agent-ls/agent"
	"agent-ls/internal/agentproto"
	"agent-ls/internal/workspace"
)

type (
	// Request asks for one turn.
	Request = agent.Request
	// Attachment is a document, a text or an image that goes with a message.
	Attachment = agent.Attachment
)

// Chat runs one turn. It fails with the context's error or an *Error, after which the conversation can go on.
// With no req.Ask, questions go to Frontend.Ask. With no req.Emit, the user is only told of warnings.
func (j *Job) Chat(req Request) (agentproto.ChatResult, error) {
	s := j.session
	s.refreshSettings()
	if req.Ask == nil {
		req.Ask = s.frontend.Ask
	}
	emit := req.Emit
	if emit == nil {
		emit = s.TellIfWarning
	}
	req.Emit = func(event agentproto.Event) {
		emit(event)
		switch event.Type {
		case agentproto.EventStart:
			j.Progress.Report("Asking " + event.Model)
		case agentproto.EventToolCall:
			j.Progress.Report(event.Summary)
		}
	}
	result, err := s.agent.Chat(j.ctx, req)
	if result.Findings != nil {
		s.setFindings(result.Findings)
	}
	return result, err
}

// Compact summarizes a conversation up to and including a turn, or all of it where turnID is "".
func (j *Job) Compact(conversationID, turnID string) error {
	j.session.refreshSettings()
	j.Progress.Report("Compacting")
	return j.session.agent.Compact(j.ctx, conversationID, turnID)
}

// TellIfWarning shows the warning of a turn whose events nobody watches. Each such turn is a conversation of
// its own, so a warning about a lasting condition is shown only once in the session.
func (s *Session) TellIfWarning(event agentproto.Event) {
	if event.Type != agentproto.EventNotice || event.Level != agentproto.LevelWarning {
		return
	}
	if agentproto.IsLastingNotice(event.Code) {
		if _, alreadyShown := s.shownNotices.LoadOrStore(event.Message, true); alreadyShown {
			return
		}
	}
	s.Tell(LevelWarning, event.Message)
}

// Steer adds a message to a conversation's running turn, and reports whether that took it. typed is as in Request.
func (s *Session) Steer(conversationID, message string, typed bool) (accepted bool, err error) {
	return s.SteerWith(Request{ConversationID: conversationID, Message: message, Typed: typed})
}

// SteerWith is Steer for a request's Message, Attachments and Typed.
func (s *Session) SteerWith(req Request) (accepted bool, err error) { return s.agent.SteerWith(req) }

// RememberMode stores the mode in which the user wants to start in this workspace. Status reports it.
func (s *Session) RememberMode(mode agentproto.Mode) error { return s.agent.RememberMode(mode) }

// Commands lists what a message can begin with, after a slash.
func (s *Session) Commands(ctx context.Context) []agentproto.Command {
	s.refreshSettings()
	return s.agent.Commands(ctx)
}

// SetMode changes the mode of a conversation's running turn, and reports whether there is one.
func (s *Session) SetMode(conversationID string, mode agentproto.Mode) (accepted bool, err error) {
	return s.agent.SetMode(conversationID, mode)
}

// CallTool calls one tool with no model. The rules, questions and undo are those of a turn.
func (s *Session) CallTool(ctx context.Context, name, arguments string) (agentproto.ToolResult, error) {
	s.refreshSettings()
	ctx, cancel := s.bound(ctx)
	defer cancel()
	return s.agent.CallTool(ctx, name, arguments, s.frontend.Ask)
}

// MayQuote reports whether a file's text may go into a message without a question.
func (s *Session) MayQuote(p workspace.Path) bool { return s.agent.MayQuote(p) }
