package search

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// maxIncludeDepth ends a loop of includes in git's settings.
const maxIncludeDepth = 4

// gitSettings are those of git's settings that bear on ignoring.
type gitSettings struct {
	excludesFile string
	ignoreCase   bool
}

func userGitSettings() *gitSettings {
	home, _ := os.UserHomeDir()
	xdg := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	g := &gitSettings{excludesFile: filepath.Join(xdg, "ignore")}
	if !gitBool(os.Getenv("GIT_CONFIG_NOSYSTEM")) {
		g.load(cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"), 0)
	}
	if global, ok := os.LookupEnv("GIT_CONFIG_GLOBAL"); ok {
		g.load(global, 0)
	} else {
		g.load(filepath.Join(xdg, "config"), 0)
		g.load(filepath.Join(home, ".gitconfig"), 0)
	}
	return g
}

// rulesAbove returns the rules that a workspace folder inherits: the user's own and, where it lies
// deeper in a repository, those from that repository's top down.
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
	// Until dir is reached, paths are within top.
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

// enterRepository replaces git's rules with those that a repository starts from, as the rules of
// an outer repository do not reach into an inner one.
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

// gitValue takes the quotes, the escapes and a comment off a value.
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
