package shell

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"

	"agent-ls/internal/shell/process"
)

// maxIndexBytes is about the index of four million files.
const maxIndexBytes = 512 << 20

// maskedIndex returns a copy of a repository's index that tells git not to look at the hidden files that it tracks.
// Git would otherwise compare their stand-ins, and git diff would print the committed secret as removed lines. It
// returns "" where no copy is needed or none can be made.
func (b bubblewrap) maskedIndex(ctx context.Context, j *job, repo repository, scratch string) string {
	var names []string
	for _, path := range j.access.hidden {
		if name, err := filepath.Rel(repo.tree, path); err == nil && within(path, repo.tree) {
			names = append(names, name)
		}
	}
	original := filepath.Join(repo.gitDir, "index")
	info, err := os.Stat(original)
	if len(names) == 0 || err != nil || !info.Mode().IsRegular() || info.Size() > maxIndexBytes {
		return ""
	}
	data, err := os.ReadFile(original)
	if err != nil || !mayTrack(repo, data, names) {
		return ""
	}
	git := trustedProgram("git", j.access.writable)
	dir, err := os.MkdirTemp(scratch, "")
	index := filepath.Join(dir, "index")
	// Git compares the index's time with its entries' to notice a change made in the same instant.
	if git == "" || err != nil || os.WriteFile(index, data, 0o600) != nil || os.Chtimes(index, info.ModTime(), info.ModTime()) != nil {
		return ""
	}

	// The repository's configuration can make git run programs, so this git is confined too.
	// In a sparse checkout, git drops --skip-worktree from a file that is present, so both flags are set.
	const script = `run() { "$0" -c core.fsmonitor=false -c core.hooksPath=/dev/null -c core.splitIndex=false "$@"; }
for flag in --skip-worktree --assume-unchanged; do
	run --literal-pathspecs ls-files -z -- "$@" | run update-index -z $flag --stdin || exit
done`
	m := &mounts{job: &job{Command: j.Command, access: j.access}, args: b.base(false)}
	m.emptySharedFolders()
	m.bind("--ro-bind", git)
	m.bind("--bind", dir)
	m.hideSockets()
	m.add("--chdir", repo.tree, "--")
	step := restriction{ABI: b.abi, Sockets: []string{dir}}.wrap(append([]string{"/bin/sh", "-c", script, git}, names...))
	result, err := Command{Timeout: setupTimeout}.execute(ctx, process.Spec{
		Args: append(m.args, step...),
		Dir:  "/",
		Env:  []string{"GIT_DIR=" + repo.gitDir, "GIT_WORK_TREE=" + repo.tree, "GIT_INDEX_FILE=" + index},
	})
	if err != nil || result.ExitCode != 0 {
		return ""
	}
	return index
}

// mayTrack reports whether an index may list one of the names. It spares most commands a run of git, because an index
// that is neither split nor compressed holds each name in full.
func mayTrack(repo repository, index []byte, names []string) bool {
	entries, _ := os.ReadDir(repo.gitDir)
	split := slices.ContainsFunc(entries, func(e os.DirEntry) bool { return bytes.HasPrefix([]byte(e.Name()), []byte("sharedindex.")) })
	compressed := bytes.HasPrefix(index, []byte("DIRC\x00\x00\x00\x04"))
	return split || compressed || slices.ContainsFunc(names, func(name string) bool {
		return bytes.Contains(index, []byte(name+"\x00")) || bytes.Contains(index, []byte(name+"/"))
	})
}
