package lsp

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"

	"go.lsp.dev/protocol"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/chatfile"
	"agent-ls/internal/rpc"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace/pathmatch"
	"agent-ls/internal/workspace/search"
)

const (
	maxCompletions = 100
	maxKnownPaths  = 200_000
	// One walk serves the keystrokes of one path.
	pathCacheLife = 5 * time.Second
)

type completionParams struct {
	TextDocument textDocument  `json:"textDocument"`
	Position     text.Position `json:"position"`
}

// completion offers paths after @ and commands after /, in chat files only.
func (s *server) completion(ctx context.Context, params completionParams) (any, error) {
	list := &protocol.CompletionList{Items: []protocol.CompletionItem{}}
	chat := s.chats.state(params.TextDocument.URI)
	if !chat.open {
		return list, nil
	}
	content := chat.revision.Text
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
			for _, name := range s.matchingPaths(ctx, strings.TrimPrefix(word[1:], `"`)) {
				// A line break in a file's name would type a command for the user.
				if strings.ContainsFunc(name, unicode.IsControl) {
					continue
				}
				kind := protocol.CompletionItemKindFile
				if strings.HasSuffix(name, "/") {
					kind = protocol.CompletionItemKindFolder
				}
				offer(name, mention(name), "", kind)
			}
		case line == "/model "+word:
			for _, model := range s.agent.Models(ctx).Models {
				offer(model.ID, model.ID, "", protocol.CompletionItemKindValue)
			}
		case line == word && strings.HasPrefix(word, "/"):
			for _, command := range chatfile.Commands() {
				offer(command.Name, command.Name, command.Help, protocol.CompletionItemKindKeyword)
			}
		}
		return list, nil
	}), nil
}

func (s *server) completePath(ctx context.Context, params agentproto.CompletePathParams) (any, error) {
	return agentproto.CompletePathResult{Paths: s.matchingPaths(ctx, params.Query)}, nil
}

// pathCache holds the workspace's paths for a moment.
type pathCache struct {
	mu    sync.Mutex
	paths []string
}

func (c *pathCache) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.paths = nil
}

func (s *server) matchingPaths(ctx context.Context, query string) []string {
	s.paths.mu.Lock()
	paths := s.paths.paths
	s.paths.mu.Unlock()
	if paths == nil {
		folders := s.ws.Folders()
		var trees []search.Tree
		for _, f := range folders {
			trees = append(trees, search.Tree{Dir: f.Real, Start: ".", Hidden: s.ws.PrivateIn(f)})
		}
		files, _, err := search.Find(ctx, trees, "*", false, maxKnownPaths)
		for _, file := range files {
			paths = append(paths, s.ws.NameOf(folders[file.Tree], file.Path))
		}
		if paths = pathmatch.WithFolders(paths); err == nil {
			s.paths.mu.Lock()
			s.paths.paths = paths
			s.paths.mu.Unlock()
			time.AfterFunc(pathCacheLife, s.paths.forget)
		}
	}
	return pathmatch.Best(paths, query, maxCompletions)
}
