// Package workspace is the user's files as the editor sees them. It confines paths to the workspace's
// folders, lets open buffers shadow the disk, and is the one place where files are changed.
//
// A tool turns a name into a Path with Resolve (path.go), reads a Node with Load (node.go) and describes a
// Change (change.go). Apply (apply.go) then makes the change, on the disk or through Buffers (buffers.go).
package workspace

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"agent-ls/internal/text"
)

// Options are fixed for the life of a Workspace.
type Options struct {
	// Buffers may be nil where there is no editor.
	Buffers Buffers
	// Unit is what the editor's columns count.
	Unit text.Unit
	// Home is the user's home folder. Own lists the paths of agent-ls's settings and state, which no tool may touch.
	Home string
	Own  []string
	// Unconfined lifts every limit on paths.
	Unconfined bool
}

// Folder is a workspace folder as the editor spells it, and with links resolved.
type Folder struct {
	Dir, Real string
}

// Workspace is safe for concurrent use.
type Workspace struct {
	buffers    Buffers
	unit       text.Unit
	home       string
	unconfined bool
	private    func() []string
	// privateInLowerCase is private in lower case, so that resolving a path need not convert those paths again.
	privateInLowerCase func() []string
	// applying is held while changes land, so that no two interleave.
	applying chan struct{}

	mu      sync.Mutex
	folders []Folder
	secrets []string
	// readOnly lists the folders outside the workspace that tools may read. It may be nil.
	readOnly func() []string
	// outputDir holds the long output of commands.
	outputDir string
	writes    map[*Writes]struct{}
}

// New makes a workspace with no folders.
func New(opts Options) *Workspace {
	w := &Workspace{
		buffers:    opts.Buffers,
		unit:       opts.Unit,
		home:       opts.Home,
		unconfined: opts.Unconfined,
		private:    sync.OnceValue(func() []string { return privatePaths(opts.Home, opts.Own) }),
		applying:   make(chan struct{}, 1),
		writes:     map[*Writes]struct{}{},
	}
	if opts.Unconfined {
		w.private = func() []string { return nil }
	}
	w.privateInLowerCase = sync.OnceValue(func() (lower []string) {
		for _, p := range w.private() {
			lower = append(lower, strings.ToLower(p))
		}
		return lower
	})
	if w.buffers == nil {
		w.buffers = NoBuffers{}
	}
	w.buffers.OnSave(w.noteWrite)
	return w
}

// SetFolders replaces the folders, and says why any was left out.
func (w *Workspace) SetFolders(dirs []string) (problems []string) {
	var folders []Folder
	for _, dir := range dirs {
		folder := Folder{Dir: filepath.Clean(dir), Real: realPath(dir)}
		holdsHome := filepath.Dir(folder.Real) == folder.Real || w.home != "" && Within(folder.Real, realPath(w.home))
		switch {
		case holdsHome && !w.unconfined:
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

// reachableFolders are those in which a path may lie. When unconfined, the last is the root of the file system.
func (w *Workspace) reachableFolders() []Folder {
	folders := w.Folders()
	if !w.unconfined || len(folders) == 0 {
		return folders
	}
	root := filepath.VolumeName(folders[0].Real) + string(filepath.Separator)
	return append(slices.Clip(folders), Folder{Dir: root, Real: root})
}

// Unconfined reports whether agent-ls was started with --unconfined: any path, no sandbox and no questions.
func (w *Workspace) Unconfined() bool { return w.unconfined }

// Unit is what the editor's columns count.
func (w *Workspace) Unit() text.Unit { return w.unit }

// Home is the user's home folder.
func (w *Workspace) Home() string { return w.home }
