package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/testenv"
)

var everyTask = regexp.MustCompile("")

func TestOurTasksFailUntouchedAndPassWithTheirSolutions(t *testing.T) {
	t.Parallel()
	tasks, err := findTasks("tasks", everyTask)
	if err != nil || len(tasks) < 12 {
		t.Fatalf("found %d tasks, want a dozen: %v", len(tasks), err)
	}
	for _, task := range tasks {
		t.Run(task.name, func(t *testing.T) {
			t.Parallel()
			testenv.Program(t, strings.Fields(task.check)[0])
			r := &runner{options{binary: testenv.Binary(t)}, t.TempDir()}
			untouched, err := r.grade(t.Context(), task, "")
			if err != nil || untouched.exitCode != 1 {
				t.Errorf("untouched, want exit code 1, got %+v, %v", untouched, err)
			}
			answer, _, err := r.newProject(task)
			if err == nil {
				err = copyFiles(filepath.Join(task.dir, ".meta", "solution"), answer, nil)
			}
			if err != nil {
				t.Fatal(err)
			}
			if graded, err := r.grade(t.Context(), task, answer); err != nil || graded.exitCode != 0 {
				t.Errorf("with the solution, got %+v, %v", graded, err)
			}
		})
	}
}

func TestPolyglotExercise(t *testing.T) {
	tr := newTrial(t)
	writeFiles(t, filepath.Join(tr.tasks, "go/exercises/practice/double"), map[string]string{
		configPath:                     `{"files": {"solution": ["double.go"], "test": ["double_test.go"], "editor": ["cases_test.go"]}}`,
		".meta/example.go":             "package double",
		".approaches/shift/snippet.go": "n << 1",
		".docs/introduction.md":        "First.\n",
		".docs/instructions.md":        "Second.\n",
		".docs/instructions.append.md": "Third.\n",
		"go.mod":                       "module double\n",
		"double.go":                    "package double\nfunc Of(n int) int { return 0 }\n",
		"cases_test.go":                "package double\nconst want = 4\n",
		"double_test.go":               "package double\nimport \"testing\"\nfunc TestOf(t *testing.T) { if Of(2) != want { t.Fail() } }\n",
	})
	const command = `echo $(LC_ALL=C ls -d .meta .docs .approaches * 2>/dev/null) in ${PWD##*/}
		echo 'package double; func Of(n int) int { return 2 * n }' > double.go
		echo broken > cases_test.go`
	tr.model.Script(llmtest.Calls("shell_run", object{"command": command}), llmtest.Says("Done."))
	wantParts(t, tr.run(), "go/double solved")
	last := tr.model.Requests()[1]
	if !last.Contains("First.\n\nSecond.\n\nThird.\n\nImplement this in double.go.") {
		t.Errorf("the prompt is %q", last.Messages[0].Text)
	}
	if seen := last.Results()[0].Text; !strings.HasPrefix(seen, "cases_test.go double.go double_test.go go.mod in double") {
		t.Errorf("the agent saw %q", seen)
	}
}

func TestSkippedTestsAreTurnedOn(t *testing.T) {
	for _, c := range []struct{ language, file, content, want string }{
		{"javascript", "a.spec.js", "xtest('a', () => exit(0));", "test('a', () => exit(0));"},
		{"java", "src/test/java/ATest.java", "import api.Disabled;\n  @Disabled(\"Remove to run\")\n  @Test\n", "import api.Disabled;\n\n  @Test\n"},
	} {
		dir := filepath.Join(t.TempDir(), c.language, "exercises", "practice", "a")
		writeFiles(t, dir, map[string]string{configPath: `{"files": {"solution": ["a"]}}`, ".docs/instructions.md": "Do it.", c.file: c.content})
		tasks, err := findTasks(dir, everyTask)
		if err != nil {
			t.Fatal(err)
		}
		project, _, err := (&runner{scratch: t.TempDir()}).newProject(tasks[0])
		if got, _ := os.ReadFile(filepath.Join(project, c.file)); string(got) != c.want {
			t.Errorf("%s is %q, want %q: %v", c.file, got, c.want, err)
		}
	}
}

func TestFaultyTasksAreExplained(t *testing.T) {
	const valid = `{"files": {"solution": ["a"]}, "check": "false"}`
	for want, files := range map[string]map[string]string{
		"config.json: json":    {"sh/a/" + configPath: "{"},
		"under files.solution": {"sh/a/" + configPath: "{}"},
		"has no prompt":        {"sh/a/" + configPath: valid},
		`language "cobol"`:     {"cobol/a/" + configPath: `{"files": {"solution": ["a"]}}`, "cobol/a/.docs/instructions.md": "Do it."},
		"both named sh/a":      {"1/sh/a/" + configPath: valid, "1/sh/a/.docs/instructions.md": "Do it.", "2/sh/a/" + configPath: valid},
	} {
		dir := t.TempDir()
		writeFiles(t, dir, files)
		_, err := findTasks(dir, everyTask)
		wantParts(t, fmt.Sprint(err), want)
	}
}
