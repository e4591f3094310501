package shell

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-ls/internal/workspace/search"
)

// gitStatusTimeout bounds how long a turn waits for the status of a huge repository.
const gitStatusTimeout = 500 * time.Millisecond

// GitStatus returns the lines of `git status --short` for a workspace folder, and false where they cannot be had.
func GitStatus(ctx context.Context, folder string, env []string) (lines []string, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, gitStatusTimeout)
	defer cancel()
	// The flags keep git from entering submodules, which have settings of their own, and from fetching objects to look for renames.
	output, err := Git(ctx, folder, env, "status", "--short", "--no-branch", "--no-renames", "--ignore-submodules=all", ".")
	return strings.FieldsFunc(output, func(r rune) bool { return r == '\n' }), err == nil
}

// ErrNoRepository says that a folder is in no git repository.
var ErrNoRepository = errors.New("the folder is in no git repository")

// Git returns the output of a git command that only reads. Git runs outside the sandbox here, so it is not run at all
// in a repository whose own settings could make it run a program.
func Git(ctx context.Context, folder string, env []string, args ...string) (string, error) {
	repositories := Policy{Folders: []string{folder}}.repositories()
	if len(repositories) == 0 {
		return "", ErrNoRepository
	}
	if repositories[0].mayNameAFilter() {
		return "", errors.New("the repository's settings may name a program for git to run")
	}
	git := trustedProgram("git", []string{folder, repositories[0].tree})
	// The flags keep git from writing the index, which runs a hook, and from fetching.
	flags := []string{
		"--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "color.status=false", "-c", "protocol.allow=never",
		"--git-dir", repositories[0].gitDir, "--work-tree", repositories[0].tree,
	}
	command := exec.CommandContext(ctx, git, append(flags, args...)...)
	command.Dir, command.WaitDelay = folder, gitStatusTimeout
	command.Env = slices.Concat(env, []string{"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL="})
	output, err := command.Output()
	return string(output), err
}

// mayNameAFilter reports whether the repository's own settings name a filter, which git runs on a file to see
// if it has changed, or include another file that might.
func (r repository) mayNameAFilter() (names bool) {
	ownSettings := []string{filepath.Join(r.commonDir, "config"), filepath.Join(r.gitDir, "config.worktree")}
	included := search.ReadGitSettings(ownSettings, func(key, _ string) { names = names || strings.HasPrefix(key, "filter") })
	return names || len(included) > 0
}
