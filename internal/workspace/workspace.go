// Package workspace is the user's files as the editor sees them: confined paths,
// open buffers that shadow the disk, and the one place where changes are applied.
package workspace

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"agent-ls/internal/text"
)

// Editor is how changes reach open documents.
type Editor interface {
	Abilities() Abilities
	// Edit sends one edit of base, and reports whether the editor claims to have applied it.
	Edit(ctx context.Context, uri string, base *Revision, edits []text.Edit) (bool, error)
	// EditUnopened edits a file that is not open, creating it first if asked.
	EditUnopened(ctx context.Context, uri string, base text.Rope, edits []text.Edit, create bool) (bool, error)
	Rename(ctx context.Context, oldURI, newURI string) (bool, error)
	Delete(ctx context.Context, uri string) (bool, error)
	Save(ctx context.Context, uris []string) ([]string, error)
}

// Abilities says which of an Editor's methods work.
type Abilities struct {
	Create, Rename, Delete, Save bool
}

// Options are fixed for the life of a Workspace.
type Options struct {
	Editor Editor
	// Unit is what the editor's columns count.
	Unit text.Unit
	// Home is the user's folder, and Own holds agent-ls's settings and state.
	Home string
	Own  []string
}

// Folder is a workspace folder as the editor spells it, and with links resolved.
type Folder struct {
	Dir, Real string
}

// Workspace is safe for concurrent use.
type Workspace struct {
	editor  Editor
	unit    text.Unit
	home    string
	private func() []string
	// applying is held while changes land, so that no two interleave.
	applying chan struct{}

	mu        sync.Mutex
	folders   []Folder
	secrets   []string
	docs      map[string]*document // by the editor's URI
	oversized map[string]string    // the files of the open documents that are not mirrored, by URI
	changed   chan struct{}        // closed when a document opens, changes, is saved or closes
	writes    map[*Writes]struct{}
}

// New makes a workspace with no folders.
func New(opts Options) *Workspace {
	return &Workspace{
		editor:    opts.Editor,
		unit:      opts.Unit,
		home:      opts.Home,
		private:   sync.OnceValue(func() []string { return privatePaths(opts.Home, opts.Own) }),
		applying:  make(chan struct{}, 1),
		docs:      map[string]*document{},
		oversized: map[string]string{},
		changed:   make(chan struct{}),
		writes:    map[*Writes]struct{}{},
	}
}

// SetFolders replaces the folders, and says why any was left out.
func (w *Workspace) SetFolders(dirs []string) (problems []string) {
	var folders []Folder
	for _, dir := range dirs {
		folder := Folder{Dir: filepath.Clean(dir), Real: realPath(dir)}
		switch {
		case filepath.Dir(folder.Real) == folder.Real || w.home != "" && Within(folder.Real, realPath(w.home)):
			problems = append(problems, fmt.Sprintf(
				"%s holds your home folder, so it is no workspace. Open a project's own folder.", dir))
		case !slices.ContainsFunc(folders, func(f Folder) bool { return f.Real == folder.Real }):
			folders = append(folders, folder)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.folders = folders
	return problems
}

// Folders returns the folders; relative paths start from the first.
func (w *Workspace) Folders() []Folder {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.folders
}

// Unit is what the editor's columns count.
func (w *Workspace) Unit() text.Unit { return w.unit }

// Home is the user's folder.
func (w *Workspace) Home() string { return w.home }

// CanSave reports whether the editor saves buffers on request.
func (w *Workspace) CanSave() bool { return w.editor.Abilities().Save }
