package chatfile

import (
	"cmp"
	"errors"
	"slices"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/prompt/slash"
	"agent-ls/internal/session"
	"agent-ls/internal/store/history"
	"agent-ls/internal/text"
)

// Send answers a message of an open chat: the edited message that the cursor is in, else the draft, else the
// first edited message. cursor may be nil. It returns once the answer has a job, or the user has been told why not.
func (c *Chats) Send(uri string, chat Chat, cursor *text.Range) {
	index, err := c.chooseMessage(chat.File, cursor)
	if err != nil {
		c.session.Tell(session.LevelWarning, err.Error())
		return
	}
	c.answer(uri, chat, index)
}

// Retry answers the last answered message again.
func (c *Chats) Retry(uri string, chat Chat) {
	if draft := len(chat.File.Exchanges) - 1; draft > 0 && chat.File.Problem == nil {
		c.answer(uri, chat, draft-1)
	} else {
		c.Send(uri, chat, nil)
	}
}

// EndsInPlan reports whether the chat's last answer is a plan, and the user has written nothing after it.
func (chat Chat) EndsInPlan() bool {
	answer, draft := chat.File.LastAnswer(), chat.File.Draft()
	if answer == nil || !answer.isPlan || draft == nil || draft.Message.Text != "" {
		return false
	}
	// The answer to a bare /plan only says that the mode is on.
	return slash.ReadLines(chat.File.Exchanges[len(chat.File.Exchanges)-2].Message.Text).Text != ""
}

// GoAhead writes and sends the message that leaves plan mode, for the user's default mode, and asks for the plan to be carried out.
func (c *Chats) GoAhead(uri string) error {
	mode := agentproto.Mode(c.session.Settings().Mode)
	if mode == agentproto.ModePlan || mode == "" {
		mode = agentproto.ModeAgent
	}
	if !c.Get(uri).EndsInPlan() {
		return errors.New("This chat does not end in a plan. Write a message, and send that.")
	}
	err := c.edit(uri, func(content string) text.Edit {
		return appendToDraft(content, "/"+slash.ModeName(mode)+" Go ahead with the plan.")
	})
	// The mirror has the edit by now, but the read loop may not have parsed it yet.
	if chat, revision := c.Get(uri), c.docs.Latest(uri); err == nil && revision != nil {
		chat.Revision, chat.File = revision, Parse(revision.Text.String())
		c.Send(uri, chat, nil)
	}
	return err
}

func (c *Chats) chooseMessage(file File, cursor *text.Range) (index int, err error) {
	if file.Problem != nil {
		return 0, errors.New("Nothing was sent. " + file.Problem.Message)
	}
	for i, exchange := range file.Exchanges {
		if cursor != nil && exchange.hasMessageOn(cursor.Start.Line) && c.wasEdited(exchange) {
			return i, nil
		}
	}
	if draft := len(file.Exchanges) - 1; file.Exchanges[draft].Message.Text != "" {
		return draft, nil
	}
	if edited := slices.IndexFunc(file.Exchanges, c.wasEdited); edited >= 0 {
		return edited, nil
	}
	return 0, errors.New("Write a message at the end of the file first.")
}

// answer starts the turn for one exchange. The answer takes the place of everything between that message and the draft.
func (c *Chats) answer(uri string, chat Chat, index int) {
	message := chat.File.Exchanges[index].Message.Text
	w, err := c.newWriter(uri, chat.Revision, PlaceAfter(chat.Revision.Text.String(), chat.File, index), message)
	if err != nil {
		c.session.Tell(session.LevelWarning, err.Error())
		return
	}
	if slices.ContainsFunc(chat.File.Exchanges[:index], c.wasEdited) {
		c.session.Tell(session.LevelInfo,
			"An earlier message was edited, but the model has it as it was sent. Send with the cursor in it to go on from there.")
	}
	c.session.GoAndReport(func() error {
		return w.run(func() error {
			req, err := c.requestFor(chat, index)
			if err != nil {
				return err
			}
			return w.chat(req)
		})
	})
}

// requestFor finds the stored turn that a message follows or replaces. The model and the mode come from that
// turn, never from the file's earlier text, so a chat file that came from someone else grants nothing.
func (c *Chats) requestFor(chat Chat, index int) (session.Request, error) {
	exchange := chat.File.Exchanges[index]
	req := session.Request{Message: exchange.Message.Text}
	var previous *Answer
	if index > 0 {
		previous = chat.File.Exchanges[index-1].Answer
	}
	var answered history.Start
	if anchor := cmp.Or(exchange.Answer, previous); anchor != nil {
		start, isStored := c.session.TurnStart(anchor.Conversation, anchor.Turn)
		answered = start
		// In older files, the answer to a bare /compact is no turn, and carries the marker of the turn before it.
		hasOwnTurn := exchange.Answer != nil && (previous == nil || previous.Turn != anchor.Turn)
		switch {
		case isStored && hasOwnTurn:
			req.ConversationID, req.ReplaceTurnID = anchor.Conversation, anchor.Turn
			// The model and mode are those of the turn before, so that a command taken out of the message stops holding.
			start, _ = c.session.TurnStart(anchor.Conversation, start.Parent)
		case isStored:
			req.ConversationID, req.AfterTurnID = anchor.Conversation, anchor.Turn
		case index > 0:
			earlier := chat.Revision.Text.Slice(0, exchange.Start)
			req.Attachments = []session.Attachment{{Label: "earlier text of this chat file, from an unknown source", Text: earlier}}
		}
		req.Model, req.Mode = start.Model, start.Mode
	}
	said, err := c.withoutInherited(chat, slash.ReadLines(exchange.Message.Text), req, answered)
	req.Commands, req.Typed = &said, true
	return req, err
}

// withoutInherited takes out of a message the grants that came with the file, and tells the user. It leaves one that
// gives no more than the turn has without it, than the settings do, or than the stored turn beside the message had.
func (c *Chats) withoutInherited(chat Chat, said slash.Message, req session.Request, stored history.Start) (slash.Message, error) {
	settings := c.session.Settings()
	byDefault := said.Grants(cmp.Or(agentproto.Mode(settings.Mode), agentproto.ModeAgent), settings.Model)
	for _, grant := range said.Grants(req.Mode, req.Model) {
		if !slices.Contains(byDefault, grant) || !slices.Contains(said.Grants(stored.Mode, stored.Model), grant) || chat.userTyped(grant) {
			continue
		}
		const fix = "Delete it, save the file, and type it again."
		if said.Without(grant).Model != said.Model {
			// Going on would send the message to a model that its author may have meant to avoid.
			return said, errors.New("Nothing was sent, as " + grant + " came with the file. " + fix)
		}
		c.session.Tell(session.LevelWarning, grant+" came with the file, so it was ignored. "+fix)
		said = said.Without(grant)
	}
	return said, nil
}
