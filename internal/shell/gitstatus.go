package shell

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"agent-ls/internal/workspace/search"
)

// gitStatusTimeout bounds how long a turn waits for the status of a huge repository.
const gitStatusTimeout = 500 * time.Millisecond

// GitStatus returns the lines of `git status --short` for a workspace folder, and false where they cannot be had.
// Git runs outside the sandbox here, so it is not run at all in a repository whose own settings could make it run a program.
func GitStatus(ctx context.Context, folder string, env []string) (lines []string, ok bool) {
	repositories := Policy{Folders: []string{folder}}.repositories()
	if len(repositories) == 0 || repositories[0].mayNameAFilter() {
		return nil, false
	}
	git := trustedProgram("git", []string{folder, repositories[0].tree})
	ctx, cancel := context.WithTimeout(ctx, gitStatusTimeout)
	defer cancel()
	// The flags keep git from writing the index, which runs a hook, from entering submodules,
	// which have settings of their own, and from fetching objects to look for renames.
	command := exec.CommandContext(ctx, git, "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "color.status=false",
		"-c", "protocol.allow=never", "--git-dir", repositories[0].gitDir, "--work-tree", repositories[0].tree,
		"status", "--short", "--no-branch", "--no-renames", "--ignore-submodules=all", ".")
	command.Dir, command.Env, command.WaitDelay = folder, append(env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL="), gitStatusTimeout
	output, err := command.Output()
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' }), err == nil
}

// mayNameAFilter reports whether the repository's own settings name a filter, which git runs on a file to see
// if it has changed, or include another file that might.
func (r repository) mayNameAFilter() (names bool) {
	ownSettings := []string{filepath.Join(r.commonDir, "config"), filepath.Join(r.gitDir, "config.worktree")}
	included := search.ReadGitSettings(ownSettings, func(key, _ string) { names = names || strings.HasPrefix(key, "filter") })
	return names || len(included) > 0
}
