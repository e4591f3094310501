package lsp

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"go.lsp.dev/protocol"

	"agent-ls/agent"
	"agent-ls/internal/agentproto"
	"agent-ls/internal/chatfile"
	"agent-ls/internal/rpc"
)

// send answers a message of a chat file: the draft, an earlier one that was edited, or for a retry the last.
func (s *server) send(args commandArgs, retry bool) error {
	chat := s.chats.state(args.URI)
	if !chat.open {
		return rpc.InvalidParams("uri must name an open *.chat.md file")
	}
	index, err := chooseMessage(chat.file, args, retry)
	if err != nil {
		s.client.tell(protocol.MessageTypeWarning, err.Error())
		return nil
	}
	content, exchange := chat.revision.Text.String(), chat.file.Exchanges[index]
	prompt := chatfile.ReadPrompt(exchange.Message.Text)
	// A model or a mode is stored with a turn, so it cannot be set without one.
	if prompt.Text == "" && prompt != (chatfile.Prompt{Compact: true}) {
		s.client.tell(protocol.MessageTypeInfo, "Write a message below the command, and send both.")
		return nil
	}
	writer, err := s.newChatWriter(args.URI, chat.revision, chatfile.PlaceAfter(content, chat.file, index), exchange.Message.Text)
	if err != nil {
		s.client.tell(protocol.MessageTypeWarning, err.Error())
		return nil
	}
	if slices.ContainsFunc(chat.file.Exchanges[:index], chatfile.Exchange.Edited) {
		s.client.tell(protocol.MessageTypeInfo, "An earlier message was edited, but the model has it as it was sent. Send with the cursor in it to go on from there.")
	}
	s.inBackground(func() error {
		return writer.run(func(ctx context.Context) error {
			req := s.requestFor(chat, index, prompt)
			if prompt.Compact {
				if err := s.compactChat(ctx, writer, req); err != nil || req.Message == "" {
					return err
				}
			}
			return writer.chat(ctx, req)
		})
	})
	return nil
}

func chooseMessage(file chatfile.File, args commandArgs, retry bool) (int, error) {
	if file.Problem != nil {
		return 0, errors.New("Nothing was sent. " + file.Problem.Message)
	}
	draft := len(file.Exchanges) - 1
	if retry && draft > 0 {
		return draft - 1, nil
	}
	for i := draft - 1; i >= 0 && args.Range != nil; i-- {
		if line := args.Range.Start.Line; line >= file.Exchanges[i].Line && line < file.Exchanges[i].Answer.Line && file.Exchanges[i].Edited() {
			return i, nil
		}
	}
	if file.Exchanges[draft].Message.Text != "" {
		return draft, nil
	}
	if edited := slices.IndexFunc(file.Exchanges, chatfile.Exchange.Edited); edited >= 0 {
		return edited, nil
	}
	return 0, errors.New("Write a message at the end of the file first.")
}

// requestFor finds the stored turn that a message follows or replaces. Model and mode come from
// that turn, never from the file's earlier text, so a file from elsewhere grants nothing.
func (s *server) requestFor(chat chatState, index int, prompt chatfile.Prompt) agent.Request {
	req, exchange := agent.Request{Message: prompt.Text}, chat.file.Exchanges[index]
	anchor, granted := exchange.Answer, chat.file.Grants() > chat.inherited
	if anchor == nil && index > 0 {
		anchor = chat.file.Exchanges[index-1].Answer
	}
	if anchor != nil {
		start, known := s.agent.TurnStart(anchor.Conversation, anchor.Turn)
		granted = granted || start.Mode == agentproto.ModeAutoEdit
		// The note of a compaction stands for no turn of its own.
		isNote := index > 0 && chat.file.Exchanges[index-1].Answer.Turn == anchor.Turn
		switch {
		case known && exchange.Answer != nil && !isNote:
			req.ConversationID, req.ReplaceTurnID = anchor.Conversation, anchor.Turn
			// A command that was taken out of the message no longer holds.
			start, _ = s.agent.TurnStart(anchor.Conversation, start.Parent)
		case known:
			req.ConversationID, req.AfterTurnID = anchor.Conversation, anchor.Turn
		case index > 0:
			earlier := chat.revision.Text.Slice(0, exchange.Start)
			req.Attachments = []agent.Attachment{{Label: "earlier text of this chat file, from an unknown source", Text: earlier}}
		}
		req.Model, req.Mode = start.Model, start.Mode
	}
	if prompt.Mode == agentproto.ModeAutoEdit && !granted {
		prompt.Mode = ""
		s.client.tell(protocol.MessageTypeWarning, "/auto-edit came with the file, so it was ignored. Delete it and type it again to turn it on.")
	}
	req.Model, req.Mode = cmp.Or(prompt.Model, req.Model), cmp.Or(prompt.Mode, req.Mode)
	return req
}

// compactChat summarizes what comes before the message, which need not be the conversation's latest branch.
func (s *server) compactChat(ctx context.Context, writer *chatWriter, req agent.Request) error {
	replaced, _ := s.agent.TurnStart(req.ConversationID, req.ReplaceTurnID)
	turnID := cmp.Or(req.AfterTurnID, replaced.Parent)
	if turnID == "" {
		return errors.New("There is nothing to compact yet. Remove /compact.")
	}
	writer.job.report("Compacting")
	if err := s.agent.Compact(ctx, req.ConversationID, turnID); err != nil || req.Message != "" {
		return err
	}
	writer.add(agentproto.Event{Type: agentproto.EventStart, ConversationID: req.ConversationID, TurnID: turnID, Model: req.Model, Mode: req.Mode})
	writer.add(agentproto.Event{Type: agentproto.EventDone, Message: "Compacted the conversation."})
	return nil
}
