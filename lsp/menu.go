package lsp

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/rpc"
	"agent-ls/internal/text"
	"agent-ls/internal/text/source"
	"agent-ls/internal/workspace"
)

// The menu is built on the read loop, so it may not touch the disk. Only the undo actions are added later, off that loop.

// automaticTrigger is the triggerKind of a request that the editor made by itself, as the cursor moved.
const automaticTrigger = 2

type codeActionParams struct {
	TextDocument textDocument `json:"textDocument"`
	Range        text.Range   `json:"range"`
	Context      struct {
		Diagnostics []agentproto.Diagnostic `json:"diagnostics"`
		Only        []string                `json:"only"`
		TriggerKind int                     `json:"triggerKind"`
	} `json:"context"`
}

// action is an entry of the menu.
type action struct {
	title, command string
	kind           protocol.CodeActionKind
	args           commandArgs
}

func (a action) asCommand() protocol.Command {
	return protocol.Command{Title: "Agent: " + plain(a.title), Command: a.command, Arguments: []protocol.LSPAny{encode(a.args)}}
}

func (s *server) codeActions(_ context.Context, params codeActionParams) (any, error) {
	// VS Code asks after each move of the cursor, which shows what the user is looking at.
	s.docs.Visit(params.TextDocument.URI, params.Range.Start)
	here := commandArgs{URI: params.TextDocument.URI, Range: &params.Range}
	urgent := s.urgentActions(here, params.Context.Diagnostics)
	// The other actions apply everywhere. Offering them unasked would make a light bulb follow the cursor.
	if params.Context.TriggerKind == automaticTrigger {
		return s.encodeMenu(urgent, params), nil
	}
	aboutHere, general := s.actionsAbout(here), s.generalActions(here)
	return rpc.Later(func() (any, error) {
		s.session.RefreshUndoState()
		return s.encodeMenu(slices.Concat(urgent, aboutHere, s.undoActions(here), general), params), nil
	}), nil
}

func (s *server) encodeMenu(actions []action, params codeActionParams) []any {
	menu := []any{}
	for _, a := range actions {
		wanted := func(only string) bool { return string(a.kind) == only || strings.HasPrefix(string(a.kind), only+".") }
		if len(params.Context.Only) > 0 && !slices.ContainsFunc(params.Context.Only, wanted) {
			continue
		}
		command := a.asCommand()
		if !s.client.takesActionLiterals {
			menu = append(menu, &command)
			continue
		}
		literal := &protocol.CodeAction{Title: command.Title, Command: command}
		if a.kind != "" {
			literal.Kind = &a.kind
		}
		menu = append(menu, literal)
	}
	return menu
}

// urgentActions answer a question, or deal with a finding, a diagnostic or an instruction at the cursor.
func (s *server) urgentActions(here commandArgs, diagnostics []agentproto.Diagnostic) []action {
	menu := s.questionActions(here.URI)
	if doc := s.docs.Latest(here.URI); doc != nil && !workspace.IsChat(here.URI) {
		menu = append(menu, s.findingActions(here)...)
		menu = append(menu, s.quickFixes(here, doc.Text, diagnostics)...)
	}
	return menu
}

// actionsAbout concern the chat or the selection.
func (s *server) actionsAbout(here commandArgs) []action {
	menu := s.turnActions(here)
	if doc := s.docs.Latest(here.URI); doc != nil && !workspace.IsChat(here.URI) {
		menu = append(menu, s.selectionActions(here, doc.Text)...)
	}
	return menu
}

func (s *server) generalActions(here commandArgs) []action {
	menu := s.shellJobActions()
	if len(s.ws.Folders()) == 0 {
		return menu
	}
	if workspace.IsChat(here.URI) {
		return append(menu, action{title: "New chat", command: commandNewChat})
	}
	return append(menu, action{title: "New chat", command: commandNewChat}, action{title: "Open the last chat", command: commandOpenChat})
}

func (s *server) questionActions(docURI string) (menu []action) {
	pending := s.session.Questions()
	for _, q := range pending {
		// Where the question is not in view, the title has to say what is being allowed.
		about := ""
		if _, shownHere := s.placesOf(q)[docURI]; !shownHere || len(pending) > 1 {
			about = " (" + text.Cut(q.Summary, 80) + ")"
		}
		for _, decision := range []agentproto.Decision{agentproto.Allow, agentproto.Deny, agentproto.AllowConversation, agentproto.AllowAlways} {
			if slices.Contains(q.Decisions, decision) {
				args := commandArgs{Question: q.ID, Decision: decision}
				menu = append(menu, action{decisionTitles[decision] + about, commandAnswer, protocol.CodeActionKindQuickFix, args})
			}
		}
		if !q.IsShownIn(docURI) && len(s.ws.Folders()) > 0 {
			args := commandArgs{Question: q.ID}
			menu = append(menu, action{"Show the question" + about, commandShowQuestion, protocol.CodeActionKindQuickFix, args})
		}
	}
	return menu
}

