//go:build !linux && !darwin

package shell

const noSandboxAdvice = "There is no sandbox for this system; on Windows, work in WSL 2 to get one."

// findSandbox returns nil, for no sandbox. Commands then run unconfined, and their permission prompt says so.
func findSandbox(_ string, _ []string) confiner { return nil }
