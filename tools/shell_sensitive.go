package tools

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"agent-ls/internal/shell"
	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/search"
)

// sensitive collects what a sandbox must shield, ignored or not: secrets, nested repositories and
// nested protected files. A walk asks its tree's Hidden about every entry, which is how it sees them.
type sensitive struct {
	isSecret func(rel string) bool

	mu                               sync.Mutex
	secrets, repositories, protected map[string]bool
}

func newSensitive(ws *workspace.Workspace) *sensitive {
	return &sensitive{isSecret: ws.SecretTest(), secrets: map[string]bool{}, repositories: map[string]bool{}, protected: map[string]bool{}}
}

// watch returns the tree such that anyone's walk of it is ours too.
func (s *sensitive) watch(tree search.Tree) search.Tree {
	hidden := tree.Hidden
	tree.Hidden = func(rel string) bool {
		s.see(tree.Dir, rel)
		return hidden != nil && hidden(rel)
	}
	return tree
}

// walk passes over a folder that cannot be opened, as a command could not open it either.
func (s *sensitive) walk(ctx context.Context, trees []search.Tree) {
	for _, tree := range trees {
		tree.Hidden = func(rel string) bool {
			return slices.Contains([]string{"node_modules", ".venv", "site-packages"}, path.Base(rel))
		}
		_, _, _ = search.Find(ctx, []search.Tree{s.watch(tree)}, ".git", true, 0)
	}
}

func (s *sensitive) see(dir, rel string) {
	switch base := path.Base(rel); {
	case rel == ".":
	case strings.EqualFold(base, ".git"):
		s.add(s.repositories, filepath.Join(dir, rel))
	case s.isSecret(rel):
		// A folder named .env is Python's virtual environment.
		abs := filepath.Join(dir, rel)
		if info, err := os.Stat(abs); err == nil && (!info.IsDir() || !strings.HasPrefix(base, ".env")) {
			s.add(s.secrets, abs)
		}
	case base != rel && base[0] == '.' && slices.Contains(workspace.ProtectedNames, base) && !workspace.IsDependencies(rel):
		s.add(s.protected, rel)
	}
}

func (s *sensitive) add(set map[string]bool, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	set[name] = true
}

func (s *sensitive) addTo(policy *shell.Policy) {
	s.mu.Lock()
	defer s.mu.Unlock()
	policy.Secrets, policy.Repositories = slices.Sorted(maps.Keys(s.secrets)), slices.Sorted(maps.Keys(s.repositories))
	policy.Protected = slices.Concat(policy.Protected, slices.Sorted(maps.Keys(s.protected)))
}
