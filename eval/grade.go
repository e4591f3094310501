package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
)

const (
	// checkSeconds is the time that Aider gives an exercise's tests.
	checkSeconds = 180
	setupSeconds = 600
	// exitNotFound is the exit code of a shell that did not find a program.
	exitNotFound = 127
)

// withheld are the folders of a task that the agent does not get. All but .docs can hold a solution.
var withheld = []string{".meta", ".docs", ".approaches", ".articles"}

// generated are the folders that builds and package managers fill. Grading makes them afresh.
var generated = []string{".git", ".gradle", ".pytest_cache", ".venv", "__pycache__", "build", "node_modules", "target"}

// testFile matches the paths that a test runner would load. Such a file, if the agent added it, could fail a right
// answer or pass a wrong one.
var testFile = regexp.MustCompile(`(^|/)(tests?/|test_|conftest\.py$|pytest\.ini$)|[._](test|spec)\.\w+$`)

// outcome is how a command ended.
type outcome struct {
	exitCode int
	output   string
}

// grade runs the task's check in a fresh copy of the task. If answer is not empty, the copy first gets the agent's
// work from that folder.
func (r *runner) grade(ctx context.Context, t task, answer string) (outcome, error) {
	dir, remove, err := r.newProject(t)
	if err != nil {
		return outcome{}, err
	}
	defer remove()
	if err := r.setUp(ctx, t, dir); err != nil {
		return outcome{}, err
	}
	if answer != "" {
		if err := t.takeAnswer(answer, dir); err != nil {
			return outcome{}, err
		}
	}
	err = copyFiles(filepath.Join(t.dir, ".meta", "hidden"), dir, nil)
	if err != nil {
		return outcome{}, err
	}
	return r.shell(ctx, dir, t.check, checkSeconds, t.network)
}

// newProject copies a task, as the agent may see it, to a temporary folder. The copy keeps the task's folder name,
// from which Exercism's CMake files derive the names of the sources.
func (r *runner) newProject(t task) (dir string, remove func(), err error) {
	parent, err := os.MkdirTemp(r.scratch, "")
	if err != nil {
		return "", nil, err
	}
	dir = filepath.Join(parent, filepath.Base(t.dir))
	err = os.Mkdir(dir, 0o755)
	if err == nil {
		err = copyFiles(t.dir, dir, func(name string, data []byte) ([]byte, bool) {
			if t.skipMark != nil && testFile.MatchString(name) {
				data = t.skipMark.ReplaceAll(data, []byte(t.unskipped))
			}
			top, _, _ := strings.Cut(name, "/")
			return data, !slices.Contains(withheld, top)
		})
	}
	return dir, func() { _ = os.RemoveAll(parent) }, err
}

func (r *runner) setUp(ctx context.Context, t task, dir string) error {
	if t.setup == "" {
		return nil
	}
	ended, err := r.shell(ctx, dir, t.setup, setupSeconds, true)
	if err == nil && ended.exitCode != 0 {
		err = fmt.Errorf("%s failed: %s", t.setup, ended.output)
	}
	return err
}

// takeAnswer brings the editable files, and new files that are not tests, from the agent's folder to a fresh copy of
// the task. So the tests and the build files stay as the task has them.
func (t task) takeAnswer(answer, dir string) error {
	project, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer project.Close()
	// A file that the agent deleted must be missing here too.
	for _, name := range t.editable {
		if err := project.RemoveAll(name); err != nil {
			return err
		}
	}
	return copyFiles(answer, dir, func(name string, data []byte) ([]byte, bool) {
		_, err := project.Lstat(name)
		isNew := errors.Is(err, fs.ErrNotExist)
		return data, isNew && (slices.Contains(t.editable, name) || !testFile.MatchString(name))
	})
}

// copyFiles copies the regular files under from, if it exists, except those in generated folders. It follows no link,
// as the agent may have made one. filter, if set, gets each file's slash-separated path, and may change or drop it.
func copyFiles(from, to string, filter func(name string, data []byte) ([]byte, bool)) error {
	source := os.DirFS(from)
	return fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == "." && errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case entry.IsDir() && name != "." && slices.Contains(generated, entry.Name()):
			return fs.SkipDir
		case !entry.Type().IsRegular():
			return nil
		}
		info, errInfo := entry.Info()
		data, errRead := fs.ReadFile(source, name)
		if err := cmp.Or(errInfo, errRead); err != nil {
			return err
		}
		wanted := true
		if filter != nil {
			data, wanted = filter(name, data)
		}
		if !wanted {
			return nil
		}
		target := filepath.Join(to, name)
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		return os.WriteFile(target, data, info.Mode().Perm()|0o600)
	})
}

// shell runs a command through the binary's shell_run tool, because a check runs code that a model wrote, which needs
// the same sandbox as the model's own commands. The tool gets no settings, so that no rule of the user's denies it.
func (r *runner) shell(ctx context.Context, dir, line string, seconds int, network bool) (outcome, error) {
	arguments, err := json.Marshal(map[string]any{"command": line, "timeout": seconds, "network": network})
	if err != nil {
		return outcome{}, err
	}
	command := r.command(ctx, dir, "tool", "--yes", "--json", "shell_run", string(arguments))
	command.Env = append(command.Env, "XDG_CONFIG_HOME="+filepath.Join(r.scratch, "no-settings"))
	var stderr strings.Builder
	command.Stderr = &stderr
	printed, err := command.Output()
	if err != nil {
		return outcome{}, fmt.Errorf("cannot run %s: %w: %s", line, err, strings.TrimSpace(stderr.String()))
	}
	var result agentproto.ToolResult
	err = json.Unmarshal(printed, &result)
	exitCode, ok := result.Data["exitCode"].(float64)
	if err != nil || !ok {
		return outcome{}, fmt.Errorf("agent-ls tool gave no exit code for %s: %s", line, printed)
	}
	return outcome{int(exitCode), result.Content}, nil
}
