package chat

import (
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/terminal/paint"
)

// replayedTurns is how many of a resumed conversation's turns are printed.
const replayedTurns = 20

func (a *app) forgetConversation() {
	a.conversationID, a.usage, a.conflictedTurn = "", agentproto.Usage{}, nil
}

func (a *app) startAfresh() {
	a.forgetConversation()
	a.say(paint.Dim, "─── New conversation")
}

func (a *app) pickConversation() {
	request(a, agentproto.MethodListConversations, nil, func(listed agentproto.ListConversationsResult) {
		if len(listed.Conversations) == 0 {
			a.say(paint.Dim, "This folder has no conversations.")
			return
		}
		var choices []choice
		for _, row := range listed.Conversations {
			choices = append(choices, choice{row.Title, age(row.UpdatedAt), a.whenIdle(func() { a.resume(row, a.sendQueued) })})
		}
		a.choose("Resume a conversation", choices)
	})
}

func age(then time.Time) string {
	switch passed := time.Since(then); {
	case passed < time.Minute:
		return "just now"
	case passed < time.Hour:
		return count(int(passed.Minutes()), "minute") + " ago"
	case passed < 24*time.Hour:
		return count(int(passed.Hours()), "hour") + " ago"
	}
	return then.Local().Format(time.DateOnly)
}

func (a *app) resumeNewest(then func()) {
	attempt(a, agentproto.MethodListConversations, nil, func(listed agentproto.ListConversationsResult, err error) {
		switch {
		case err != nil:
			a.say(paint.Red, err.Error())
		case len(listed.Conversations) == 0:
			a.say(paint.Dim, "This folder has no conversation to continue, so this is a new one.")
		default:
			a.resume(listed.Conversations[0], then)
			return
		}
		then()
	})
}

// resume prints a stored conversation. The mode and the model stay as they are, as the user did not choose the old ones now.
func (a *app) resume(row agentproto.Conversation, then func()) {
	a.ready = false // A message that is sent meanwhile belongs to the resumed conversation.
	params := agentproto.ConversationParams{ConversationID: row.ConversationID}
	attempt(a, agentproto.MethodGetConversation, params, func(stored agentproto.GetConversationResult, err error) {
		if err != nil {
			a.say(paint.Red, err.Error())
		} else {
			a.forgetConversation()
			a.conversationID = row.ConversationID
			a.say(paint.Dim, "─── Resumed: "+row.Title)
			a.replay(stored.Events)
		}
		a.ready = true
		then()
	})
}

func (a *app) replay(events []agentproto.Event) {
	var starts []int
	for i, event := range events {
		if event.Type == agentproto.EventStart {
			starts = append(starts, i)
		}
	}
	if skipped := len(starts) - replayedTurns; skipped > 0 {
		a.say(paint.Dim, "… "+count(skipped, "earlier turn"))
		events = events[starts[skipped]:]
	}
	for _, event := range events {
		if event.Type == agentproto.EventStart {
			a.endStep()
			a.printMessage(event.Message)
		}
		a.show(event)
		switch {
		case event.Type != agentproto.EventDone || event.StopReason == agentproto.StopEnd:
		case event.StopReason == agentproto.StopError:
			a.say(paint.Red, event.Message)
		default:
			a.say(paint.Yellow, stopNote(event.StopReason))
		}
	}
	a.endStep()
}
