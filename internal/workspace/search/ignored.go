package search

import (
	"os"
	"path"
	"path/filepath"
)

// IgnoreTest returns a function that says whether a walk of the workspace folder dir would pass over a slash path, as
// it is ignored, or lies in an ignored folder or a .git. The path need not exist. The function reads the ignore files
// of each folder once, and is not safe for concurrent use.
func IgnoreTest(dir string) func(name string, isDir bool) bool {
	git := userGitSettings()
	byFolder := map[string]*rules{} // nil for a folder that is ignored
	var ignored func(name string, isDir bool) bool
	var rulesIn func(folder string) *rules
	ignored = func(name string, isDir bool) bool {
		r := rulesIn(path.Dir(name))
		return r == nil || isGit(path.Base(name)) || r.ignores(name, isDir)
	}
	rulesIn = func(folder string) *rules {
		r, known := byFolder[folder]
		switch {
		case known:
			return r
		case folder == ".":
			r = git.withRulesOf(git.rulesAbove(dir), dir, anchor{})
		case !ignored(folder, true):
			r = git.withRulesOf(*rulesIn(path.Dir(folder)), filepath.Join(dir, folder), anchor{strip: len(folder) + 1})
		}
		byFolder[folder] = r
		return r
	}
	return func(name string, isDir bool) bool { return name != "." && ignored(name, isDir) }
}

// withRulesOf adds a folder's own ignore files to the rules of the folders above it.
func (g *gitSettings) withRulesOf(r rules, dir string, at anchor) *rules {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
		g.enterRepository(&r, dir, at)
	}
	for kind, name := range ignoreFiles {
		r.add(kind, readPath(filepath.Join(dir, name)), at)
	}
	return &r
}
