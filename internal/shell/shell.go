// Package shell runs a command line in the operating system's sandbox.
//
// Start with [Run]. A [Policy] says what the command may touch, and each sandbox has a file that applies it:
// bubblewrap_linux.go, landlock_linux.go and sandbox_darwin.go. On Linux, guard_linux.go also sees each call that would
// change a path. The packages below this one do the rest:
//
//   - cmdline matches a line against the user's rules
//   - survey finds the secrets and repositories that the sandbox must shield
//   - process starts a program so that all its descendants can be ended
//   - intercept stops a command before each change, and record keeps the original for undo
//   - snapshot finds the changes by comparison where they cannot be recorded
//   - background keeps the commands that outlive their turn, and outputlog keeps long output
package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/shell/cmdline"
	"agent-ls/internal/shell/intercept"
	"agent-ls/internal/shell/process"
)

const (
	// DefaultTimeout applies to a command that sets none.
	DefaultTimeout = 2 * time.Minute

	// drainTimeout bounds the wait for the end of the output, whose pipe may be held open by a process that we could not end.
	drainTimeout = time.Second
)

// Command is a line for bash, and the limits that it runs under.
type Command struct {
	Line string
	// Dir is absolute. The default is the first workspace folder.
	Dir         string
	Timeout     time.Duration
	Network     bool
	Unsandboxed bool
	Policy      Policy
	// Output, if set, gets cleaned text in batches, one call at a time and never after Run returns.
	Output func(string)
	// Log, if set, gets all of the cleaned text. Its errors are ignored.
	Log io.Writer
	// AddEnv holds variables as NAME=VALUE, beside those of the Policy.
	AddEnv []string
	// Input, if set, is the command's standard input.
	Input []byte
	// SplitStdout puts standard output into Result.Stdout, and leaves standard error for Result.Output.
	SplitStdout bool
	// Stdin and Stdout, if set, are given to the command as they are, for a program that speaks a protocol. The caller closes them.
	Stdin, Stdout *os.File
	// Console, if set, gives the command an input and takes its output. It rules out Timeout and Output.
	Console *Console
	// Loopback, if set, is the network of a sandboxed command that has no Network. Otherwise it gets one to itself.
	Loopback *Loopback
	// Recorder, if set, is told of each change before it is made, where CanRecord is true.
	Recorder intercept.Handler
	// SavedByUser, if set, is asked after the command whether the user saved a path, or a file below it, meanwhile.
	SavedByUser func(path string) bool
}

// Result says how a command ended.
type Result struct {
	// Output is the start and the end of both streams as plain text, within MaxOutputBytes. Stdout is for Command.SplitStdout.
	Output, Stdout string
	// ExitCode is -1 after a timeout or a cancel, and 128 plus the number after another signal.
	ExitCode  int
	TimedOut  bool
	Sandboxed bool
	Truncated bool
	// Hint tells the model what to do where a failure, or what it sees, looks caused by the sandbox.
	Hint string
}

// Run runs a command and ends every process that it leaves behind. A non-zero exit code or a timeout is not an error.
// After a cancel, Run returns the output so far with the context's error.
func Run(ctx context.Context, c Command) (Result, error) {
	if c.Unsandboxed {
		return run(ctx, c, unconfined{})
	}
	return run(ctx, c, choose(c.Policy.Folders))
}

func run(ctx context.Context, c Command, box confiner) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{ExitCode: -1}, err
	}
	j, err := newJob(c)
	if err != nil {
		return Result{ExitCode: -1}, err
	}
	defer j.release()
	sandboxed := box.describe().Name != None
	if sandboxed {
		j.access = j.Policy.access()
		j.keepPnpmStore()
	}
	if err := box.confine(ctx, j); err != nil {
		return Result{ExitCode: -1}, cmp.Or(ctx.Err(), fmt.Errorf("cannot set up the sandbox: %w", err))
	}
	result, err := c.execute(ctx, j.spec)
	result.Sandboxed = sandboxed
	for _, report := range j.afterwards {
		report(&result)
	}
	if err == nil && result.Sandboxed {
		result.addHint(j.placeholderNote(result.Output))
		result.addHint(j.guessHint(box.describe(), result))
	}
	return result, err
}

