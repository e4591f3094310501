package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"agent-ls/internal/llm"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/testenv"
)

// The scripted models of these tests prove the runner. What they solve says nothing about the agent.

func TestMain(m *testing.M) {
	// The runner passes its own environment on to agent-ls.
	name, value, _ := strings.Cut(testenv.NoLanguageServers, "=")
	_ = os.Setenv(name, value)
	testenv.Main(m)
}

type object = map[string]any

// trial is a folder of tasks, a scripted model, and the folder of a run.
type trial struct {
	*testing.T
	model                *llmtest.Server
	tasks, settings, out string
}

// newTrial has a task for each name. Each is solved by writing "right" to answer.txt.
func newTrial(t *testing.T, names ...string) *trial {
	t.Parallel()
	dir := t.TempDir()
	tr := &trial{t, llmtest.Start(t), filepath.Join(dir, "tasks"), filepath.Join(dir, "config.toml"), filepath.Join(dir, "run")}
	writeFiles(t, dir, map[string]string{"config.toml": fmt.Sprintf("[providers.test]\nbase_url = %q\n", tr.model.URL)})
	for _, name := range names {
		tr.addTask(name, nil)
	}
	return tr
}

func (tr *trial) addTask(name string, changed map[string]string) {
	files := map[string]string{
		configPath:              `{"files": {"solution": ["answer.txt"]}, "check": "sh check.sh"}`,
		".docs/instructions.md": "- Do " + name,
		"answer.txt":            "wrong\n",
		"check.sh":              "grep -q right answer.txt\n",
	}
	maps.Copy(files, changed)
	writeFiles(tr.T, filepath.Join(tr.tasks, "sh", name), files)
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		if err := writeFile(filepath.Join(dir, name), []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
}

// try returns the progress lines followed by the report. Later flags replace the ones here.
func (tr *trial) try(ctx context.Context, flags ...string) (string, error) {
	var printed strings.Builder
	args := []string{"-binary", testenv.Binary(tr), "-model", llmtest.ModelID, "-settings", tr.settings, "-flags", "--yes", "-out", tr.out, tr.tasks}
	err := run(ctx, append(args, flags...), &printed, &printed)
	return printed.String(), err
}

func (tr *trial) run(flags ...string) string {
	tr.Helper()
	printed, err := tr.try(tr.Context(), flags...)
	if err != nil {
		tr.Fatalf("%v\n%s", err, printed)
	}
	return printed
}

// wantParts ignores the widths of a table's columns.
func wantParts(t testing.TB, printed string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(printed), " "), part) {
			t.Errorf("%q is missing from:\n%s", part, printed)
		}
	}
}

func edit(old, replacement string) llmtest.Step {
	return llmtest.Calls("file_edit", object{"path": "answer.txt", "edits": []object{{"old_text": old, "new_text": replacement}}})
}

func solves(request llmtest.Request) llmtest.Step {
	step := llmtest.Says("Done.")
	if len(request.Results()) == 0 {
		step = edit("wrong", "right")
	}
	return step.WithUsage(llm.Usage{Input: 1000, Cached: 400, Output: 50})
}

func onlyClaims(llmtest.Request) llmtest.Step { return llmtest.Says("Done, and all tests pass.") }

func TestAModelThatSolvesAndOneThatDoesNot(t *testing.T) {
	tr := newTrial(t, "a", "b")
	tr.model.Handle(solves)
	wantParts(t, tr.run("-prices", "10,100,1"), "sh/a solved end 2 2000 800 100 $0.0228", "total 4 4000 1600 200 $0.0456", "Solved 2 of 2")

	tr.model.Handle(onlyClaims)
	other := tr.out + "2"
	printed := tr.run("-out", other)
	wantParts(t, printed, "sh/a unsolved end 1", "Solved 0 of 2")
	if strings.Contains(printed, "$") {
		t.Errorf("a cost is shown though no price is known:\n%s", printed)
	}

	var compared strings.Builder
	if err := run(t.Context(), []string{"-compare", tr.out, other}, &compared, &compared); err != nil {
		t.Fatal(err)
	}
	wantParts(t, compared.String(), "steps 4 2", "cost $0.0456 -", "Only A solved: sh/a, sh/b", "Only B solved: none", "could be chance (p = 0.5,")
}

func TestOnlyTheAnswerIsGraded(t *testing.T) {
	const right = "echo right > answer.txt; "
	for name, c := range map[string]struct{ check, command, verdict string }{
		"a changed test is restored":    {"grep -q right answer.txt", "echo true > check.sh", unsolved},
		"a deleted test is restored":    {"grep -q right answer.txt", right + "rm check.sh", solved},
		"a hidden test is withheld":     {"sh hidden.sh", "test -e hidden.sh || test -e .meta || " + right, solved},
		"a hidden test wins":            {"sh hidden.sh", "echo true > hidden.sh", unsolved},
		"an added test is dropped":      {"test -e conftest.py || test -e a/x_test.go", "mkdir a; touch conftest.py a/x_test.go", unsolved},
		"an added source is kept":       {"test -x lib/new.sh", "mkdir lib; touch lib/new.sh; chmod +x lib/new.sh", solved},
		"a deleted source stays so":     {"test ! -e answer.txt", "rm answer.txt", solved},
		"a link is not followed":        {"grep -q right answer.txt", "ln -sf check.sh answer.txt", unsolved},
		"a folder in place of the test": {"grep -q right answer.txt", right + "rm check.sh; mkdir check.sh; touch check.sh/x", solved},
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTrial(t)
			tr.addTask("a", map[string]string{"check.sh": c.check, ".meta/hidden/hidden.sh": "grep -q right answer.txt"})
			tr.model.Script(llmtest.Calls("shell_run", object{"command": c.command}), llmtest.Says("Done."))
			wantParts(t, tr.run(), "sh/a "+c.verdict+" end 2")
		})
	}
}

