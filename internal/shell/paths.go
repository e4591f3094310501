package shell

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-ls/internal/shell/process"
)

// maxPointerBytes bounds the small files that name other paths, such as a worktree's .git.
const maxPointerBytes = 64 << 10

// resolve follows the symbolic links in a path, as far as the path exists.
func resolve(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

func within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, string(filepath.Separator)))
	return ok && dir != "" && (rest == "" || rest[0] == filepath.Separator)
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(path, dir) })
}

// ancestors returns the folders above a path, the nearest first.
func ancestors(path string) []string {
	var dirs []string
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		dirs = append(dirs, parent)
	}
	return dirs
}

// outermost sorts paths, and drops each one that lies inside another.
func outermost(paths []string) []string {
	var kept []string
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if !withinAny(path, kept) {
			kept = append(kept, path)
		}
	}
	return kept
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// readSmall returns the trimmed text of a small regular file, and nothing for anything else.
func readSmall(path string) string { return readUpTo(path, maxPointerBytes) }

func readUpTo(path string, maxBytes int64) string {
	info, err := os.Stat(path)
	if err != nil || !filepath.IsAbs(path) || !info.Mode().IsRegular() || info.Size() > maxBytes {
		return ""
	}
	data, _ := os.ReadFile(path)
	return strings.TrimSpace(string(data))
}

// removeTree removes a temporary folder, with any read-only folders that a command made in it.
func removeTree(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir) // What still remains is left to the system's own sweep.
}

// trustedProgram finds a program that the workspace cannot have supplied, or returns "".
func trustedProgram(name string, folders []string) string {
	// Our working directory counts as workspace, since an editor starts its servers in the project. The exception is an
	// editor that a desktop started, in the home folder or above it.
	home, _ := os.UserHomeDir()
	if dir, err := os.Getwd(); err == nil && filepath.Dir(dir) != dir && !within(resolve(home), resolve(dir)) {
		folders = append(slices.Clone(folders), resolve(dir))
	}
	inWorkspace := func(path string) bool { return withinAny(resolve(path), folders) }
	return process.Find(name, os.Getenv("PATH")+systemPath, func(path string) bool {
		return inWorkspace(path) || slices.ContainsFunc(ancestors(path), inWorkspace)
	})
}

// present is like exists, but is also true of a symbolic link that leads nowhere.
func present(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
