// Package process starts a program so that everything it starts can be ended with it.
package process

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// Spec describes a program to start. It gets no terminal, and a nil stream is the null device.
type Spec struct {
	// Args starts with the program's absolute path.
	Args                  []string
	Dir                   string
	Env                   []string
	Stdin, Stdout, Stderr *os.File
	// Extra, on Linux, becomes the descriptor ExtraFD of a program that has Self among its arguments.
	Extra *os.File
	// KeepsDaemons, on Linux, lets the tree go on after the program has exited, for as long as any descendant does.
	KeepsDaemons bool
	// OutlivesUs, on Linux, leaves the tree running when we exit. Its streams must be pipes: its input then stays open,
	// and its output is discarded.
	OutlivesUs bool
}

// Tree is a running program with its descendants. When the program exits, they are ended.
type Tree struct {
	pid      int
	done     chan struct{}
	exitCode int
	end      func()
}

// Start starts a program.
func Start(spec Spec) (*Tree, error) {
	// A nil environment would mean our own, with the keys in it.
	cmd := &exec.Cmd{Path: spec.Args[0], Args: spec.Args, Dir: spec.Dir, Env: append([]string{}, spec.Env...)}
	if spec.Stdin != nil {
		cmd.Stdin = spec.Stdin
	}
	if spec.Stdout != nil {
		cmd.Stdout = spec.Stdout
	}
	if spec.Stderr != nil {
		cmd.Stderr = spec.Stderr
	}
	if spec.Extra != nil {
		cmd.ExtraFiles = []*os.File{spec.Extra}
	}
	exited := make(chan struct{})
	end, err := start(cmd, spec, exited)
	if err != nil {
		return nil, err
	}
	t := &Tree{pid: cmd.Process.Pid, done: make(chan struct{}), exitCode: -1, end: sync.OnceFunc(end)}
	go func() { // Done and End wait for this goroutine.
		defer close(t.done)
		_ = cmd.Wait() // Its error only repeats the exit code.
		if cmd.ProcessState != nil {
			t.exitCode = exitCode(cmd.ProcessState)
		}
		close(exited)
		t.end()
	}()
	return t, nil
}

// Done is closed when the tree has ended.
func (t *Tree) Done() <-chan struct{} { return t.done }

// ExitCode waits for the program's exit code. After a signal it is 128 plus the signal's number.
func (t *Tree) ExitCode() int {
	<-t.done
	return t.exitCode
}

// End ends the tree and waits for that. Processes get a moment to remove their lock files.
func (t *Tree) End() {
	t.end()
	<-t.done
}

// Find returns the first program called name in the absolute folders of pathList, or "" if there is none. If skip is
// set, Find passes over the programs for which it returns true.
func Find(name, pathList string, skip func(path string) bool) string {
	for _, dir := range filepath.SplitList(pathList) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && (skip == nil || !skip(path)) {
			return path
		}
	}
	return ""
}

// Getenv returns the value that a program with this environment would see.
func Getenv(env []string, name string) string {
	for _, setting := range slices.Backward(env) {
		key, value, _ := strings.Cut(setting, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}
