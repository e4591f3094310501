package lsp

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"go.lsp.dev/protocol"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/chatfile"
	"agent-ls/internal/json"
	"agent-ls/internal/language"
	"agent-ls/internal/session"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace/mirror"
)

const editorCheckInterval = 2 * time.Second

type initializeParams struct {
	ProcessID             int                   `json:"processId"`
	ClientInfo            struct{ Name string } `json:"clientInfo"`
	RootPath              string                `json:"rootPath"`
	RootURI               string                `json:"rootUri"`
	WorkspaceFolders      json.RawMessage       `json:"workspaceFolders"`
	InitializationOptions json.RawMessage       `json:"initializationOptions"`
	Capabilities          json.RawMessage       `json:"capabilities"`
}

func (p initializeParams) dirs() []string {
	folders := foldersIn(p.WorkspaceFolders)
	if len(folders) == 0 && p.RootURI != "" {
		folders = []folder{{p.RootURI}}
	}
	if len(folders) == 0 && filepath.IsAbs(p.RootPath) {
		return []string{p.RootPath}
	}
	return dirsOf(folders)
}

func (s *server) initialize(_ context.Context, params initializeParams) (any, error) {
	s.client = newClient(s.conn, params.ClientInfo.Name, params.Capabilities)
	s.docs = mirror.New(editor{&s.client}, s.client.unit, func(work func()) { s.session.Go(work) })
	started, err := session.New(s.life, session.Options{
		Frontend: s, Buffers: s.docs, Language: language.Borrowed{Offered: s.client.flags, Call: s.conn.Call},
		Unit: s.client.unit, Version: s.opts.Version, Editor: params.ClientInfo.Name, Environ: s.opts.Environ,
		Unconfined: s.opts.Unconfined, ReviewChanged: s.reviewListener(), IsGone: s.conn.HasEnded,
	})
	if err != nil {
		return nil, err
	}
	s.session, s.ws, s.chats = started, started.Workspace(), chatfile.New(started, s.docs, s)
	s.session.SetFolders(params.dirs(), params.InitializationOptions)
	s.toClose.Store(started)
	s.watchEditor(params.ProcessID)
	s.phase = serving
	return &protocol.InitializeResult{
		ServerInfo:   protocol.ServerInfo{Name: "agent-ls", Version: protocol.NewOptional(s.opts.Version)},
		Capabilities: capabilities(s.client.unit, started.Settings().Completion.Model != ""),
	}, nil
}

var encodings = map[text.Unit]protocol.PositionEncodingKind{text.UTF8: "utf-8", text.UTF16: "utf-16", text.UTF32: "utf-32"}

// capabilities always has inline completion, so that setting a model needs no restart.
func capabilities(unit text.Unit, hasCompletionModel bool) protocol.ServerCapabilities {
	ours := map[string]any{"version": agentproto.Version}
	if hasCompletionModel {
		ours["completion"] = true
	}
	return protocol.ServerCapabilities{
		PositionEncoding: encodings[unit],
		TextDocumentSync: &protocol.TextDocumentSyncOptions{
			OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindIncremental), Save: &protocol.SaveOptions{IncludeText: new(false)},
		},
		CodeActionProvider: &protocol.CodeActionOptions{CodeActionKinds: []protocol.CodeActionKind{
			protocol.CodeActionKindQuickFix, protocol.CodeActionKindRefactor, protocol.CodeActionKindRefactorRewrite,
		}},
		CodeLensProvider:         &protocol.CodeLensOptions{},
		CompletionProvider:       &protocol.CompletionOptions{TriggerCharacters: []string{"@", "/"}},
		InlineCompletionProvider: protocol.Boolean(true),
		ExecuteCommandProvider:   protocol.ExecuteCommandOptions{Commands: slices.Sorted(maps.Keys(commands))},
		Workspace: &protocol.WorkspaceOptions{
			WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{Supported: new(true), ChangeNotifications: protocol.Boolean(true)},
		},
		Experimental: encode(map[string]any{"agent": ours}),
	}
}

// watchEditor exits when the editor's process has died. The end of our input is not enough, as a child of the editor
// may keep it open. A process that cannot be seen even at the start is on another machine or in another container,
// and is not watched.
func (s *server) watchEditor(pid int) {
	if pid <= 0 || !isAlive(pid) {
		return
	}
	s.session.Go(func() {
		ticker := time.NewTicker(editorCheckInterval)
		defer ticker.Stop()
		for isAlive(pid) {
			select {
			case <-ticker.C:
			case <-s.session.Context().Done():
				return
			}
		}
		s.exit(nil)
	})
}

func (s *server) initialized(none) error {
	s.session.AnnounceProblems()
	return nil
}

func (s *server) shutdown(context.Context, none) (any, error) {
	s.phase = shutDown
	s.session.Stop()
	return nil, nil
}
