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

// Heads notes where the repositories stand. The function that it returns names the working trees
// whose HEAD has moved since, as after a commit or a checkout, and those whose repository is gone.
func (p Policy) Heads() func() (moved, gone []string) {
	before := map[repository]head{}
	repositories := p.repositories()
	for _, repo := range repositories {
		before[repo] = repo.head()
	}
	return func() (moved, gone []string) {
		for _, repo := range repositories {
			switch was, now := before[repo], repo.head(); {
			case now.name == "" && was.name != "":
				gone = append(gone, repo.tree)
			case now.name != was.name, now.commit != was.commit && now.commit != "":
				moved = append(moved, repo.tree)
			}
		}
		return moved, gone
	}
}

// head's commit is empty where the branch is packed, which it never is just after it moved.
type head struct{ name, commit string }

func (r repository) head() head {
	h := head{name: readSmall(filepath.Join(r.gitDir, "HEAD"))}
	if ref, ok := strings.CutPrefix(h.name, "ref: "); ok {
		// In the reftable format, the list of tables changes with any reference.
		h.commit = readSmall(filepath.Join(r.commonDir, ref)) + readSmall(filepath.Join(r.commonDir, "reftable", "tables.list"))
	}
	return h
}
