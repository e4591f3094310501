package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

var builtDir string

var build = sync.OnceValues(func() (path string, err error) {
	builtDir, err = os.MkdirTemp("", "agent-ls-bin")
	if err != nil {
		return "", err
	}
	path = filepath.Join(builtDir, "agent-ls")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	command := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", path, "./cmd/agent-ls")
	command.Dir, command.Env = Root(), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return path, nil
})

// Binary builds agent-ls once, and returns its path. The package's TestMain must call Main.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Main runs a package's tests, and removes what Binary built.
func Main(m *testing.M) {
	code := m.Run()
	_ = os.RemoveAll(builtDir)
	os.Exit(code)
}
