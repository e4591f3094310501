package lsp

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"go.lsp.dev/protocol"

	"agent-ls/internal/chatfile"
	"agent-ls/internal/rpc"
	"agent-ls/internal/text"
)

type completionParams struct {
	TextDocument textDocument  `json:"textDocument"`
	Position     text.Position `json:"position"`
}

// completion offers paths after @ and commands after /, in chat files. Elsewhere it may offer a suggestion.
func (s *server) completion(ctx context.Context, params completionParams) (any, error) {
	chat := s.chats.Get(params.TextDocument.URI)
	if !chat.Open {
		return s.suggestionInMenu(params), nil
	}
	list := &protocol.CompletionList{Items: []protocol.CompletionItem{}}
	content := chat.Revision.Text
	cursor := content.Offset(params.Position, s.client.unit)
	line := strings.TrimPrefix(content.Slice(content.LineStart(params.Position.Line), cursor), "\uFEFF")
	word := line[strings.LastIndexAny(line, " \t(")+1:]
	replaced := lspRange(text.Range{Start: content.Position(cursor-len(word), s.client.unit), End: content.Position(cursor, s.client.unit)})
	offer := func(label, insert, detail string, kind protocol.CompletionItemKind) {
		item := protocol.CompletionItem{
			Label: label, Kind: kind, TextEdit: &protocol.TextEdit{Range: replaced, NewText: insert},
			FilterText: protocol.NewOptional(insert), SortText: protocol.NewOptional(fmt.Sprintf("%03d", len(list.Items))),
		}
		if detail != "" {
			item.Detail = protocol.NewOptional(detail)
		}
		list.Items = append(list.Items, item)
	}
	return rpc.Later(func() (any, error) {
		switch {
		case strings.HasPrefix(word, "@"):
			list.IsIncomplete = true
			for _, name := range s.session.CompletePath(ctx, strings.TrimPrefix(word[1:], `"`)) {
				// A line break in a file's name would type a command for the user.
				if strings.ContainsFunc(name, unicode.IsControl) {
					continue
				}
				kind := protocol.CompletionItemKindFile
				if strings.HasSuffix(name, "/") {
					kind = protocol.CompletionItemKindFolder
				}
				offer(name, chatfile.Mention(name), "", kind)
			}
		case line == "/model "+word:
			for _, model := range s.session.Models(ctx).Models {
				offer(model.ID, model.ID, "", protocol.CompletionItemKindValue)
			}
		case line == word && strings.HasPrefix(word, "/"):
			for _, command := range s.session.Commands(ctx) {
				offer("/"+command.Name, "/"+command.Name, command.Description, protocol.CompletionItemKindKeyword)
			}
		}
		return list, nil
	}), nil
}
