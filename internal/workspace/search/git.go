package search

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// maxIncludeDepth ends a loop of includes in git's settings.
const maxIncludeDepth = 4

// gitSettings holds the parts of git's configuration that affect which files are ignored.
type gitSettings struct {
	excludesFile string
	ignoreCase   bool
}

// userGitSettings reads the system and global configuration, from the same places as git.
func userGitSettings() *gitSettings {
	g := &gitSettings{excludesFile: filepath.Join(userGitDir(), "ignore")}
	for _, path := range userGitFiles() {
		g.load(path, 0)
	}
	return g
}

// rulesAbove returns the rules that a workspace folder inherits: the user's global ones and, if the folder is inside
// a repository, the ignore files from the top of that repository down to its parent.
func (g *gitSettings) rulesAbove(dir string) (r rules) {
	var names []string
	top := dir
	for {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			break
		}
		if top == filepath.Dir(top) {
			r.add(gitIgnore, readPath(g.excludesFile), anchor{})
			return r
		}
		names = append(names, filepath.Base(top))
		top = filepath.Dir(top)
	}
	if len(names) == 0 {
		return r
	}
	// The ignore files are first anchored relative to top, and then, in the last loop, relative to dir.
	g.enterRepository(&r, top, anchor{})
	within := ""
	for _, name := range slices.Backward(names) {
		for kind, file := range ignoreFiles {
			r.add(kind, readPath(filepath.Join(top, within, file)), anchor{strip: len(within)})
		}
		r.dropRulesExcluding(within + name)
		within += name + "/"
	}
	for _, file := range r.nearest {
		for ; file != nil; file = file.outer {
			file.at = anchor{prefix: within[file.at.strip:]}
		}
	}
	return r
}

// enterRepository replaces the .gitignore rules in r with the repository's exclude files, because the rules of an
// outer repository do not apply in an inner one. The receiver is a copy, so the repository's configuration applies
// only here.
func (g gitSettings) enterRepository(r *rules, top string, at anchor) {
	gitDir := filepath.Join(top, ".git")
	if target, ok := strings.CutPrefix(readPath(gitDir), "gitdir:"); ok {
		gitDir = resolve(top, strings.TrimSpace(target))
	}
	gitDir = resolve(gitDir, strings.TrimSpace(readPath(filepath.Join(gitDir, "commondir"))))
	g.load(filepath.Join(gitDir, "config"), 0)
	r.nearest[gitIgnore], r.foldCase = nil, g.ignoreCase
	r.add(gitIgnore, readPath(resolve(top, g.excludesFile)), at)
	r.add(gitIgnore, readPath(filepath.Join(gitDir, "info", "exclude")), at)
}

func (g *gitSettings) load(path string, depth int) {
	parseGitConfig(readPath(path), func(key, value string) {
		switch key {
		case "core.excludesfile":
			g.excludesFile = expandHome(value)
		case "core.ignorecase":
			g.ignoreCase = gitBool(value)
		case "include.path":
			if depth < maxIncludeDepth {
				g.load(resolve(filepath.Dir(path), expandHome(value)), depth+1)
			}
		}
	})
}

// parseGitConfig calls set with each "section.name", in lower case, and its value.
func parseGitConfig(content string, set func(key, value string)) {
	section := ""
	for line := range strings.Lines(content) {
		if header, ok := strings.CutPrefix(strings.TrimSpace(line), "["); ok {
			section, line, _ = strings.Cut(header, "]")
		}
		name, value, ok := strings.Cut(line, "=")
		if !ok {
			value = "true"
		}
		set(strings.ToLower(section+"."+strings.TrimSpace(name)), gitValue(value))
	}
}

// gitValue removes the quotes, the backslashes and a trailing comment from a value.
func gitValue(raw string) string {
	var value []byte
	quoted := false
	for i := 0; i < len(raw) && (quoted || raw[i] != '#' && raw[i] != ';'); i++ {
		if raw[i] == '"' {
			quoted = !quoted
			continue
		}
		if raw[i] == '\\' && i+1 < len(raw) {
			i++
		}
		value = append(value, raw[i])
	}
	return strings.TrimSpace(string(value))
}

func gitBool(value string) bool {
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(value))
}

func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	return path
}

func resolve(base, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

// readPath returns the text of one of git's files, or nothing if there is no such regular file.
func readPath(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	return readSettings(file)
}
