package shell

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"agent-ls/internal/shell/process"
)

// loginTimeout bounds the user's shell as it reads its start-up files.
const loginTimeout = 5 * time.Second

// loginPaths holds, by shell and home folder, a function that returns that shell's PATH.
var loginPaths sync.Map

// WithLoginPath adds to an environment the folders that the user's own shell has on its PATH, such as those of nvm
// and pyenv. An editor that was started from a desktop has never read the shell's start-up files, and so lacks them.
// The shell is asked once, in the home folder, so that nothing of a workspace can run.
func WithLoginPath(env []string) []string {
	get := func(name string) string { return process.Getenv(env, name) }
	startedFromTerminal := !slices.Contains([]string{"", "dumb", "linux"}, get("TERM")) && !slices.Contains([]string{"", "0"}, get("SHLVL"))
	if runtime.GOOS == "windows" || startedFromTerminal || !filepath.IsAbs(get("SHELL")) || !isDir(get("HOME")) {
		return env
	}
	once, _ := loginPaths.LoadOrStore(get("SHELL")+"\x00"+get("HOME"), sync.OnceValue(func() []string { return askForPath(env) }))
	login := once.(func() []string)()
	// The folders that only the editor has, such as an activated environment, stay in front.
	own := slices.DeleteFunc(filepath.SplitList(get("PATH")), func(dir string) bool { return slices.Contains(login, dir) })
	return append(without(env, "PATH"), "PATH="+strings.Join(append(own, login...), ":"))
}

func askForPath(env []string) []string {
	// Start-up files print things too, so the PATH is marked. sh expands it, as fish would join its folders with spaces.
	const mark = "agent-ls-path="
	spec := process.Spec{
		Args: []string{process.Getenv(env, "SHELL"), "-l", "-i", "-c", `/bin/sh -c 'echo; echo "` + mark + `$PATH"'`},
		Dir:  process.Getenv(env, "HOME"), Env: unattended(env),
	}
	result, _ := Command{Timeout: loginTimeout}.execute(context.Background(), spec)
	_, rest, _ := strings.Cut(result.Output, "\n"+mark)
	path, _, _ := strings.Cut(rest, "\n")
	return slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool { return !filepath.IsAbs(dir) })
}
