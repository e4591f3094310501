// Demo has agent-ls fix a bug in a temporary copy of a small project. The server, the tools and
// the sandbox are real. The model is a script, so it needs no key and no network.
package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"agent-ls/internal/terminal"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/lsp"
)

//go:embed testdata/invoice
var sample embed.FS

const prompt = "The test fails: splitting a bill loses a cent. Fix it."

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := demo(ctx, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func script() []llmtest.Step {
	type object = map[string]any
	test := object{"command": "go test ./...", "timeout": 600}
	return []llmtest.Step{
		llmtest.Says("I'll run the test and read the code.").
			Calls("shell_run", test).
			Calls("file_read", object{"path": "split.go"}),
		llmtest.Says("The division drops its remainder. The first people can each take one of those cents.").
			Calls("file_edit", object{"path": "split.go", "edits": []object{{
				"old_text": "\t\tshares[i] = cents / people\n",
				"new_text": "\t\tshares[i] = cents / people\n\t\tif i < cents%people {\n\t\t\tshares[i]++\n\t\t}\n",
			}}}),
		llmtest.Calls("shell_run", test),
		llmtest.Says("Split now hands out the remainder, so the shares add up to the bill."),
	}
}

func demo(ctx context.Context, out io.Writer) (err error) {
	temporary, err := os.MkdirTemp("", "agent-ls-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(temporary)) }()
	model := llmtest.New(script()...)
	defer model.Close()
	project, home := filepath.Join(temporary, "invoice"), filepath.Join(temporary, "home")
	if err := errors.Join(copySample(project), writeSettings(home, model)); err != nil {
		return err
	}
	environ, err := environment(ctx, home)
	if err != nil {
		return err
	}

	fmt.Fprintln(out, "The model in this demo is scripted. The server and its tools are real, and work in a temporary copy.")
	if report, err := runTest(ctx, project, environ); !strings.Contains(report, "--- FAIL") {
		return errors.Join(fmt.Errorf("the sample's test should fail at first:\n%s", report), err)
	}
	fmt.Fprintf(out, "Before: the sample's test fails.\n\n$ agent-ls run --yes %q\n", prompt)
	client := terminal.Client{Serve: serve, Environ: environ, Dir: project, Stdout: out, Stderr: out, Yes: true}
	if err := client.Run(ctx, terminal.Turn{Prompt: prompt}); err != nil {
		return err
	}
	if report, err := runTest(ctx, project, environ); err != nil {
		return fmt.Errorf("the sample's test still fails (%w):\n%s", err, report)
	}
	fmt.Fprintln(out, "\nAfter: the sample's test passes.")
	fmt.Fprintln(out, `For a real model, set ANTHROPIC_API_KEY or OPENAI_API_KEY, or start Ollama: go run ./cmd/agent-ls run "..."`)
	return nil
}

func serve(ctx context.Context, in io.Reader, out io.Writer, environ []string) error {
	return lsp.Serve(ctx, in, out, lsp.Options{Version: "demo", Environ: environ})
}

// copySample adds the go.mod, as a folder that has one cannot be embedded.
func copySample(project string) error {
	files, err := fs.Sub(sample, "testdata/invoice")
	if err != nil {
		return err
	}
	return errors.Join(os.CopyFS(project, files),
		os.WriteFile(filepath.Join(project, "go.mod"), []byte("module invoice\n\ngo 1.21\n"), 0o644))
}

func writeSettings(home string, model *llmtest.Server) error {
	settings, err := toml.Marshal(model.Settings(llmtest.Chat))
	dir := filepath.Join(home, ".config", "agent-ls")
	return errors.Join(err, os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "config.toml"), settings, 0o600))
}

// environment takes only the programs from the user's, and Go's build cache, without which
// the first test would spend its time compiling the standard library.
func environment(ctx context.Context, home string) ([]string, error) {
	cache, err := exec.CommandContext(ctx, "go", "env", "GOCACHE").Output()
	if err != nil {
		return nil, fmt.Errorf("the demo needs go on the PATH: %w", err)
	}
	environ := []string{"HOME=" + home, "USERPROFILE=" + home, "GOCACHE=" + strings.TrimSpace(string(cache))}
	// The script is the same on every machine, whatever language servers it has.
	environ = append(environ, "AGENT_LS_LANGUAGE_SERVERS=off")
	for _, name := range []string{"PATH", "GOROOT", "TMPDIR", "TEMP", "SystemRoot"} {
		if value, ok := os.LookupEnv(name); ok {
			environ = append(environ, name+"="+value)
		}
	}
	return environ, nil
}

// runTest is the demo's own check, apart from what the agent runs and says.
func runTest(ctx context.Context, project string, environ []string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", "test", "-count=1", "./...")
	cmd.Dir, cmd.Env = project, environ
	report, err := cmd.CombinedOutput()
	return string(report), err
}
