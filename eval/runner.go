package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/conc/pool"
)

// stopGrace is how long an interrupted agent-ls gets to end its commands and print its last event.
const stopGrace = 15 * time.Second

// runner holds what the tasks of one run share.
type runner struct {
	options
	// scratch is a temporary folder for the binary, the settings and the copies of the tasks.
	scratch string
}

// evaluate tries each task that has no result yet, and prints the report.
func evaluate(ctx context.Context, opts options, stdout, stderr io.Writer) error {
	only, err := regexp.Compile(opts.only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	tasks, err := findTasks(opts.folders[0], only)
	if err != nil {
		return err
	}
	if opts.out == "" {
		opts.out = filepath.Join("eval-results", regexp.MustCompile(`[^\w.-]`).ReplaceAllString(opts.model, "-"))
	}
	r := &runner{options: opts}
	r.scratch, err = os.MkdirTemp("", "agent-ls-eval")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(r.scratch) }()
	measured, err := r.prepare(ctx)
	if err != nil {
		return err
	}
	earlier, err := openRecord(r.out, measured, r.prices)
	if err != nil {
		return err
	}
	left := slices.DeleteFunc(slices.Clone(tasks), func(t task) bool { return earlier.find(t.name) != nil })
	fmt.Fprintf(stderr, "%d of %d tasks to try; the run is kept in %s\n", len(left), len(tasks), r.out)
	untried := r.attemptAll(ctx, left, stderr)
	finished, err := loadRecord(r.out)
	if err == nil {
		err = printReport(stdout, finished)
	}
	if err == nil && untried > 0 {
		err = fmt.Errorf("%d of %d tasks were not tried, and are not in the report; the same command tries them again", untried, len(tasks))
	}
	return err
}

// prepare builds the binary unless one was named, puts the settings in place, and says what the run measures.
func (r *runner) prepare(ctx context.Context) (measured subject, err error) {
	if r.binary == "" {
		// The suffix lets Windows run the file. Without the commit in it, the same source gives the same binary.
		r.binary = filepath.Join(r.scratch, "agent-ls.exe")
		build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", r.binary, "agent-ls/cmd/agent-ls")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if output, err := build.CombinedOutput(); err != nil {
			return measured, fmt.Errorf("cannot build agent-ls, so run this in its repository or name a -binary: %w\n%s", err, output)
		}
	}
	r.binary, err = filepath.Abs(r.binary)
	if err != nil {
		return measured, err
	}
	program, err := os.ReadFile(r.binary)
	if err != nil {
		return measured, fmt.Errorf("-binary: %w", err)
	}
	measured = subject{Model: r.model, Flags: r.runFlags, Timeout: r.timeout.String(), Binary: digest(program)}
	if r.settings == "" {
		return measured, nil
	}
	settings, err := os.ReadFile(r.settings)
	if err != nil {
		return measured, fmt.Errorf("-settings: %w", err)
	}
	measured.Settings = digest(settings)
	folder := filepath.Join(r.scratch, "settings", "agent-ls")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return measured, err
	}
	return measured, os.WriteFile(filepath.Join(folder, "config.toml"), settings, 0o600)
}

func digest(data []byte) string { return fmt.Sprintf("%.6x", sha256.Sum256(data)) }

// attemptAll stores a result for each task that it can try, and counts the others.
func (r *runner) attemptAll(ctx context.Context, tasks []task, progress io.Writer) (untried int) {
	var mutex sync.Mutex // guards progress and untried
	workers := pool.New().WithMaxGoroutines(r.jobs)
	for _, t := range tasks {
		workers.Go(func() {
			got, err := r.attempt(ctx, t)
			if err == nil {
				err = writeJSON(filepath.Join(r.out, t.name, resultFile), got)
			}
			mutex.Lock()
			defer mutex.Unlock()
			if err == nil {
				fmt.Fprintf(progress, "%s: %s\n", t.name, got.Verdict)
				return
			}
			untried++
			if ctx.Err() == nil {
				fmt.Fprintf(progress, "%s: not tried: %v\n", t.name, err)
			}
		})
	}
	workers.Wait()
	return untried
}

// attempt gives one task to the agent, and grades its work. An error means that the attempt says nothing about the
// agent: a compiler is missing, the model cannot be reached, or the user interrupted the run.
func (r *runner) attempt(ctx context.Context, t task) (result, error) {
	untouched, err := r.grade(ctx, t, "")
	switch {
	case err != nil:
		return result{}, err
	case untouched.exitCode == exitNotFound:
		return result{}, fmt.Errorf("install what its check needs: %s", untouched.output)
	case untouched.exitCode == 0:
		return result{Task: t.name, Verdict: passesUntouched}, nil
	}
	dir, remove, err := r.newProject(t)
	if err != nil {
		return result{}, err
	}
	defer remove()
	if err := r.setUp(ctx, t, dir); err != nil {
		return result{}, err
	}
	got, err := r.runAgent(ctx, t, dir)
	if err != nil {
		return result{}, err
	}
	graded, err := r.grade(ctx, t, dir)
	if err != nil {
		return result{}, err
	}
	got.Verdict = unsolved
	if graded.exitCode == 0 {
		got.Verdict = solved
	}
	return got, writeFile(filepath.Join(r.out, t.name, "check.txt"), []byte(graded.output))
}

// runAgent runs one turn in dir, keeps what it printed, and sums it up.
func (r *runner) runAgent(ctx context.Context, t task, dir string) (result, error) {
	limited, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	args := slices.Concat([]string{"run", "--json", "--model", r.model}, strings.Fields(r.runFlags), []string{"--", t.prompt})
	command := r.command(limited, dir, args...)
	if r.settings != "" {
		command.Env = append(command.Env, "XDG_CONFIG_HOME="+filepath.Join(r.scratch, "settings"))
	}
	var stderr strings.Builder
	command.Stderr = &stderr
	start := time.Now()
	events, exit := command.Output()
	got := summarize(events)
	got.Task, got.Seconds = t.name, time.Since(start).Seconds()
	switch {
	case ctx.Err() != nil:
		return got, ctx.Err()
	case exit != nil && limited.Err() != nil:
		got.Ending = endedByTimeout
	case exit != nil && got.Steps == 0:
		return got, fmt.Errorf("the model never answered (%w): %s", exit, strings.TrimSpace(stderr.String()))
	}
	return got, errors.Join(
		writeFile(filepath.Join(r.out, t.name, "events.jsonl"), events),
		writeFile(filepath.Join(r.out, t.name, "stderr.txt"), []byte(stderr.String())))
}

// command runs the binary in a project's copy. Its state lies beside that copy, so that no conversation or allowance
// is shared with the user or with another task.
func (r *runner) command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, r.binary, args...)
	command.Dir = dir
	command.Env = append(command.Environ(), "XDG_STATE_HOME="+dir+".state")
	command.WaitDelay = stopGrace
	detach(command)
	return command
}
