package lsp

import (
	"agent-ls/internal/json"
	"agent-ls/internal/workspace"
)

func (s *server) didChangeConfiguration(params struct{ Settings json.RawMessage }) error {
	var sections map[string]json.RawMessage
	_ = json.Unmarshal(params.Settings, &sections) // Editors also send null and [].
	if ours, found := sections["agent-ls"]; found {
		s.session.ChangeSettings(ours)
	}
	return nil
}

func (s *server) didChangeFolders(params struct {
	Event struct{ Added, Removed json.RawMessage }
}) error {
	s.session.ChangeFolders(dirsOf(foldersIn(params.Event.Added)), dirsOf(foldersIn(params.Event.Removed)))
	return nil
}

type folder struct {
	URI string `json:"uri"`
}

// foldersIn decodes a list of workspace folders. For an empty list, Neovim has sent both {} and [[]].
func foldersIn(list json.RawMessage) (folders []folder) {
	_, _ = json.UnmarshalWhatFits(list, &folders)
	return folders
}

func dirsOf(folders []folder) (dirs []string) {
	for _, f := range folders {
		if dir, isFile := workspace.FilePath(f.URI); isFile {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
