package shell

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
)

const systemPath = ""

// useShell picks Git's bash. The rules read a line as bash does, so cmd.exe or PowerShell would run
// parts that they never saw.
func (j *job) useShell() error {
	roots := []string{
		filepath.Join(os.Getenv("ProgramFiles"), "Git"),
		filepath.Join(os.Getenv("LocalAppData"), "Programs", "Git"),                // installed for one user
		filepath.Join(os.Getenv("UserProfile"), "scoop", "apps", "git", "current"), // Scoop puts only a shim on the PATH
	}
	if git := trustedProgram("git", j.Policy.Folders); git != "" {
		roots = append([]string{filepath.Join(git, "..", ".."), filepath.Join(git, "..", "..", "..")}, roots...)
	}
	for _, root := range roots {
		if bash := filepath.Join(root, "bin", "bash.exe"); filepath.IsAbs(bash) && exists(bash) {
			// This bash splits its arguments by rules of its own, which would change the line's quoting.
			j.setenv("AGENT_LS_LINE", j.Line)
			j.spec.Args = []string{bash, "--norc", "-c", `eval "$AGENT_LS_LINE"`}
			// Bash works out its own form of the folder, /c/..., where none is given.
			j.spec.Env = without(j.spec.Env, "PWD")
			// Python writes to a pipe in the system's code page, and fails on a character that is not in it.
			j.setenv("PYTHONIOENCODING", cmp.Or(j.Policy.getenv("PYTHONIOENCODING"), "utf-8"))
			return nil
		}
	}
	return errors.New("commands need bash; install Git for Windows, which includes it")
}
