// Package testenv finds what tests need from the machine.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Program returns the path of a program, and calls Missing where it is not on the PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" is not on the PATH")
	}
	return path
}

// Missing skips the test, or fails it where AGENT_LS_NO_SKIP says that everything is installed.
func Missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("AGENT_LS_NO_SKIP") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// EditorDir is a temporary folder for a real editor. It is not t.TempDir, whose name may hold a comma,
// which splits Neovim's path options, and whose removal fails the test while a server that is ending still writes to it.
func EditorDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "editor")
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// Root returns the repository's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Shared returns a path in the outside data beside the repository, and skips where it is absent.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("no outside data at %s", path)
	}
	return path
}