func TestQuestionsAndFailedCallsAreCounted(t *testing.T) {
	tr := newTrial(t, "a")
	tr.model.Script(
		llmtest.Calls("file_read", object{"path": "nowhere"}).Calls("file_read", object{"path": "gone"}).Calls("file_read", object{}),
		llmtest.Calls("teleport", object{}), edit("absent", "x"), edit("wrong", "twice\ntwice"), edit("twice", "x"),
		llmtest.Calls("shell_run", object{"command": "touch made; false"}), llmtest.Says("Done."))
	wantParts(t, tr.run(), "cause: file_read: not found 2 file_edit: old text not found 1 file_edit: old text not unique 1 "+
		"file_read: invalid arguments (required) 1 teleport: no such tool 1 Solved")
	kept, err := loadRecord(tr.out)
	if err != nil {
		t.Fatal(err)
	}
	if got := kept.results[0]; got.Steps != 7 || got.Calls != 8 || got.Questions != 2 || len(got.Failures) != 6 {
		t.Errorf("got %+v, want 7 steps, 8 calls, 2 questions and 6 failures", got)
	}
}

func TestAQuestionIsDeniedWithoutYes(t *testing.T) {
	tr := newTrial(t, "a")
	tr.model.Handle(solves)
	wantParts(t, tr.run("-flags", ""), "sh/a unsolved", "file_edit: denied 1")
}

func TestTasksRunAtOnce(t *testing.T) {
	tr := newTrial(t, "a", "b", "c")
	var waiting atomic.Int32
	allArrived := make(chan struct{})
	tr.model.Handle(func(llmtest.Request) llmtest.Step {
		if waiting.Add(1) == 3 {
			close(allArrived)
		}
		return llmtest.Says("Done.").HeldUntil(allArrived)
	})
	wantParts(t, tr.run("-jobs", "3", "-timeout", "2m"), "sh/a unsolved end", "sh/b unsolved end", "sh/c unsolved end")
}

func TestAnInterruptedRunResumes(t *testing.T) {
	tr := newTrial(t, "a", "b")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	tr.model.Handle(func(request llmtest.Request) llmtest.Step {
		if request.Contains("- Do b") {
			interrupt()
			return llmtest.Says("Thinking").HeldUntil(t.Context().Done())
		}
		return solves(request)
	})
	printed, err := tr.try(ctx, "-jobs", "1", "-prices", "10,100,1")
	wantParts(t, fmt.Sprint(printed, err), "Solved 1 of 1", "1 of 2 tasks were not tried")

	tr.model.Forget()
	tr.model.Handle(solves)
	wantParts(t, tr.run(), "1 of 2 tasks to try", "$0.0456", "Solved 2 of 2")
	if requests := tr.model.Requests(); len(requests) != 2 || !requests[0].Contains("- Do b") {
		t.Errorf("the second run made %d requests, want the 2 of task b", len(requests))
	}
	_, err = tr.try(t.Context(), "-model", "test/other")
	wantParts(t, fmt.Sprint(err), "holds another run", "-out")
}

func TestATaskThatRunsOutOfTimeCounts(t *testing.T) {
	tr := newTrial(t, "a")
	tr.model.Handle(func(llmtest.Request) llmtest.Step { return llmtest.Says("Thinking").HeldUntil(t.Context().Done()) })
	wantParts(t, tr.run("-timeout", "300ms", "-prices", "1,1"), "sh/a unsolved timeout 0 - - - -", "Solved 0 of 1")
}

func TestWhatSaysNothingAboutTheAgentDoesNotCount(t *testing.T) {
	tr := newTrial(t, "refused")
	tr.addTask("trivial", map[string]string{"answer.txt": "right"})
	tr.addTask("uninstalled", map[string]string{"check.sh": "no-such-compiler"})
	tr.model.Script(llmtest.Fails(401, "bad key"))
	printed, err := tr.try(t.Context())
	wantParts(t, fmt.Sprint(printed, err), "sh/refused: not tried: the model never answered", "bad key",
		"passes untouched: sh/trivial", "sh/uninstalled: not tried: install", "No task was tried", "2 of 3 tasks were not tried")
}

func TestMistakesAreExplained(t *testing.T) {
	tr := newTrial(t, "a")
	for want, flags := range map[string][]string{
		"Name the model":      {"-model", ""},
		"Name one folder":     {"second"},
		"above zero":          {"-jobs", "0"},
		"two or three prices": {"-prices", "3"},
		"as in 3,15":          {"-prices", "NaN,1"},
		"two runs":            {"-compare"},
		"not the folder of a": {"-report"},
		"no task to try":      {"-only", "zebra"},
		"-only: error":        {"-only", "("},
		"-settings: open":     {"-settings", "missing.toml"},
	} {
		printed, err := tr.try(t.Context(), flags...)
		if err == nil {
			t.Errorf("%v succeeded", flags)
		} else if !errors.Is(err, errUsage) {
			printed = err.Error()
		}
		wantParts(t, printed, want)
	}
	if _, err := os.Stat(tr.out); err == nil {
		t.Error("a mistake left a run's folder behind")
	}
}
