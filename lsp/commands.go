package lsp

import (
	"cmp"
	"context"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/chatfile"
	"agent-ls/internal/json"
	"agent-ls/internal/rpc"
	"agent-ls/internal/session"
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
	commandGoAhead      = "agent-ls.goAhead"
	commandAnswer       = "agent-ls.answer"
	commandShowQuestion = "agent-ls.showQuestion"
	commandStop         = "agent-ls.stop"
	commandUndo         = "agent-ls.undo"
	commandRedo         = "agent-ls.redo"
	commandFixFinding   = "agent-ls.fixFinding"
	commandDismiss      = "agent-ls.dismissFinding"
	commandSearch       = "agent-ls.search"
	commandListFolder   = "agent-ls.listFolder"
	commandCallTool     = "agent-ls.callTool"
	commandShowShellJob = "agent-ls.showShellJob"
	commandOpenShellJob = "agent-ls.openShellJob"
	commandStopShellJob = "agent-ls.stopShellJob"
)

// commands holds what each command of workspace/executeCommand does.
var commands = map[string]commandFunc{
	commandExplain:      discusses("Explain this code."),
	commandTest:         discusses("Write tests for this code, in the place and the style of the project's other tests."),
	commandRefactor:     rewrites("Refactor this code to be simpler and clearer. Keep its behaviour and its interface."),
	commandDocument:     rewrites("Add documentation comments to this code, in the language's usual style. Change nothing else."),
	commandFix:          onSelection((*server).fixDiagnostics),
	commandInstruction:  onSelection((*server).carryOutInstruction),
	commandOwn:          onSelection((*server).runOwnAction),
	commandAddToChat:    onSelection((*server).addToChat),
	commandSearch:       onSelection((*server).searchWorkspace),
	commandListFolder:   onSelection((*server).listFolder),
	commandNewChat:      inBackground(func(s *server, _ commandArgs) error { return s.chats.OpenNew() }),
	commandOpenChat:     inBackground(func(s *server, _ commandArgs) error { return s.chats.OpenLast() }),
	commandSend:         inChat(func(s *server, chat chatfile.Chat, args commandArgs) { s.chats.Send(args.URI, chat, args.Range) }),
	commandRetry:        inChat(func(s *server, chat chatfile.Chat, args commandArgs) { s.chats.Retry(args.URI, chat) }),
	commandGoAhead:      inBackground(func(s *server, args commandArgs) error { return s.chats.GoAhead(args.URI) }),
	commandAnswer:       onQuestion((*server).answerQuestion),
	commandShowQuestion: onQuestion((*server).showQuestion),
	commandStop:         withArgs((*server).stop),
	commandUndo:         restoreCommand((*session.Session).Undo, "undo"),
	commandRedo:         restoreCommand((*session.Session).Redo, "redo"),
	commandFixFinding:   withArgs((*server).fixFinding),
	commandDismiss:      withArgs((*server).dismissFinding),
	commandCallTool:     (*server).callToolCommand,
	commandShowShellJob: inBackground((*server).showShellJobCommand),
	commandOpenShellJob: inBackground((*server).openShellJobCommand),
	commandStopShellJob: inBackground((*server).stopShellJobCommand),
}

// commandFunc runs on the read loop. It must answer soon and leave long work to the background, as Emacs
// freezes until a command is answered.
type commandFunc func(s *server, ctx context.Context, argument json.RawMessage) (any, error)

// commandArgs is the one argument of every command but agent-ls.callTool.
type commandArgs struct {
	URI         string                  `json:"uri,omitzero"`
	Range       *text.Range             `json:"range,omitzero"`
	Diagnostics []agentproto.Diagnostic `json:"diagnostics,omitempty"`
	// Action names one of the actions in the user's settings.
	Action   string              `json:"action,omitzero"`
	Question string              `json:"question,omitzero"`
	Decision agentproto.Decision `json:"decision,omitzero"`
	Feedback string              `json:"feedback,omitzero"`
	// Finding is the id of a finding of /review.
	Finding string `json:"finding,omitzero"`
	// Job is the id of a shell job, and Port one of its ports.
	Job  string `json:"job,omitzero"`
	Port int    `json:"port,omitzero"`
	// Override is set on Revert anyway, and selects the conflicts to undo.
	Override *agentproto.ChangesParams `json:"override,omitzero"`
}

