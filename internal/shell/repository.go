package shell

import (
	"path/filepath"
	"slices"
	"strings"
)

// maxStashLogBytes is the log of about 20,000 stash entries.
const maxStashLogBytes = 4 << 20

// A repository is found from its files alone: running git would obey the repository's configuration.
type repository struct {
	tree      string
	gitDir    string // holds the index
	commonDir string // holds the objects, hooks and configuration; a worktree shares it
}

// repositories returns the repositories that the workspace folders lie in, and the nested ones.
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

// GitChanges is what has happened in the repositories, which undo never touches.
type GitChanges struct {
	// HeadMoved is set after a commit or a checkout, and StashDropped once an entry has left a stash.
	HeadMoved, StashDropped bool
	// Removed are the working trees whose repository is gone.
	Removed []string
}

// WatchGit notes where the repositories stand, and returns a function that says what has changed since.
func (p Policy) WatchGit() func() GitChanges {
	before := map[repository]gitState{}
	repositories := p.repositories()
	for _, repo := range repositories {
		before[repo] = repo.state()
	}
	return func() (changes GitChanges) {
		for _, repo := range repositories {
			was, now := before[repo], repo.state()
			if now.head == "" && was.head != "" {
				changes.Removed = append(changes.Removed, repo.tree)
				continue
			}
			changes.HeadMoved = changes.HeadMoved || now.head != was.head || now.commit != was.commit && now.commit != ""
			dropped := slices.ContainsFunc(was.stash, func(commit string) bool { return !slices.Contains(now.stash, commit) })
			changes.StashDropped = changes.StashDropped || dropped
		}
		return changes
	}
}

type gitState struct {
	// head is the content of HEAD, and commit that of its branch. A packed branch has no commit here, but git never
	// packs a branch as it moves it.
	head, commit string
	// stash holds the commits of the stash's entries.
	stash []string
}

func (r repository) state() gitState {
	state := gitState{head: readSmall(filepath.Join(r.gitDir, "HEAD"))}
	if ref, ok := strings.CutPrefix(state.head, "ref: "); ok {
		// In the reftable format, the list of tables changes with any reference.
		state.commit = readSmall(filepath.Join(r.commonDir, ref)) + readSmall(filepath.Join(r.commonDir, "reftable", "tables.list"))
	}
	// Each line of the stash's log reads "previous commit author ...".
	for line := range strings.Lines(readUpTo(filepath.Join(r.commonDir, "logs", "refs", "stash"), maxStashLogBytes)) {
		if fields := strings.Fields(line); len(fields) > 1 {
			state.stash = append(state.stash, fields[1])
		}
	}
	return state
}
