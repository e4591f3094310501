//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/testenv"
)

// acpx sends one prompt through that ACP client, and returns all that it printed.
func (u *user) acpx(status int, prompt string, flags ...string) string {
	u.Helper()
	acpx := testenv.Program(u, "acpx")
	cmd := u.command()
	cmd.Args = append(append([]string{acpx, "--agent", strconv.Quote(cmd.Path) + " acp"}, flags...), "exec", prompt)
	// acpx needs the newer Node.js that .ci/install puts beside it.
	cmd.Path, cmd.Env = acpx, append(cmd.Env, "PATH="+filepath.Dir(acpx)+":"+os.Getenv("PATH"))
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		u.Fatalf("acpx: %v, want status %d\n%s", err, status, output)
	}
	return string(output)
}

func TestAWholeTaskThroughARealACPClient(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"with file methods": {"--approve-all"}, "without": {"--approve-all", "--no-fs"}} {
		t.Run(name, func(t *testing.T) {
			check := llmtest.Calls("shell_run", object{"command": "sh check.sh"})
			u := newUser(t, check.Thinks("First the check."), llmtest.Calls("file_read", object{"path": "todo.txt"}),
				swap("milk", "tea"), check, llmtest.Says("The check passes now."))
			u.write(filepath.Join(u.project, "todo.txt"), "\uFEFFmilk\r\n")
			u.write(filepath.Join(u.project, "check.sh"), "if grep -q tea todo.txt; then echo PASS; else echo 'no tea'; exit 1; fi\n")

			shown := u.acpx(0, "make the check pass", flags...)
			wantParts(t, shown, "First the check.", "sh check.sh", "diff ", "PASS", "The check passes now.", "end_turn")
			if askedForText := strings.Contains(shown, "fs/read_text_file"); askedForText != (name == "with file methods") {
				t.Errorf("the client's file methods were used: %v\n%s", askedForText, shown)
			}
			results := u.toolResults()
			wantParts(t, results[0], "no tea", "Exit code 1")
			wantParts(t, results[3], "PASS", "Exit code 0")
			u.wantTodo("\uFEFFtea\r\n")

			u.run(0, "conversations").prints("make the check pass")
			u.run(0, "undo")
			u.wantTodo("\uFEFFmilk\r\n")
		})
	}
}

func TestARealACPClientsDenialChangesNothing(t *testing.T) {
	u := newUser(t, swap("milk", "tea"))
	const permissionDenied = 5
	wantParts(t, u.acpx(permissionDenied, "tea, please", "--deny-all"), "failed", "end_turn")
	u.wantTodo("milk\n")
}
