package lsp

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"agent-ls/agent"
	"agent-ls/internal/agentproto"
	"agent-ls/internal/chatfile"
	"agent-ls/internal/rpc"
	"agent-ls/internal/text"
	"agent-ls/internal/text/markdown"
	"agent-ls/internal/workspace"
)

// A larger selection is named in a chat file, not quoted.
const maxQuotedBytes = 16 << 10

func (s *server) actOnSelection(command string, args commandArgs) error {
	doc := s.ws.Latest(args.URI)
	if doc == nil || args.Range == nil {
		return rpc.InvalidParams("%s needs the uri of an open document, and a range", command)
	}
	chosen := *args.Range
	if s.isCursor(doc.Text, chosen) {
		chosen = blockAt(doc.Text, chosen.Start.Line)
	}
	selection := s.ws.Select(args.URI, &chosen)
	switch command {
	case commandSearch:
		s.showToolResult("file_search", map[string]any{"pattern": s.searchTerm(doc.Text, *args.Range), "literal": true})
	case commandListFolder:
		name, _ := workspace.FilePath(args.URI)
		s.showToolResult("directory_list", map[string]any{"path": path.Dir(filepath.ToSlash(name))})
	case commandAddToChat:
		s.inBackground(func() error { return s.addToChat(selection) })
	case commandExplain:
		s.discuss(selection, "Explain this code.")
	case commandTest:
		s.discuss(selection, "Write tests for this code, in the place and the style of the project's other tests.")
	case commandOwn:
		settings, _ := s.currentSettings()
		own, found := settings.Actions[args.Action]
		if !found {
			return rpc.InvalidParams("the settings have no action %q", args.Action)
		}
		// It may come from a repository, so choosing it is no consent to any change.
		s.discuss(selection, own.Prompt)
	case commandRefactor:
		s.rewrite(selection, "Refactor this code to be simpler and clearer. Keep its behaviour and its interface.", "")
	case commandDocument:
		s.rewrite(selection, "Add documentation comments to this code, in the language's usual style. Change nothing else.", "")
	case commandFix:
		s.rewrite(selection, fixPrompt(args.Diagnostics), "")
	case commandInstruction:
		return s.carryOutInstruction(args, doc.Text)
	}
	return nil
}

func fixPrompt(diagnostics []agentproto.Diagnostic) string {
	var lines []string
	for _, d := range diagnostics {
		lines = append(lines, fmt.Sprintf("line %d: %s", d.Range.Start.Line+1, d.Message))
	}
	return "Fix what the editor reports in this code:\n\n" + markdown.Quote("text", strings.Join(lines, "\n"))
}

func (s *server) carryOutInstruction(args commandArgs, content text.Rope) error {
	instruction, line, found := instructionIn(content, *args.Range)
	if !found {
		return errors.New("There is no longer an ai: comment there.")
	}
	lastLine := line + strings.Count(instruction.Comment, "\n")
	// A comment that stands alone is about the block below it.
	block := blockAt(content, line)
	if block.End.Line <= lastLine+1 && strings.TrimSpace(strings.Join(linesOf(content, block.Start.Line, block.End.Line), "")) == instruction.Comment {
		block.End = blockAt(content, lastLine+1).End
	}
	block.End.Line = max(block.End.Line, lastLine+1)
	prompt := fmt.Sprintf("Carry out the instruction in the comment on line %d: %s", line+1, instruction.Text)
	s.rewrite(s.ws.Select(args.URI, &block), prompt, instruction.Comment)
	return nil
}

// around attaches the selection's file for context, unless that would take a second question.
func (s *server) around(selection workspace.Selection) []agent.Attachment {
	if p, err := s.ws.ResolveDocument(selection.URI); err != nil || !s.agent.MayQuote(p) {
		return nil
	}
	return []agent.Attachment{{Document: s.ws.Select(selection.URI, nil)}}
}

