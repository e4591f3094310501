package shell

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"agent-ls/internal/workspace/search"
)

// commandSetting matches the settings whose value git runs as a command in the course of ordinary work.
var commandSetting = regexp.MustCompile(`^(core\.(fsmonitor|editor|pager|sshcommand|askpass)|sequence\.editor|diff\.external|pager\..*|` +
	`(filter|diff|merge|credential|gpg|hook)\b.*\.(clean|smudge|process|textconv|command|driver|helper|program))$`)

// PathsThatGitRuns returns the files and folders outside .git that git runs or obeys unasked in these workspace folders.
func PathsThatGitRuns(folders []string) []string {
	var paths []string
	for _, repo := range (Policy{Folders: folders}).repositories() {
		paths = append(paths, repo.pathsThatGitRuns(folders)...)
	}
	return paths
}

// pathsThatGitRuns returns the folder that core.hooksPath names, the targets of hooks that are links, the included
// settings files, and the scripts that settings name. Links in them are resolved, and they need not exist.
func (r repository) pathsThatGitRuns(folders []string) []string {
	var paths []string
	hookFolders := []string{filepath.Join(r.commonDir, "hooks")}
	ownSettings := []string{filepath.Join(r.commonDir, "config"), filepath.Join(r.gitDir, "config.worktree")}
	included := search.ReadGitSettings(ownSettings, func(key, value string) {
		if key == "core.hookspath" && value != "" {
			hookFolders = append(hookFolders, search.GitPath(r.tree, value))
		} else if commandSetting.MatchString(key) {
			paths = append(paths, r.scriptsIn(value)...)
		}
	})
	for _, dir := range hookFolders {
		hooks, _ := os.ReadDir(dir)
		for _, hook := range hooks {
			if hook.Type()&os.ModeSymlink != 0 {
				paths = append(paths, filepath.Join(dir, hook.Name()))
			}
		}
	}
	paths = slices.Concat(paths, hookFolders[1:], included)
	for i, path := range paths {
		paths[i] = resolve(path)
	}
	// Protecting a path that holds a whole workspace folder would leave nothing to work on.
	return slices.DeleteFunc(paths, func(path string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return within(folder, path) })
	})
}

// scriptsIn returns the files that a command line from a setting names. Git runs it at the top of the working tree.
func (r repository) scriptsIn(line string) []string {
	var scripts []string
	for i, word := range strings.Fields(strings.TrimPrefix(line, "!")) {
		path := search.GitPath(r.tree, strings.Trim(word, `'"`))
		isProgram := i == 0 && strings.Contains(word, "/")
		if !isDir(path) && (isProgram || exists(path)) {
			scripts = append(scripts, path)
		}
	}
	return scripts
}
