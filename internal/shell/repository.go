package shell

import (
	"path/filepath"
	"slices"
	"strings"
)

// A repository is found from its files alone: running git would obey the repository's configuration.
type repository struct {
	tree      string
	gitDir    string // holds the index
	commonDir string // holds the objects, hooks and configuration; a worktree shares it
}

// repositories returns those that the folders lie in, and the nested ones.
func (p Policy) repositories() []repository {
	var found []repository
	add := func(tree string) bool {
		repo, ok := openRepository(tree)
		if ok && !slices.Contains(found, repo) {
			found = append(found, repo)
		}
		return ok
	}
	for _, folder := range p.Folders {
		for _, tree := range append([]string{folder}, ancestors(folder)...) {
			if add(tree) {
				break
			}
		}
	}
	for _, tree := range p.nestedTrees() {
		add(tree)
	}
	return found
}

func (p Policy) nestedTrees() []string {
	var trees []string
	for _, path := range p.Repositories {
		if filepath.Base(path) == ".git" {
			path = filepath.Dir(path)
		}
		trees = append(trees, resolve(path))
	}
	return trees
}

func openRepository(tree string) (repository, bool) {
	follow := func(from, to string) string {
		if !filepath.IsAbs(to) {
			to = filepath.Join(from, to)
		}
		return resolve(to)
	}
	repo := repository{tree: tree, gitDir: follow(tree, ".git")}
	if target, ok := strings.CutPrefix(readSmall(repo.gitDir), "gitdir: "); ok {
		repo.gitDir = follow(tree, target)
	}
	repo.commonDir = follow(repo.gitDir, readSmall(filepath.Join(repo.gitDir, "commondir")))
	return repo, exists(filepath.Join(repo.gitDir, "HEAD")) && isDir(filepath.Join(repo.commonDir, "objects"))
}
