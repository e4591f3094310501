package lsp

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"go.lsp.dev/protocol"

	"agent-ls/agent"
	"agent-ls/internal/agentproto"
	"agent-ls/internal/config"
	"agent-ls/internal/json"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

const editorCheckInterval = 2 * time.Second

type folder struct {
	URI string `json:"uri"`
}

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
	var folders []folder
	_, _ = json.UnmarshalWhatFits(p.WorkspaceFolders, &folders) // Lua sends {} for an empty list
	if len(folders) == 0 && p.RootURI != "" {
		folders = []folder{{p.RootURI}}
	}
	if len(folders) == 0 && filepath.IsAbs(p.RootPath) {
		return []string{p.RootPath}
	}
	return dirsOf(folders)
}

func dirsOf(folders []folder) (dirs []string) {
	for _, f := range folders {
		if dir, isFile := workspace.FilePath(f.URI); isFile {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (s *server) initialize(_ context.Context, params initializeParams) (any, error) {
	s.client = newClient(s.conn, params.ClientInfo.Name, params.Capabilities)
	stateDir, settingsFile := config.StateDir(s.getenv), config.UserFile(s.getenv)
	if stateDir == "" {
		return nil, &agent.Error{Message: "agent-ls has nowhere to keep its state. Set HOME or XDG_STATE_HOME."}
	}
	own := []string{stateDir}
	if settingsFile != "" {
		// The file may be a link into a repository of dotfiles.
		own = append(own, filepath.Dir(settingsFile), settingsFile)
	}
	s.ws = workspace.New(workspace.Options{Editor: editor{&s.client}, Unit: s.client.unit, Home: config.Home(s.getenv), Own: own})
	s.mu.Lock()
	s.agent = agent.New(agent.Options{
		Workspace: s.ws, Language: language{&s.client}, FilesChanged: s.filesChanged,
		Editor: params.ClientInfo.Name, StateDir: stateDir, Environ: s.opts.Environ, Getenv: s.getenv,
	})
	s.mu.Unlock()
	s.reconfigure(func(sources *settingSources) {
		sources.dirs, sources.initial = params.dirs(), params.InitializationOptions
	})
	s.watchEditor(params.ProcessID)
	s.phase = serving
	return &protocol.InitializeResult{
		ServerInfo:   protocol.ServerInfo{Name: "agent-ls", Version: protocol.NewOptional(s.opts.Version)},
		Capabilities: capabilities(s.client.unit),
	}, nil
}

var encodings = map[text.Unit]protocol.PositionEncodingKind{text.UTF8: "utf-8", text.UTF16: "utf-16", text.UTF32: "utf-32"}

func capabilities(unit text.Unit) protocol.ServerCapabilities {
	return protocol.ServerCapabilities{
		PositionEncoding: encodings[unit],
		TextDocumentSync: &protocol.TextDocumentSyncOptions{
			OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindIncremental), Save: &protocol.SaveOptions{IncludeText: new(false)},
		},
		CodeActionProvider:     &protocol.CodeActionOptions{CodeActionKinds: []protocol.CodeActionKind{protocol.CodeActionKindQuickFix, protocol.CodeActionKindRefactor, protocol.CodeActionKindRefactorRewrite}},
		CodeLensProvider:       &protocol.CodeLensOptions{},
		CompletionProvider:     &protocol.CompletionOptions{TriggerCharacters: []string{"@", "/"}},
		ExecuteCommandProvider: protocol.ExecuteCommandOptions{Commands: slices.Clone(commandIDs)},
		Workspace: &protocol.WorkspaceOptions{
			WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{Supported: new(true), ChangeNotifications: protocol.Boolean(true)},
		},
		Experimental: encode(map[string]any{"agent": map[string]int{"version": agentproto.Version}}),
	}
}

// watchEditor covers an editor that dies while a child of its own keeps our input open.
// A process that we cannot see from the start is on another machine or in another container.
func (s *server) watchEditor(pid int) {
	if pid <= 0 || !isAlive(pid) {
		return
	}
	s.spawn(func() {
		ticker := time.NewTicker(editorCheckInterval)
		defer ticker.Stop()
		for isAlive(pid) {
			select {
			case <-ticker.C:
			case <-s.life.Done():
				return
			}
		}
		s.exit(nil)
	})
}

func (s *server) initialized(none) error {
	s.announceProblems()
	return nil
}

func (s *server) shutdown(context.Context, none) (any, error) {
	s.phase = shutDown
	s.endWork()
	return nil, nil
}
