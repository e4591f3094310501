// Release makes the parts of a release that GoReleaser cannot. Run it from the repository's root.
//
//	release notices                          writes THIRD_PARTY_NOTICES.md
//	release completions                      writes completions/
//	release vsix OS ARCH BINARY VERSION DIR  packages the VS Code extension around a binary
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "notices":
		err = writeNotices()
	case len(args) == 1 && args[0] == "completions":
		err = writeCompletions()
	case len(args) == 6 && args[0] == "vsix":
		err = packageExtension(args[1], args[2], args[3], args[4], args[5])
	default:
		err = errors.New("see go doc ./release for its arguments")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func output(env []string, program string, args ...string) ([]byte, error) {
	command := exec.Command(program, args...)
	command.Env, command.Stderr = append(os.Environ(), env...), os.Stderr
	return command.Output()
}

func writeCompletions() error {
	if err := os.MkdirAll("completions", 0o755); err != nil {
		return err
	}
	for shell, file := range map[string]string{"bash": "agent-ls.bash", "zsh": "_agent-ls", "fish": "agent-ls.fish", "powershell": "agent-ls.ps1"} {
		script, err := output([]string{"CGO_ENABLED=0"}, "go", "run", "-trimpath", "./cmd/agent-ls", "completion", shell)
		if err == nil {
			err = os.WriteFile(filepath.Join("completions", file), script, 0o644)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func packageExtension(goos, goarch, binary, version, dir string) error {
	target := strings.NewReplacer("windows", "win32", "amd64", "x64").Replace(goos + "-" + goarch) // VS Code's names
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	// GoReleaser builds targets side by side, and the extension has one folder to build in.
	lock := flock.New(filepath.Join(dir, "vsix.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	_, err = output(nil, "npm", "--prefix", "editors/vscode", "run", "package", "--",
		"--target", target, "--binary", binary, "--version", version, "--out", dir)
	return err
}
