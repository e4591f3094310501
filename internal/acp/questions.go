package acp

import (
	"context"
	"errors"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
)

// permissionOptions are in the order in which they are offered.
var permissionOptions = []struct {
	decision   agentproto.Decision
	name, kind string
}{
	{agentproto.Allow, "Allow", "allow_once"},
	{agentproto.AllowConversation, "Allow for this conversation", "allow_always"},
	{agentproto.AllowAlways, "Always allow", "allow_always"},
	{agentproto.Deny, "Deny", "reject_once"},
}

func optionsFor(question agentproto.Question) (options []object) {
	for _, option := range permissionOptions {
		// Such an allowance lasts. Saying so also keeps Zed, when set to allow everything once, from answering by itself.
		if question.NeedsPerson && option.decision == agentproto.Allow {
			option.kind = "allow_always"
		}
		if slices.Contains(question.Decisions, option.decision) {
			options = append(options, object{"optionId": option.decision, "name": option.name, "kind": option.kind})
		}
	}
	return options
}

// ask puts a question to the user. It fails unless they pick an option that was offered.
func (v *view) ask(ctx context.Context, question agentproto.Question) (agentproto.Answer, error) {
	v.mu.Lock()
	// A question about an attachment, a hook or an undo has no call of the model's, and ACP shows none without one.
	c, isOfModel := v.calls[question.CallID]
	if !isOfModel {
		c = v.startCall(agentproto.Event{CallID: question.CallID, Summary: question.Summary, Kind: question.Kind, Locations: question.Locations})
		delete(v.calls, question.CallID)
	}
	c.asked = question.Changes
	v.mu.Unlock()

	// The diff comes first, as CodeCompanion shows it nowhere else.
	content := diffs(question.Changes, nil)
	if question.Command != "" {
		content = append(content, code("sh", question.Command))
	}
	content = append(content, prose(strings.TrimSpace("Risk: "+string(question.Risk)+".\n\n"+strings.ReplaceAll(question.Detail, "\n", "\n\n"))))
	shown := object{
		"toolCallId": c.id, "title": text.Printable(question.Summary), "kind": c.kind, "status": "pending",
		"locations": locations(question.Locations), "content": content,
	}
	var reply struct {
		Outcome struct {
			Outcome  string
			OptionID agentproto.Decision
		}
	}
	params := object{"sessionId": v.conversation.ID, "toolCall": shown, "options": optionsFor(question)}
	err := v.conversation.server.conn.Call(ctx, "session/request_permission", params, &reply)
	var answer agentproto.Answer
	if err == nil && reply.Outcome.Outcome == "selected" && slices.Contains(question.Decisions, reply.Outcome.OptionID) {
		answer.Decision = reply.Outcome.OptionID
	} else if err == nil {
		err = errors.New("The question was not answered, so nothing was done.")
	}

	v.mu.Lock()
	defer v.mu.Unlock()
	isAllowed := answer.Decision != "" && answer.Decision != agentproto.Deny
	switch {
	case !isOfModel && isAllowed:
		v.updateCall(c, "completed", nil)
	case !isOfModel:
		v.updateCall(c, "failed", nil)
	case isAllowed:
		v.updateCall(c, "in_progress", nil)
	}
	return answer, err
}