// reference puts a selection into a message: quoted, or as an @ mention where it must ask first or is large.
func (s *server) reference(selection workspace.Selection) (string, error) {
	span, err := s.ws.SpanOf(selection)
	if err != nil {
		return "", err
	}
	selected := strings.TrimRight(span.Text[span.Start:span.End], "\r\n")
	first := strings.Count(span.Text[:span.Start], "\n") + 1
	lines := fmt.Sprintf("%d-%d", first, first+strings.Count(selected, "\n"))
	if !s.agent.MayQuote(span.Path) || len(selected) > maxQuotedBytes && span.Path.Rel() != "" {
		return mention(span.Path.Name) + ":" + lines, nil
	}
	language := strings.Trim(path.Ext(span.Path.Name), ".`")
	return fmt.Sprintf("%q, lines %s:\n\n%s", span.Path.Name, lines, markdown.Quote(language, text.Printable(selected))), nil
}

func mention(name string) string {
	if strings.ContainsAny(name, " \t") {
		return `@"` + name + `"`
	}
	return "@" + name
}

// discuss asks about a selection in a new chat file.
func (s *server) discuss(selection workspace.Selection, prompt string) {
	s.inBackground(func() error {
		reference, err := s.reference(selection)
		if err != nil {
			return err
		}
		req := agent.Request{Message: chatfile.Inert(prompt) + "\n\n" + chatfile.Inert(reference), Attachments: s.around(selection)}
		if len(s.ws.Folders()) == 0 {
			return s.runUnwatched(req, "")
		}
		return s.askInNewChat(prompt, req)
	})
}

// rewrite changes a selection in place. Choosing the action is the consent for that range, and for nothing else.
func (s *server) rewrite(selection workspace.Selection, prompt, instruction string) {
	s.inBackground(func() error {
		return s.runUnwatched(agent.Request{Message: prompt, Attachments: s.around(selection), EditRange: &selection, Instruction: instruction}, prompt)
	})
}

// runUnwatched runs a turn with no chat file. If its answer turns out to be prose, that opens in one.
func (s *server) runUnwatched(req agent.Request, title string) error {
	ctx, job := s.startJob(s.life, nil)
	defer job.end()
	message := chatfile.Inert(req.Message)
	transcript, model := chatfile.NewTranscript(message), ""
	req.Ask = s.ask
	req.Emit = func(event agentproto.Event) {
		if event.Type == agentproto.EventStart {
			model = event.Model
		}
		transcript.Add(event)
		job.follow(event)
		// The last message names what is unsaved, and a second would make Neovim wait for a key.
		if !strings.HasPrefix(event.Message, agentproto.UnsavedNotice) {
			s.tellWarning(event)
		}
	}
	result, err := s.agent.Chat(ctx, req)
	// Helix clears its status line when progress ends, so that comes before the last message.
	job.end()
	switch {
	case err != nil:
		return err
	case len(result.Changes) > 0 || result.StopReason == agentproto.StopDenied:
		// Neovim waits for a key after a message that is wider than its window.
		s.client.tell(protocol.MessageTypeInfo, fmt.Sprintf("%s changed %s.", model, s.changedFiles(result.Changes)))
		return nil
	case len(s.ws.Folders()) == 0:
		s.client.tell(protocol.MessageTypeInfo, result.Text)
		return nil
	}
	docURI, err := s.createAnsweredChat(title, message, transcript)
	if err == nil {
		s.showChat(docURI)
	}
	return err
}

func (s *server) changedFiles(changes []agentproto.Change) string {
	var names []string
	unsaved := s.ws.Unsaved()
	for _, c := range changes {
		name := baseNames([]string{c.URI})
		if slices.ContainsFunc(unsaved, func(b workspace.Buffer) bool { return b.URI == c.URI }) {
			name += " (unsaved)"
		}
		names = append(names, name)
	}
	return cmp.Or(workspace.ListNames(names), "nothing")
}