type executeCommandParams struct {
	Command   string            `json:"command"`
	Arguments []json.RawMessage `json:"arguments"`
}

func (s *server) executeCommand(ctx context.Context, params executeCommandParams) (any, error) {
	run, found := commands[params.Command]
	if !found {
		return nil, rpc.InvalidParams("there is no command %q", params.Command)
	}
	s.typing.Forget()
	var argument json.RawMessage
	if len(params.Arguments) > 0 {
		argument = params.Arguments[0]
	}
	return run(s, ctx, argument)
}

// withArgs makes a command that takes commandArgs and has no result.
func withArgs(run func(*server, commandArgs) error) commandFunc {
	return func(s *server, _ context.Context, argument json.RawMessage) (any, error) {
		args, err := rpc.Decode[commandArgs](argument)
		if err != nil {
			return nil, err
		}
		return nil, run(s, args)
	}
}

// inBackground makes a command that is answered before its work is done. A failure is shown as a message.
func inBackground(work func(*server, commandArgs) error) commandFunc {
	return withArgs(func(s *server, args commandArgs) error {
		s.session.GoAndReport(func() error { return work(s, args) })
		return nil
	})
}

// inChat makes a command for an open chat file. It gets the file as it was when the user chose the command, and
// runs off the read loop, as it may read the stored conversation.
func inChat(run func(*server, chatfile.Chat, commandArgs)) commandFunc {
	return func(s *server, _ context.Context, argument json.RawMessage) (any, error) {
		args, err := rpc.Decode[commandArgs](argument)
		if err != nil {
			return nil, err
		}
		chat := s.chats.Get(args.URI)
		if !chat.Open {
			return nil, rpc.InvalidParams("uri must name an open *.chat.md file")
		}
		return rpc.Later(func() (any, error) {
			run(s, chat, args)
			return nil, nil
		}), nil
	}
}

// onQuestion makes a command about a pending question.
func onQuestion(run func(*server, *session.Question, commandArgs)) commandFunc {
	return withArgs(func(s *server, args commandArgs) error {
		if question := s.session.Question(args.Question); question != nil {
			run(s, question, args)
		} else {
			s.Tell(session.LevelInfo, "That question is no longer open.")
		}
		return nil
	})
}

func (s *server) answerQuestion(question *session.Question, args commandArgs) {
	question.Answer(agentproto.Answer{Decision: args.Decision, Feedback: args.Feedback})
}

func (s *server) showQuestion(question *session.Question, _ commandArgs) {
	s.session.GoAndReport(func() error { return s.chats.ShowQuestion(question.Question) })
}

// stop cancels a chat file's own job. From any other place it cancels every job.
func (s *server) stop(args commandArgs) error {
	jobs := s.session.Jobs()
	if own := s.chats.Get(args.URI).Job(); own != nil {
		jobs = []*session.Job{own}
	}
	for _, job := range jobs {
		job.Cancel()
	}
	return nil
}

// callToolCommand shows a tool's result to the user. A quick tool's result is also the command's.
func (s *server) callToolCommand(ctx context.Context, argument json.RawMessage) (any, error) {
	const quick = 250 * time.Millisecond
	params, err := rpc.Decode[agentproto.CallToolParams](argument)
	if err := cmp.Or(err, required("name", params.Name)); err != nil {
		return nil, err
	}
	done := s.chats.RunTool(params.Name, string(params.Arguments))
	return rpc.Later(func() (any, error) {
		select {
		case result := <-done:
			return result, nil
		case <-time.After(quick):
		case <-ctx.Done():
		}
		return nil, nil
	}), nil
}
