package search

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// ReadGitSettings calls set with each setting of the system, of the user and of a repository's own files. It follows
// every include, whatever its condition, and returns the included files. A key is "section.name" in lower case.
func ReadGitSettings(ownFiles []string, set func(key, value string)) (included []string) {
	var read func(path string, depth int)
	read = func(path string, depth int) {
		parseGitConfig(readPath(path), func(key, value string) {
			set(key, value)
			if strings.HasPrefix(key, "include") && strings.HasSuffix(key, ".path") && depth < maxIncludeDepth {
				included = append(included, GitPath(filepath.Dir(path), value))
				read(included[len(included)-1], depth+1)
			}
		})
	}
	for _, path := range append(userGitFiles(), ownFiles...) {
		read(path, 0)
	}
	return included
}

// GitPath resolves a path from git's settings, which may start with ~ or be relative to base.
func GitPath(base, value string) string { return resolve(base, expandHome(value)) }

// userGitFiles returns the settings files that apply in every repository, the weakest first.
func userGitFiles() (files []string) {
	if !gitBool(os.Getenv("GIT_CONFIG_NOSYSTEM")) {
		files = append(files, cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"))
	}
	if global, ok := os.LookupEnv("GIT_CONFIG_GLOBAL"); ok {
		return append(files, global)
	}
	return append(files, filepath.Join(userGitDir(), "config"), expandHome("~/.gitconfig"))
}

func userGitDir() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), expandHome("~/.config")), "git")
}
