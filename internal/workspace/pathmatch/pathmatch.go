// Package pathmatch ranks paths against a partly typed one, for completion. Start at [Best].
package pathmatch

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// WithFolders adds the folders that hold the files, each with a final slash.
func WithFolders(files []string) []string {
	seen := map[string]bool{}
	for _, file := range files {
		for dir := path.Dir(file); dir != "." && dir != "/" && !seen[dir] && !path.IsAbs(dir); dir = path.Dir(dir) {
			seen[dir] = true
			files = append(files, dir+"/")
		}
	}
	return files
}

// Best returns up to limit paths that match the query, ignoring case. Paths that start with it come first, then those
// whose last name does, then those that contain it, then those that contain its letters in order. Within each group,
// shallower paths come first.
func Best(paths []string, query string, limit int) []string {
	type match struct {
		path string
		rank int
	}
	query = strings.ToLower(query)
	var matches []match
	for _, p := range paths {
		if rank := rankOf(strings.ToLower(p), query); rank >= 0 {
			matches = append(matches, match{p, rank*1000 + strings.Count(strings.TrimSuffix(p, "/"), "/")})
		}
	}
	slices.SortFunc(matches, func(a, b match) int { return cmp.Or(a.rank-b.rank, strings.Compare(a.path, b.path)) })
	best := make([]string, min(len(matches), limit))
	for i := range best {
		best[i] = matches[i].path
	}
	return best
}

// rankOf returns the group of a path, as Best describes them, or -1 if it does not match.
func rankOf(p, query string) int {
	switch {
	case strings.HasPrefix(p, query):
		return 0
	case strings.HasPrefix(path.Base(p), query):
		return 1
	case strings.Contains(p, query):
		return 2
	}
	for _, r := range query {
		var found bool
		_, p, found = strings.Cut(p, string(r))
		if !found {
			return -1
		}
	}
	return 3
}