func (r *Result) addHint(sentences string) { r.Hint = strings.TrimSpace(r.Hint + " " + sentences) }

// A job is a command that is being prepared to run. The sandbox wraps spec in its own program and arguments.
type job struct {
	Command
	spec   process.Spec
	access access
	// afterwards run once the command has ended, and add what the sandbox saw to its result.
	afterwards []func(*Result)
	cleanups   []func()
	// placeholders are the absent paths that the command sees as empty folders.
	placeholders []string
}

func newJob(c Command) (*job, error) {
	if c.Dir == "" && len(c.Policy.Folders) > 0 {
		c.Dir = c.Policy.Folders[0]
	}
	switch {
	case len(c.Line) > cmdline.MaxLineBytes:
		return nil, fmt.Errorf("the command has %d bytes, over the limit of %d; write it to a script and run that", len(c.Line), cmdline.MaxLineBytes)
	case strings.ContainsRune(c.Line, 0):
		return nil, errors.New("the command holds a NUL byte; write it as an escape, such as printf '\\0'")
	}
	if info, err := os.Stat(c.Dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("cannot run in %q, which is not a directory", c.Dir)
	}
	j := &job{Command: c, spec: process.Spec{Dir: resolve(c.Dir), Env: unattended(c.Policy.Env)}}
	j.setenv("PWD", j.spec.Dir)
	for _, variable := range c.AddEnv {
		name, value, _ := strings.Cut(variable, "=")
		j.setenv(name, value)
	}
	return j, j.useShell()
}

func (j *job) setenv(name, value string) {
	j.spec.Env = append(without(j.spec.Env, name), name+"="+value)
}

// tempDir makes a folder that lasts as long as the job.
func (j *job) tempDir() (string, error) {
	dir, err := os.MkdirTemp("", "agent-ls-")
	if err != nil {
		return "", err
	}
	j.cleanups = append(j.cleanups, func() { removeTree(dir) })
	return resolve(dir), nil
}

func (j *job) release() {
	for _, cleanup := range j.cleanups {
		cleanup()
	}
}

// execute starts a process, collects its output, and ends all its descendants once it exits, times out or is
// cancelled.
func (c Command) execute(ctx context.Context, spec process.Spec) (Result, error) {
	result := Result{ExitCode: -1}
	reader, writer, err := os.Pipe()
	if err != nil {
		return result, fmt.Errorf("cannot start the command: %w", err)
	}
	defer reader.Close()
	spec.Stdout, spec.Stderr = writer, writer
	out, start, timeout := &output{}, process.Start, time.After(cmp.Or(c.Timeout, DefaultTimeout))
	if c.Console != nil {
		out, start, timeout = &c.Console.out, c.Console.start, nil
		defer func() { c.Console.input.Close() }()
	}
	out.sendTo(c.Log, c.Output != nil)
	streams, err := c.connectStreams(&spec)
	var tree *process.Tree
	if err == nil {
		tree, err = start(spec)
	}
	writer.Close()
	streams.closeChildEnds()
	if err != nil {
		streams.finish()
		return result, fmt.Errorf("cannot start the command: %w", err)
	}

	drained := make(chan struct{})
	var tasks conc.WaitGroup
	tasks.Go(func() {
		defer close(drained)
		_, _ = io.Copy(out, reader) // It ends at EOF, or when the reader is closed below.
		out.finish()
	})
	if c.Output != nil {
		tasks.Go(func() { out.stream(c.Output, drained) })
	}

	select {
	case <-tree.Done():
		result.ExitCode = tree.ExitCode()
	case <-timeout:
		result.TimedOut = true
	case <-ctx.Done():
		err = ctx.Err()
	}
	tree.End()
	select {
	case <-drained:
	case <-time.After(drainTimeout):
		reader.Close()
	}
	tasks.Wait()
	result.Output, result.Truncated = out.text()
	result.Stdout = streams.finish()
	return result, err
}
