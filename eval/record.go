package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"agent-ls/internal/json"
)

// A run's folder holds runFile, and LANGUAGE/NAME/resultFile for each task that is finished.
const (
	runFile    = "run.json"
	resultFile = "result.json"
)

// The verdicts on a task.
const (
	solved   = "solved"
	unsolved = "unsolved"
	// passesUntouched marks a task whose tests prove nothing. It is not given to the agent, and does not count.
	passesUntouched = "passes untouched"
)

// subject is what a run measures. Results for different subjects never share a folder.
type subject struct {
	Model   string `json:"model"`
	Flags   string `json:"flags"`
	Timeout string `json:"timeout"`
	// Binary and Settings are digests of the files. The settings are not copied, as they may hold a key.
	Binary   string `json:"binary"`
	Settings string `json:"settings,omitzero"`
}

func (s subject) String() string {
	return fmt.Sprintf("%s with %s, %s a task, binary %s, settings %s",
		s.Model, cmp.Or(s.Flags, "no flags"), s.Timeout, s.Binary, cmp.Or(s.Settings, "of the user"))
}

// record is a run as its folder has it.
type record struct {
	Subject subject `json:"subject"`
	Prices  *prices `json:"prices,omitzero"`
	results []result
}

// result is one attempt at one task.
type result struct {
	Task    string `json:"task"`
	Verdict string `json:"verdict"`
	// Ending is the turn's stop reason, endedByTimeout or endedByCrash.
	Ending    string  `json:"ending,omitzero"`
	Seconds   float64 `json:"seconds"`
	Steps     int     `json:"steps"`
	Questions int     `json:"questions"`
	Calls     int     `json:"calls"`
	// Usage is nil where the model's server counted no tokens.
	Usage    *tokenUsage `json:"usage,omitzero"`
	Failures []failure   `json:"failures,omitzero"`
}

// failure is a tool call that did not succeed. A command that ran is no failure, whatever its exit code.
type failure struct {
	Cause     string          `json:"cause"`
	Arguments json.RawMessage `json:"arguments,omitzero"`
	Message   string          `json:"message"`
}

// openRecord starts a run in dir, or returns the one that is there. Prices that are given replace the stored ones.
func openRecord(dir string, measured subject, given *prices) (*record, error) {
	run, err := loadRecord(dir)
	if errors.Is(err, fs.ErrNotExist) {
		run, err = &record{}, nil
	}
	if err != nil {
		return nil, err
	}
	if run.Subject != measured {
		if len(run.results) > 0 {
			return nil, fmt.Errorf("%s holds another run, so name a new folder with -out:\n  there: %s\n  now:   %s", dir, run.Subject, measured)
		}
		run = &record{Subject: measured}
	}
	run.Prices = cmp.Or(given, run.Prices)
	return run, writeJSON(filepath.Join(dir, runFile), run)
}

func loadRecord(dir string) (*record, error) {
	var run record
	if err := readJSON(filepath.Join(dir, runFile), &run); err != nil {
		return nil, fmt.Errorf("%s is not the folder of a run: %w", dir, err)
	}
	names, err := fs.Glob(os.DirFS(dir), "*/*/"+resultFile)
	if err != nil {
		return nil, err
	}
	run.results = make([]result, len(names))
	for i, name := range names {
		path := filepath.Join(dir, name)
		if err := readJSON(path, &run.results[i]); err != nil {
			return nil, fmt.Errorf("delete %s to try its task again, as it cannot be read: %w", path, err)
		}
	}
	return &run, nil
}

func (r *record) find(task string) *result {
	for i := range r.results {
		if r.results[i].Task == task {
			return &r.results[i]
		}
	}
	return nil
}

// tried returns the results of the tasks that were given to the agent.
func (r *record) tried() (results []result) {
	for _, got := range r.results {
		if got.Verdict != passesUntouched {
			results = append(results, got)
		}
	}
	return results
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

func writeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return writeFile(path, append(data, '\n'))
}

// writeFile renames a finished file into place, so that a run that is killed leaves no half of a result.
func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(path+".partial", data, 0o644); err != nil {
		return err
	}
	return os.Rename(path+".partial", path)
}
