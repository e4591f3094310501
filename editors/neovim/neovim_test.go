// Package neovim_test runs the scenarios in tests/, each in a real Neovim with the real server.
package neovim_test

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"agent-ls/internal/testing/testenv"
)

const scenarioTimeout = 80 * time.Second

func TestPlugin(t *testing.T) {
	nvim, bin := testenv.Program(t, "nvim"), buildPrograms(t)
	// A scenario is T['name'] = function, or = needs('program', function.
	declaration := regexp.MustCompile(`(?m)^T\['(.+)'\] = (?:t\.needs\('([\w-]+)')?`)
	for _, spec := range pluginFiles(t) {
		topic, isSpec := strings.CutSuffix(filepath.Base(spec), "_spec.lua")
		if !isSpec {
			continue
		}
		for _, match := range declaration.FindAllStringSubmatch(read(t, spec), -1) {
			t.Run(topic+"/"+match[1], func(t *testing.T) {
				t.Parallel()
				if match[2] != "" {
					testenv.Program(t, match[2])
				}
				runScenario(t, nvim, bin, spec, match[1])
			})
		}
	}
}

// BenchmarkPlugin prints the figures that the README gives.
func BenchmarkPlugin(b *testing.B) {
	nvim, bin := testenv.Program(b, "nvim"), buildPrograms(b)
	for b.Loop() {
		for _, name := range []string{"startup", "stream"} {
			b.Log(runScenario(b, nvim, bin, filepath.Join(pluginDir(), "tests", "bench.lua"), name))
		}
	}
}

func pluginDir() string { return filepath.Join(testenv.Root(), "editors", "neovim") }

// pluginFiles reads every file, so that the test cache notices a change to one.
func pluginFiles(t testing.TB) (paths []string) {
	err := filepath.WalkDir(pluginDir(), func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			read(t, path)
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func read(t testing.TB, path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func goCommand(t testing.TB, args ...string) string {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env = testenv.Root(), append(os.Environ(), "CGO_ENABLED=0")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", args[0], err, out)
	}
	return strings.TrimSpace(string(out))
}

func buildPrograms(t testing.TB) string {
	bin := t.TempDir()
	// The installation scenario builds a copy alike, and then finds every package in the cache.
	goCommand(t, "build", "-trimpath", "-o", bin+string(filepath.Separator), "./cmd/agent-ls", "./internal/testing/llmtest/scripted")
	return bin
}

func startModel(t testing.TB, bin string) (url string) {
	model := exec.CommandContext(t.Context(), filepath.Join(bin, "scripted"))
	out, err := model.StdoutPipe()
	if err == nil {
		err = model.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = model.Wait() }) // The context has killed it.
	if url, err = bufio.NewReader(out).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(url)
}

func runScenario(t testing.TB, nvim, bin, spec, name string) string {
	home := testenv.EditorDir(t)
	project := filepath.Join(home, "project")
	if err := os.MkdirAll(filepath.Join(project, ".git"), 0o755); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), scenarioTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, nvim, "--headless", "-n", "-i", "NONE", "-u", filepath.Join(pluginDir(), "tests", "init.lua"))
	cmd.Dir, cmd.WaitDelay = project, time.Second
	cmd.Env = []string{
		"HOME=" + home, "LANG=C.UTF-8", "PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"),
		"SPEC=" + spec, "SCENARIO=" + name, "SERVER=" + filepath.Join(bin, "agent-ls"), "MODEL_URL=" + startModel(t, bin),
		"GOPROXY=off", "GO_TELEMETRY_CHILD=2", testenv.NoLanguageServers,
	}
	// Go's own folders are shared, as filling them again would take minutes.
	names := []string{"GOROOT", "GOCACHE", "GOMODCACHE"}
	for i, value := range strings.Split(goCommand(t, append([]string{"env"}, names...)...), "\n") {
		cmd.Env = append(cmd.Env, names[i]+"="+strings.TrimSpace(value))
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}
