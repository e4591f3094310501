package lsp

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"agent-ls/internal/rpc"
	"agent-ls/internal/text"
	"agent-ls/internal/text/markdown"
	"agent-ls/internal/text/source"
	"agent-ls/internal/workspace"
)

// target is what a command on a selection applies to.
type target struct {
	commandArgs
	content text.Rope
	// selection is the command's range or, where that is only a cursor, the block of code around it.
	selection workspace.Selection
}

// onSelection makes a command that needs an open document and a range.
func onSelection(act func(*server, target) error) commandFunc {
	return withArgs(func(s *server, args commandArgs) error {
		doc := s.docs.Latest(args.URI)
		if doc == nil || args.Range == nil {
			return rpc.InvalidParams("this command needs the uri of an open document, and a range")
		}
		chosen := *args.Range
		if s.isCursor(doc.Text, chosen) {
			chosen = source.BlockAt(doc.Text, chosen.Start.Line)
		}
		return act(s, target{args, doc.Text, s.ws.Select(args.URI, &chosen)})
	})
}

// discusses makes a command that asks about the selection in a new chat file.
func discusses(prompt string) commandFunc {
	return onSelection(func(s *server, t target) error { return s.discuss(t, prompt) })
}

// rewrites makes a command that changes the selection in place.
func rewrites(prompt string) commandFunc {
	return onSelection(func(s *server, t target) error { return s.rewrite(t.selection, prompt, "") })
}

func (s *server) discuss(t target, prompt string) error {
	s.session.GoAndReport(func() error { return s.chats.Discuss(t.selection, prompt) })
	return nil
}

func (s *server) rewrite(selection workspace.Selection, prompt, instruction string) error {
	s.session.GoAndReport(func() error { return s.chats.Rewrite(selection, prompt, instruction) })
	return nil
}

func (s *server) addToChat(t target) error {
	s.session.GoAndReport(func() error { return s.chats.AddSelection(t.selection) })
	return nil
}

// runOwnAction runs an action from the settings. That may come from a repository, so choosing it is no consent to any change.
func (s *server) runOwnAction(t target) error {
	own, found := s.session.Settings().Actions[t.Action]
	if !found {
		return rpc.InvalidParams("the settings have no action %q", t.Action)
	}
	return s.discuss(t, own.Prompt)
}

func (s *server) fixDiagnostics(t target) error {
	var lines []string
	for _, d := range t.Diagnostics {
		lines = append(lines, fmt.Sprintf("line %d: %s", d.Range.Start.Line+1, d.Message))
	}
	prompt := "Fix what the editor reports in this code:\n\n" + markdown.Quote("text", strings.Join(lines, "\n"))
	return s.rewrite(t.selection, prompt, "")
}

// carryOutInstruction does what an ai: comment says, to the block that the comment is in.
func (s *server) carryOutInstruction(t target) error {
	instruction, line, found := source.InstructionIn(t.content, *t.Range)
	if !found {
		return errors.New("There is no longer an ai: comment there.")
	}
	block := instruction.Subject(t.content, line)
	prompt := fmt.Sprintf("Carry out the instruction in the comment on line %d: %s", line+1, instruction.Text)
	return s.rewrite(s.ws.Select(t.URI, &block), prompt, instruction.Comment)
}

func (s *server) searchWorkspace(t target) error {
	s.chats.RunTool("file_search", string(encode(map[string]any{"pattern": s.searchTerm(t.content, *t.Range), "literal": true})))
	return nil
}

func (s *server) listFolder(t target) error {
	name, _ := workspace.FilePath(t.URI)
	s.chats.RunTool("directory_list", string(encode(map[string]any{"path": path.Dir(filepath.ToSlash(name))})))
	return nil
}