// quickFixes offers to carry out an ai: comment, and to fix what other language servers report here.
func (s *server) quickFixes(here commandArgs, content text.Rope, diagnostics []agentproto.Diagnostic) (menu []action) {
	if instruction, _, found := source.InstructionIn(content, *here.Range); found {
		menu = append(menu, action{`Do "` + shorten(instruction.Text) + `"`, commandInstruction, protocol.CodeActionKindQuickFix, here})
	}
	here.Diagnostics = slices.DeleteFunc(diagnostics, func(d agentproto.Diagnostic) bool { return d.Source == diagnosticSource })
	if len(here.Diagnostics) > 0 {
		menu = append(menu, action{`Fix "` + shorten(string(here.Diagnostics[0].Message)) + `"`, commandFix, protocol.CodeActionKindQuickFix, here})
	}
	return menu
}

func shorten(s string) string { return text.Shorten(s, 60) }

func (s *server) turnActions(here commandArgs) (menu []action) {
	chat := s.chats.Get(here.URI)
	if chat.Open && chat.Job() == nil {
		if chat.EndsInPlan() {
			menu = append(menu, action{title: "Go ahead with the plan", command: commandGoAhead, args: here})
		}
		menu = append(menu, action{title: "Send", command: commandSend, args: here})
		if chat.File.LastAnswer() != nil {
			menu = append(menu, action{title: "Retry", command: commandRetry, args: here})
		}
	}
	if len(s.session.Jobs()) > 0 {
		menu = append(menu, action{title: "Stop", command: commandStop, args: here})
	}
	return menu
}

func (s *server) undoActions(here commandArgs) (menu []action) {
	if override := s.session.RevertAnyway(); override != nil {
		menu = append(menu, action{title: "Revert anyway", command: commandUndo, args: commandArgs{Override: override}})
	}
	if s.session.CanUndo() {
		menu = append(menu, action{title: "Undo the last turn", command: commandUndo, args: here})
	}
	if s.session.CanRedo() {
		menu = append(menu, action{title: "Redo", command: commandRedo, args: here})
	}
	return menu
}

func (s *server) selectionActions(here commandArgs, content text.Rope) []action {
	menu := []action{
		{"Explain", commandExplain, "", here},
		{"Refactor", commandRefactor, protocol.CodeActionKindRefactorRewrite, here},
		{"Add documentation", commandDocument, protocol.CodeActionKindRefactorRewrite, here},
	}
	settings := s.session.Settings()
	for _, name := range slices.Sorted(maps.Keys(settings.Actions)) {
		own := here
		own.Action = name
		menu = append(menu, action{shorten(cmp.Or(settings.Actions[name].Title, name)), commandOwn, "", own})
	}
	if len(s.ws.Folders()) == 0 {
		return menu
	}
	menu = append(menu, action{"Write tests", commandTest, "", here}, action{"Add to chat", commandAddToChat, "", here})
	if term := s.searchTerm(content, *here.Range); term != "" {
		menu = append(menu, action{`Search the workspace for "` + shorten(term) + `"`, commandSearch, "", here})
	}
	return append(menu, action{"List this file's folder", commandListFolder, "", here})
}

// codeLenses offers a chat file's actions above the place to type.
func (s *server) codeLenses(_ context.Context, params documentParams) (any, error) {
	lenses := []protocol.CodeLens{}
	chat := s.chats.Get(params.TextDocument.URI)
	if !chat.Open {
		return lenses, nil
	}
	line := chat.File.Exchanges[len(chat.File.Exchanges)-1].Line
	here := commandArgs{URI: params.TextDocument.URI}
	for _, a := range slices.Concat(s.questionActions(here.URI), s.turnActions(here), s.undoActions(here)) {
		lenses = append(lenses, protocol.CodeLens{Range: s.client.lineRange(chat.Revision.Text, line), Command: a.asCommand()})
	}
	return lenses, nil
}

func (s *server) refreshLenses() {
	if !s.client.refreshesLenses || !slices.ContainsFunc(s.docs.OpenURIs(), workspace.IsChat) {
		return
	}
	s.session.Go(func() {
		ctx, cancel := context.WithTimeout(s.session.Context(), displayTimeout)
		defer cancel()
		_ = s.conn.Call(ctx, protocol.MethodWorkspaceCodeLensRefresh, nil, nil)
	})
}
