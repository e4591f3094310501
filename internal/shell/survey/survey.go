// Package survey finds what a sandbox must shield below the workspace folders, ignored or not: secrets, nested
// repositories, nested protected files and chat files. Start with [Survey.Run].
package survey

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/search"
)

// Survey remembers the folders that it has read, so that a later run reads only those that changed. Its zero value is
// ready, and it is safe for concurrent use.
type Survey struct {
	mu sync.Mutex
	// finders are by workspace folder. They hold the matches of secretGlobs, and are dropped when those change.
	finders     map[string]*search.NameFinder
	secretGlobs []string
	hasRun      atomic.Bool
}

// Found is what a survey found.
type Found struct {
	// Secrets and Repositories are absolute. A repository is named by its .git.
	Secrets, Repositories []string
	// Protected and Chats are slash paths within a workspace folder.
	Protected, Chats []string
}

// Run surveys the workspace. It does not look among installed packages.
func (s *Survey) Run(ctx context.Context, ws *workspace.Workspace) (found Found, err error) {
	for _, folder := range ws.Folders() {
		names, err := s.finder(ws, folder.Real).Find(ctx)
		if err != nil {
			return found, err
		}
		isSecret := ws.SecretTest()
		for _, name := range names {
			found.add(folder.Real, name, isSecret(name))
		}
	}
	s.hasRun.Store(true)
	return found, nil
}

// RunAhead starts the first survey in the background, as that one has to read every folder. stop ends it, and what it
// has read by then is kept.
func (s *Survey) RunAhead(ctx context.Context, ws *workspace.Workspace) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running conc.WaitGroup
	if !s.hasRun.Load() {
		running.Go(func() { _, _ = s.Run(ctx, ws) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func (s *Survey) finder(ws *workspace.Workspace, dir string) *search.NameFinder {
	s.mu.Lock()
	defer s.mu.Unlock()
	globs := ws.SecretGlobs()
	if s.finders == nil || !slices.Equal(globs, s.secretGlobs) {
		s.finders, s.secretGlobs = map[string]*search.NameFinder{}, globs
	}
	if s.finders[dir] == nil {
		isSecret := ws.SecretTest()
		s.finders[dir] = &search.NameFinder{Dir: dir, Match: func(folder, name string) (report, enter bool) {
			if strings.EqualFold(name, ".git") {
				return true, false
			}
			report = workspace.IsSecretName(name) || isProtectedName(name) || workspace.IsChat(name)
			// Joining the path takes longer than all the other tests, and only the user's globs need it.
			report = report || len(globs) > 0 && isSecret(path.Join(folder, name))
			return report, name != "node_modules" && name != ".venv" && name != "site-packages"
		}}
	}
	return s.finders[dir]
}

func isProtectedName(name string) bool { return slices.Contains(workspace.ProtectedNames, name) }

func (f *Found) add(dir, name string, isSecret bool) {
	abs, base := filepath.Join(dir, name), path.Base(name)
	switch {
	case strings.EqualFold(base, ".git"):
		f.Repositories = append(f.Repositories, abs)
	case isSecret:
		// A folder named .env is Python's virtual environment.
		if info, err := os.Stat(abs); err == nil && (!info.IsDir() || !strings.HasPrefix(base, ".env")) {
			f.Secrets = append(f.Secrets, abs)
		}
	case workspace.IsDependencies(name):
	case workspace.IsChat(name):
		f.Chats = append(f.Chats, name)
	case base != name && isProtectedName(base):
		f.Protected = append(f.Protected, name)
	}
}
