// Package testenv finds what tests need from the machine: other programs (Program), a build of agent-ls (Binary),
// and recorded data (Shared).
package testenv

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// NoLanguageServers belongs in the environment of every agent-ls that a test runs, or else an edit would start this
// machine's gopls. A test of that feature adds LanguageServers after it.
const (
	NoLanguageServers = "AGENT_LS_LANGUAGE_SERVERS=off"
	LanguageServers   = "AGENT_LS_LANGUAGE_SERVERS="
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

// EditorDir makes a temporary folder for a real editor. t.TempDir does not serve: its name may hold a comma, which
// splits Neovim's path options, and it fails the test if a server that is shutting down still writes to it.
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

// startDir is the folder in which go test started the test, noted before any test can leave it.
var startDir, _ = os.Getwd()

// Root returns the repository's folder. It looks for go.mod, as a test built with -trimpath does not know its source.
func Root() string {
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	panic("testenv: run the tests inside the repository, not in " + startDir)
}

// Shared returns the path of a name under ../shared, such as "data/streams". That data is not part of the repository,
// so the test is skipped if ../shared/data is absent. If that folder exists and lacks the name, the test fails.
func Shared(t testing.TB, name string) string {
	t.Helper()
	shared := filepath.Join(Root(), "..", "shared")
	if _, err := os.Stat(filepath.Join(shared, "data")); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("there is no recorded data in %s", shared)
	}
	path := filepath.Join(shared, filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		t.Fatal(err)
	}
	return path
}
