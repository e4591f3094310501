package prompt

import (
	"os"
	"path/filepath"
	"strings"
)

// gitRoot returns the top folder of the repository that holds dir, or "".
func gitRoot(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if filepath.Dir(dir) == dir {
			return ""
		}
	}
}

// gitBranch returns the branch that is checked out, or "". It reads HEAD itself, because running git
// could run a program that the repository's configuration names.
func gitBranch(dir string) string {
	root := gitRoot(dir)
	if root == "" {
		return ""
	}
	gitDir := filepath.Join(root, ".git")
	if linked, isWorktree := strings.CutPrefix(string(readPlainFile(gitDir, 4096)), "gitdir:"); isWorktree {
		gitDir = strings.TrimSpace(linked)
		if !filepath.IsAbs(gitDir) {
			gitDir = filepath.Join(root, gitDir)
		}
	}
	head, _, _ := strings.Cut(string(readPlainFile(filepath.Join(gitDir, "HEAD"), 256)), "\n")
	if branch, onBranch := strings.CutPrefix(head, "ref: refs/heads/"); onBranch {
		return strings.TrimSpace(branch)
	}
	return ""
}
