package lsp

import (
	"context"
	"slices"

	"go.lsp.dev/protocol"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/rpc"
	"agent-ls/internal/store/journal"
	"agent-ls/internal/text"
)

const (
	commandExplain      = "agent-ls.explain"
	commandFix          = "agent-ls.fix"
	commandRefactor     = "agent-ls.refactor"
	commandDocument     = "agent-ls.document"
	commandTest         = "agent-ls.test"
	commandInstruction  = "agent-ls.instruction"
	commandOwn          = "agent-ls.action"
	commandAddToChat    = "agent-ls.addToChat"
	commandNewChat      = "agent-ls.newChat"
	commandOpenChat     = "agent-ls.openChat"
	commandSend         = "agent-ls.send"
	commandRetry        = "agent-ls.retry"
	commandAnswer       = "agent-ls.answer"
	commandShowQuestion = "agent-ls.showQuestion"
	commandStop         = "agent-ls.stop"
	commandUndo         = "agent-ls.undo"
	commandRedo         = "agent-ls.redo"
	commandSearch       = "agent-ls.search"
	commandListFolder   = "agent-ls.listFolder"
	commandCallTool     = "agent-ls.callTool"
)

var commandIDs = []string{
	commandExplain, commandFix, commandRefactor, commandDocument, commandTest, commandInstruction, commandOwn,
	commandAddToChat, commandNewChat, commandOpenChat, commandSend, commandRetry, commandAnswer, commandShowQuestion,
	commandStop, commandUndo, commandRedo, commandSearch, commandListFolder, commandCallTool,
}

// commandArgs is the one argument of every command but agent-ls.callTool.
type commandArgs struct {
	URI         string                  `json:"uri,omitzero"`
	Range       *text.Range             `json:"range,omitzero"`
	Diagnostics []agentproto.Diagnostic `json:"diagnostics,omitempty"`
	// Action names one of the user's own.
	Action   string              `json:"action,omitzero"`
	Question string              `json:"question,omitzero"`
	Decision agentproto.Decision `json:"decision,omitzero"`
	Feedback string              `json:"feedback,omitzero"`
}

type executeCommandParams struct {
	Command   string            `json:"command"`
	Arguments []json.RawMessage `json:"arguments"`
}

// executeCommand answers at once while the work goes on, as Emacs freezes until it has an answer.
func (s *server) executeCommand(ctx context.Context, params executeCommandParams) (any, error) {
	if !slices.Contains(commandIDs, params.Command) {
		return nil, rpc.InvalidParams("there is no command %q", params.Command)
	}
	s.typing.forget()
	argument := append(params.Arguments, nil)[0]
	if params.Command == commandCallTool {
		return s.callToolCommand(ctx, argument)
	}
	args, err := rpc.Decode[commandArgs](argument)
	if err != nil {
		return nil, err
	}
	switch params.Command {
	case commandNewChat:
		s.inBackground(s.newChat)
	case commandOpenChat:
		s.inBackground(s.openLastChat)
	case commandSend, commandRetry:
		return nil, s.send(args, params.Command == commandRetry)
	case commandAnswer, commandShowQuestion:
		s.answerOrShow(args, params.Command == commandShowQuestion)
	case commandStop:
		s.stop(args.URI)
	case commandUndo:
		s.restoreAndTell(args.URI, journal.Undo)
	case commandRedo:
		s.restoreAndTell(args.URI, journal.Redo)
	default:
		return nil, s.actOnSelection(params.Command, args)
	}
	return nil, nil
}

func (s *server) answerOrShow(args commandArgs, show bool) {
	switch q := s.questions.find(args.Question); {
	case q == nil:
		s.client.tell(protocol.MessageTypeInfo, "That question is no longer open.")
	case show:
		s.inBackground(func() error { return s.showQuestion(q) })
	default:
		q.settle(agentproto.Answer{Decision: args.Decision, Feedback: args.Feedback})
	}
}

// stop ends a chat file's own turn, and from anywhere else all of them.
func (s *server) stop(docURI string) {
	if writer := s.chats.state(docURI).writer; writer != nil {
		writer.job.cancel()
		return
	}
	for _, j := range s.jobs.list() {
		j.cancel()
	}
}
