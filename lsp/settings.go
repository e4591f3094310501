package lsp

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"go.lsp.dev/protocol"

	"agent-ls/internal/config"
	"agent-ls/internal/json"
)

// settingSources is what the client has said.
type settingSources struct {
	dirs             []string
	initial, changed json.RawMessage
}

type settings struct {
	mu      sync.Mutex
	sources settingSources
	current config.Settings
	// files is how the settings files looked when they were read.
	files    string
	problems []string
	// told holds the problems that the user has seen; it is nil until the client is ready for them.
	told map[string]bool
}

// reconfigure changes a source, and reads them all again.
func (s *server) reconfigure(change func(*settingSources)) {
	s.settings.mu.Lock()
	defer s.settings.mu.Unlock()
	change(&s.settings.sources)
	s.loadSettings()
}

// refreshSettings takes up edits of the settings files, so that a fix needs no restart.
func (s *server) refreshSettings() {
	s.settings.mu.Lock()
	defer s.settings.mu.Unlock()
	if s.settings.files != s.lookAtSettingsFiles() {
		s.loadSettings()
	}
}

func (s *server) lookAtSettingsFiles() (looks string) {
	files := []string{config.UserFile(s.getenv)}
	for _, f := range s.ws.Folders() {
		files = append(files, filepath.Join(f.Dir, config.WorkspaceFile))
	}
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			looks += fmt.Sprintln(file, info.Size(), info.ModTime().UnixNano())
		}
	}
	return looks
}

func (s *server) loadSettings() {
	state := &s.settings
	state.problems = s.ws.SetFolders(state.sources.dirs)
	state.files = s.lookAtSettingsFiles()
	sources := config.Sources{UserFile: config.UserFile(s.getenv), Getenv: s.getenv, Client: []json.RawMessage{state.sources.initial, state.sources.changed}}
	for _, f := range s.ws.Folders() {
		sources.Folders = append(sources.Folders, f.Dir)
	}
	var problems []config.Problem
	state.current, problems = config.Load(sources)
	for _, problem := range problems {
		state.problems = append(state.problems, problem.String())
	}
	s.spawn(s.agent.Configure(state.current))
	s.tellNewProblems()
}

func (s *server) announceProblems() {
	s.settings.mu.Lock()
	defer s.settings.mu.Unlock()
	if s.settings.told == nil {
		s.settings.told = map[string]bool{}
	}
	s.tellNewProblems()
}

func (s *server) tellNewProblems() {
	if s.settings.told == nil {
		return
	}
	told := map[string]bool{}
	for _, problem := range s.settings.problems {
		if told[problem] = true; !s.settings.told[problem] {
			s.client.tell(protocol.MessageTypeWarning, problem)
		}
	}
	s.settings.told = told
}

func (s *server) currentSettings() (config.Settings, []string) {
	s.settings.mu.Lock()
	defer s.settings.mu.Unlock()
	return s.settings.current, s.settings.problems
}

func (s *server) didChangeConfiguration(params struct{ Settings json.RawMessage }) error {
	var sections map[string]json.RawMessage
	_ = json.Unmarshal(params.Settings, &sections) // editors also send null and []
	if ours, found := sections["agent-ls"]; found {
		s.reconfigure(func(sources *settingSources) { sources.changed = ours })
	}
	return nil
}

func (s *server) didChangeFolders(params struct {
	Event struct{ Added, Removed json.RawMessage }
}) error {
	var added, removed []folder
	// Neovim has sent {} and [[]] for an empty list.
	_, _ = json.UnmarshalWhatFits(params.Event.Added, &added)
	_, _ = json.UnmarshalWhatFits(params.Event.Removed, &removed)
	s.reconfigure(func(sources *settingSources) {
		kept := slices.DeleteFunc(sources.dirs, func(dir string) bool { return slices.Contains(dirsOf(removed), dir) })
		sources.dirs = append(kept, dirsOf(added)...)
	})
	return nil
}
