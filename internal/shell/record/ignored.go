package record

import (
	"os"
	"path/filepath"
	"strings"

	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/search"
)

// cacheTag is the file by which Cargo, pytest, mypy and others mark a folder as one that they can make again.
const cacheTag = "CACHEDIR.TAG"

// ignoredPaths says which paths are ignored, and remembers what it has read to find out.
type ignoredPaths struct {
	tests  map[string]func(name string, isDir bool) bool // by workspace folder
	caches map[string]bool                               // by folder
}

func newIgnoredPaths() *ignoredPaths {
	return &ignoredPaths{tests: map[string]func(string, bool) bool{}, caches: map[string]bool{}}
}

func (i *ignoredPaths) has(p workspace.Path, isDir bool) bool {
	folder := folderOf(p)
	if i.tests[folder] == nil {
		i.tests[folder] = search.IgnoreTest(folder)
	}
	return i.tests[folder](p.Rel(), isDir)
}

// inCache reports whether a path is, or lies in, a cache folder within the workspace. Every build and test run rewrites
// those, and would fill the journal and the review with them.
func (i *ignoredPaths) inCache(p workspace.Path) bool {
	folder := folderOf(p)
	for dir := p.Real; len(dir) > len(folder); dir = filepath.Dir(dir) {
		isCache, known := i.caches[dir]
		if !known && dir != p.Real {
			_, err := os.Lstat(filepath.Join(dir, cacheTag))
			isCache = err == nil
			i.caches[dir] = isCache
		}
		if isCache || filepath.Base(dir) == "__pycache__" {
			return true
		}
	}
	return false
}

// folderOf returns the workspace folder that a path lies in.
func folderOf(p workspace.Path) string {
	return filepath.Clean(strings.TrimSuffix(p.Real, filepath.FromSlash(p.Rel())))
}
