package lsp

import (
	"context"
	"strings"
	"unicode"

	"go.lsp.dev/protocol"

	"agent-ls/internal/complete"
	"agent-ls/internal/rpc"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

type inlineCompletionParams struct {
	completionParams
	Context struct {
		// SelectedCompletionInfo is the item that is chosen in an open completion menu.
		SelectedCompletionInfo *struct{ Range text.Range }
	}
}

// inlineCompletion answers with an empty list, never null, where there is no suggestion: Neovim would keep the old one.
func (s *server) inlineCompletion(ctx context.Context, params inlineCompletionParams) (any, error) {
	list := &protocol.InlineCompletionList{Items: []protocol.InlineCompletionItem{}}
	at, open := s.docs.Visit(params.TextDocument.URI, params.Position)
	if !open {
		return list, nil
	}
	start := at.Offset
	// While its menu is open, VS Code shows only a suggestion that starts where the menu's item does.
	if selected := params.Context.SelectedCompletionInfo; selected != nil && selected.Range.Start.Line == params.Position.Line {
		start = min(start, at.Text.Offset(selected.Range.Start, s.client.unit))
	}
	suggest := s.session.Suggest(ctx, complete.Request{Place: at, Recent: s.docs.Recent})
	return rpc.Later(func() (any, error) {
		suggestion, err := suggest()
		if suggestion != "" {
			list.Items = append(list.Items, protocol.InlineCompletionItem{
				InsertText: protocol.String(at.Text.Slice(start, at.Offset) + suggestion), Range: new(s.rangeUpTo(at, start)),
			})
		}
		return list, err
	}), nil
}

func (s *server) checkCompletion(ctx context.Context, _ none) (any, error) {
	return s.session.CheckCompletion(ctx), nil
}

// suggestionInMenu serves an editor that has no inline completion. The list is incomplete while a suggestion may come,
// so that the editor asks again at the next keystroke.
func (s *server) suggestionInMenu(params completionParams) any {
	list := &protocol.CompletionList{Items: []protocol.CompletionItem{}}
	at, open := s.docs.Visit(params.TextDocument.URI, params.Position)
	if !open || s.client.completesInline {
		return list
	}
	suggest := s.session.SuggestAtOnce(complete.Request{Place: at, Recent: s.docs.Recent})
	return rpc.Later(func() (any, error) {
		suggestion, isComing := suggest()
		list.IsIncomplete = isComing || suggestion != ""
		if suggestion != "" {
			list.Items = append(list.Items, s.menuItem(at, suggestion))
		}
		return list, nil
	})
}

// menuItem includes the word before the cursor, by which editors filter their menus.
func (s *server) menuItem(at workspace.Place, suggestion string) protocol.CompletionItem {
	row := at.Text.Position(at.Offset, s.client.unit).Line
	line := at.Text.Slice(at.Text.LineStart(row), at.Offset)
	word := line[len(strings.TrimRightFunc(line, func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) })):]
	inserted := word + suggestion
	label, _, hasMore := strings.Cut(strings.TrimSpace(inserted), "\n")
	if hasMore {
		label += " …"
	}
	// Unlike an inline suggestion, a menu's edit goes into the buffer as it is.
	edit := text.WithEOL(inserted, text.EOL(at.Text.Slice(0, at.Text.LineStart(1))))
	return protocol.CompletionItem{
		Label: label, Kind: protocol.CompletionItemKindText, Detail: protocol.NewOptional("agent-ls suggestion"),
		FilterText: protocol.NewOptional(label), InsertTextMode: protocol.InsertTextModeAsIs,
		TextEdit: &protocol.TextEdit{Range: s.rangeUpTo(at, at.Offset-len(word)), NewText: edit},
	}
}

func (s *server) rangeUpTo(at workspace.Place, start int) protocol.Range {
	return lspRange(text.Range{Start: at.Text.Position(start, s.client.unit), End: at.Text.Position(at.Offset, s.client.unit)})
}
