package session

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"agent-ls/internal/config"
	"agent-ls/internal/json"
	"agent-ls/internal/policy"
	"agent-ls/tools"
)

// settings holds what the client has said, and what follows from that and from the settings files.
type settings struct {
	mu   sync.Mutex
	dirs []string
	// The client gives settings when it starts, and may give more later. The later ones win.
	initial, later json.RawMessage

	current  config.Settings
	problems []string
	// folderProblems counts those at the start that are about a workspace folder.
	folderProblems int
	// fileStamps holds the sizes and times that the settings files had when they were read.
	fileStamps string
	// Problems are shown once the client is ready for messages, and each only once while it lasts.
	clientIsReady bool
	alreadyShown  []string
}

// SetFolders gives the session its workspace folders, and the settings that the client started with.
func (s *Session) SetFolders(dirs []string, clientSettings json.RawMessage) {
	s.settings.mu.Lock()
	defer s.settings.mu.Unlock()
	s.settings.dirs, s.settings.initial = dirs, clientSettings
	s.loadSettings()
}

// ChangeFolders adds and removes workspace folders.
func (s *Session) ChangeFolders(added, removed []string) {
	s.settings.mu.Lock()
	defer s.settings.mu.Unlock()
	kept := slices.DeleteFunc(s.settings.dirs, func(dir string) bool { return slices.Contains(removed, dir) })
	s.settings.dirs = append(kept, added...)
	s.loadSettings()
	s.paths.forget()
	s.updateReviewAfter(pauseAfterChange)
}

// ChangeSettings replaces the settings that the client last changed.
func (s *Session) ChangeSettings(clientSettings json.RawMessage) {
	s.settings.mu.Lock()
	defer s.settings.mu.Unlock()
	s.settings.later = clientSettings
	s.loadSettings()
}

// Settings returns the settings as they were last read. It does no I/O.
func (s *Session) Settings() config.Settings {
	s.settings.mu.Lock()
	defer s.settings.mu.Unlock()
	return s.settings.current
}

// AnnounceProblems says that the client is ready for messages. From then on it is told what is wrong with the settings.
func (s *Session) AnnounceProblems() {
	s.settings.mu.Lock()
	defer s.settings.mu.Unlock()
	s.settings.clientIsReady = true
	s.tellNewProblems()
}

func (s *Session) settingsProblems() (ofFolders, ofSettings []string) {
	s.settings.mu.Lock()
	defer s.settings.mu.Unlock()
	return s.settings.problems[:s.settings.folderProblems], s.settings.problems[s.settings.folderProblems:]
}

// refreshSettings takes up edits of the settings files, so that a fix needs no restart.
func (s *Session) refreshSettings() {
	s.settings.mu.Lock()
	defer s.settings.mu.Unlock()
	if s.settings.fileStamps != s.stampSettingsFiles() {
		s.loadSettings()
	}
}

func (s *Session) stampSettingsFiles() (stamps string) {
	files := []string{config.UserFile(s.getenv)}
	for _, folder := range s.ws.Folders() {
		files = append(files, filepath.Join(folder.Dir, config.WorkspaceFile))
	}
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			stamps += fmt.Sprintln(file, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamps
}

// namesForRules lists what a rule can name, apart from the tools of MCP servers.
func namesForRules() []string {
	return slices.Concat(tools.NewRegistry(nil, nil).Names(), policy.GroupNames(), []string{policy.ListAlias})
}

// loadSettings reads every source again. The caller holds settings.mu.
func (s *Session) loadSettings() {
	state := &s.settings
	state.problems = s.ws.SetFolders(state.dirs)
	state.folderProblems = len(state.problems)
	state.fileStamps = s.stampSettingsFiles()
	loaded, problems := config.Load(config.Sources{
		UserFile: config.UserFile(s.getenv), Getenv: s.getenv, Folders: s.folderDirs(),
		Client: []json.RawMessage{state.initial, state.later}, ToolNames: namesForRules,
	})
	state.current = loaded
	for _, problem := range problems {
		state.problems = append(state.problems, problem.String())
	}
	retireOldServers := s.agent.Configure(loaded)
	s.Go(retireOldServers)
	s.tellNewProblems()
}

// tellNewProblems must be called with settings.mu held.
func (s *Session) tellNewProblems() {
	state := &s.settings
	if !state.clientIsReady {
		return
	}
	for _, problem := range state.problems {
		if !slices.Contains(state.alreadyShown, problem) {
			s.Tell(LevelWarning, problem)
		}
	}
	state.alreadyShown = state.problems
}

func (s *Session) folderDirs() (dirs []string) {
	for _, folder := range s.ws.Folders() {
		dirs = append(dirs, folder.Dir)
	}
	return dirs
}
