package shell

import (
	"errors"
	"os"
	"path/filepath"
)

const systemPath = ""

// useShell picks Git's bash. The rules read a line as bash does, so cmd.exe or PowerShell would run
// parts that they never saw.
func (j *job) useShell() error {
	roots := []string{filepath.Join(os.Getenv("ProgramFiles"), "Git")}
	if git := trustedProgram("git", j.Policy.Folders); git != "" {
		roots = append([]string{filepath.Join(git, "..", ".."), filepath.Join(git, "..", "..", "..")}, roots...)
	}
	for _, root := range roots {
		if bash := filepath.Join(root, "bin", "bash.exe"); filepath.IsAbs(bash) && exists(bash) {
			// This bash splits its arguments by rules of its own, which would change the line's quoting.
			j.setenv("AGENT_LS_LINE", j.Line)
			j.spec.Args = []string{bash, "--norc", "-c", `eval "$AGENT_LS_LINE"`}
			return nil
		}
	}
	return errors.New("commands need bash; install Git for Windows, which includes it")
}
