//go:build !linux && !darwin

package shell

const noSandboxAdvice = "There is no sandbox for this system; on Windows, work in WSL 2 to get one."

func available(string, []string) confiner { return nil }
