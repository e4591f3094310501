package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"agent-ls/internal/json"
)

// configPath marks a folder as a task. It is where Exercism, and so Aider's polyglot benchmark, describes an exercise.
const configPath = ".meta/config.json"

// task is a small project, a request, and the tests that decide whether the request was met.
type task struct {
	// name is LANGUAGE/FOLDER, whichever folder above it the user named.
	name   string
	dir    string
	prompt string
	// editable lists the files whose changes count. All other files of the task are restored before grading.
	editable []string
	toolchain
}

// toolchain says how a task's tests are run.
type toolchain struct {
	// setup fetches dependencies, so that the agent can run the tests with no network.
	setup string
	check string
	// network lets the check use the network.
	network bool
	// skipMark matches what Exercism puts on every test but the first. It is replaced with unskipped.
	skipMark  *regexp.Regexp
	unskipped string
}

// toolchains has the languages of Aider's polyglot benchmark, by the names of their folders.
var toolchains = map[string]toolchain{
	"go":     {check: "go test ./..."},
	"python": {check: "pytest"},
	"rust":   {setup: "cargo fetch", check: "cargo test -- --include-ignored"},
	"cpp":    {check: "cmake -DEXERCISM_RUN_ALL_TESTS=1 -B build . && cmake --build build"},
	"javascript": {
		setup: "npm install --no-audit --no-fund", check: "npm test",
		skipMark: regexp.MustCompile(`\bx(test|it|describe)\(`), unskipped: "$1(",
	},
	"java": {
		setup: "sh ./gradlew --no-daemon dependencies", check: "sh ./gradlew --no-daemon test", network: true,
		skipMark: regexp.MustCompile(`(?m)^[ \t]*@Disabled(\(.*\))?`),
	},
}

// findTasks returns the tasks at or under folder whose names match only, in the order of their paths.
func findTasks(folder string, only *regexp.Regexp) (tasks []task, err error) {
	root, err := filepath.Abs(folder)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, err
	}
	dirOf := map[string]string{}
	err = filepath.WalkDir(root, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if _, err := os.Stat(filepath.Join(dir, configPath)); err != nil {
			return nil
		}
		name := languageOf(dir) + "/" + entry.Name()
		if !only.MatchString(name) {
			return fs.SkipDir
		}
		if other, taken := dirOf[name]; taken {
			return fmt.Errorf("%s and %s are both named %s: rename one", other, dir, name)
		}
		dirOf[name] = dir
		loaded, err := loadTask(name, dir)
		if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
		tasks = append(tasks, loaded)
		return fs.SkipDir
	})
	if err == nil && len(tasks) == 0 {
		err = fmt.Errorf("%s has no task to try: a task is a folder that holds %s, and whose name matches -only", folder, configPath)
	}
	return tasks, err
}

// languageOf takes the language from LANGUAGE/exercises/practice/NAME, or from LANGUAGE/NAME.
func languageOf(dir string) string {
	return filepath.Base(strings.TrimSuffix(filepath.Dir(dir), filepath.FromSlash("/exercises/practice")))
}

func loadTask(name, dir string) (task, error) {
	var config struct {
		Files struct{ Solution []string }
		// Check and Network are ours. Exercism's exercises have neither.
		Check   string
		Network bool
	}
	data, err := os.ReadFile(filepath.Join(dir, configPath))
	if err == nil {
		err = json.Unmarshal(data, &config)
	}
	if err != nil {
		return task{}, fmt.Errorf("%s: %w", configPath, err)
	}
	if len(config.Files.Solution) == 0 {
		return task{}, fmt.Errorf("%s must list the files that the agent may change, under files.solution", configPath)
	}
	t := task{name: name, dir: dir, editable: config.Files.Solution}
	t.prompt, err = readInstructions(dir)
	if err != nil {
		return task{}, err
	}
	if config.Check != "" {
		t.toolchain = toolchain{check: config.Check, network: config.Network}
		return t, nil
	}
	known, ok := toolchains[languageOf(dir)]
	if !ok {
		return task{}, fmt.Errorf("there is no test command for the language %q: give one as check in %s", languageOf(dir), configPath)
	}
	t.toolchain = known
	// An exercise's instructions describe a problem, and do not say where its answer goes.
	t.prompt += "\n\nImplement this in " + strings.Join(t.editable, ", ") + ". Keep the names that the tests use, " +
		"and use only the standard library and the dependencies that are already declared. To test: " + t.check
	return t, nil
}

func readInstructions(dir string) (string, error) {
	var parts []string
	for _, name := range []string{"introduction.md", "instructions.md", "instructions.append.md"} {
		data, err := os.ReadFile(filepath.Join(dir, ".docs", name))
		if err == nil {
			parts = append(parts, strings.TrimSpace(string(data)))
		} else if !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	if strings.Join(parts, "") == "" {
		return "", errors.New("the task has no prompt: write it in .docs/instructions.md")
	}
	return strings.Join(parts, "\n\n"), nil
}
