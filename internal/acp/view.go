package acp

import (
	"context"
	"strings"
	"sync"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
	"agent-ls/internal/text/markdown"
)

// view turns the events of one prompt, or of a replay, into updates.
type view struct {
	ctx          context.Context
	conversation *conversation

	mu sync.Mutex
	// calls holds those that have no result yet, by our id.
	calls map[string]*call
	// inText says that the last thing shown was text, which the client will join to any that follows.
	inText bool
	// endsInRemark says that this text was our own, from which the model's must be set apart.
	endsInRemark bool
}

func newView(ctx context.Context, c *conversation) *view {
	return &view{ctx: ctx, conversation: c, calls: map[string]*call{}}
}

func textBlock(s string) object { return object{"type": "text", "text": s} }

func (v *view) chunk(kind, s string) {
	v.conversation.update(kind, object{"content": textBlock(s)})
	v.inText = kind == "agent_message_chunk"
}

// replay is show, with the user's messages too. In a live turn the client draws those itself.
func (v *view) replay(event agentproto.Event) {
	switch {
	case event.Type == agentproto.EventStart || event.Type == agentproto.EventSteered:
		said := event.Message
		if len(event.Attachments) > 0 {
			said += "\n\nAttached: " + strings.Join(event.Attachments, ", ")
		}
		if said != "" {
			v.chunk("user_message_chunk", strings.TrimSpace(said))
		}
	case event.Type == agentproto.EventDone && event.Message != "":
		v.say(event.Message)
	case event.Type == agentproto.EventNotice:
		v.say(event.Message)
	default:
		v.show(event)
	}
}

func (v *view) show(event agentproto.Event) {
	defer v.conversation.server.conn.Pace(v.ctx)
	switch event.Type {
	case agentproto.EventNotice:
		v.notice(event.Level, event.Message)
		return
	case agentproto.EventReset:
		// ACP cannot take text back.
		v.say("The reply above was discarded.")
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	switch event.Type {
	case agentproto.EventText:
		if v.inText && v.endsInRemark {
			event.Text = "\n\n" + event.Text
		}
		v.endsInRemark = false
		v.chunk("agent_message_chunk", event.Text)
	case agentproto.EventReasoning:
		v.chunk("agent_thought_chunk", event.Text)
	case agentproto.EventToolCall:
		v.startCall(event)
	case agentproto.EventToolOutput:
		v.addOutput(event.CallID, event.Text)
	case agentproto.EventToolResult:
		v.endCall(event.CallID, event.Result)
	case agentproto.EventUsage:
		v.showUsage(event.Usage)
	}
}

func (v *view) showUsage(usage *agentproto.Usage) {
	if usage == nil || usage.ContextWindow == 0 {
		return
	}
	fields := object{"used": usage.ContextTokens, "size": usage.ContextWindow}
	if usage.ConversationCost != nil {
		fields["cost"] = object{"amount": *usage.ConversationCost, "currency": "USD"}
	}
	v.conversation.update("usage_update", fields)
}

func (v *view) showUntold() {
	for _, message := range v.conversation.project.Take() {
		v.warn(message)
	}
}

func (v *view) warn(message string) { v.notice(agentproto.LevelWarning, message) }

// notice uses the answer itself for a client that has no notices.
func (v *view) notice(level, message string) {
	switch {
	case v.conversation.server.client.ClientCapabilities.Session.Notices != nil:
		v.conversation.update("notice", object{"severity": level, "title": text.Printable(message)})
	case level == agentproto.LevelWarning:
		v.say("Warning: " + message)
	default:
		v.say(message)
	}
}

// say adds a paragraph of our own to the answer.
func (v *view) say(message string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	message = markdown.Escape(text.Printable(message))
	if v.inText {
		message = "\n\n" + message
	}
	v.chunk("agent_message_chunk", message)
	v.endsInRemark = true
}
