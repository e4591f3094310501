package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/testenv"
)

func TestWrongUsage(t *testing.T) {
	u := newUser(t)
	for _, args := range [][]string{
		{"rnu"}, {"--nope"}, {"run"}, {"run", " "}, {"run", "--plan", "--auto-edit", "x"}, {"run", "x", "--model"},
		{"tool", "file_read", "{"}, {"tool", "file_read", "[]"}, {"tool", "a", "{}", "c"}, {"undo", "x"}, {"version", "x"},
		{"approvals", "revoke"}, {"approvals", "nope"}, {"setup"}, {"setup", "ed"}, {"setup", "emacs", "go"}, {"completion", "nope"},
	} {
		u.run(exitUsage, args...).printsExactly("").remarks("--help")
	}
}

func TestServe(t *testing.T) {
	u := newUser(t)
	u.run(0, "--stdio", "--clientProcessId=1").printsExactly("")
	u.pipe("hello\n", 1, "serve").remarks("not LSP")
	u.run(0, "version").printsExactly(u.run(0, "--version").prints("agent-ls ").stdout)
	u.run(0, "completion", "bash").prints("agent-ls")
}

func TestTool(t *testing.T) {
	u := newUser(t)
	u.run(0, "tool").prints("file_read", "path [limit] [line_numbers] [offset]")
	u.run(0, "tool", "file_read", `{"path": "todo.txt"}`).printsExactly("milk\n")
	u.run(1, "tool", "file_read", `{"path": "tood.txt"}`).printsExactly("").remarks("tood.txt")
	u.run(1, "tool", "-C", "nowhere").remarks("does not exist")
	u.run(1, "tool", "file_delete", `{"path": "todo.txt"}`).remarks("--yes")
	u.wantTodo("milk\n")
	var result agentproto.ToolResult
	u.must(json.Unmarshal([]byte(u.run(1, "tool", "file_read", "--json").stdout), &result))
	if result.Code != agentproto.CodeInvalidArguments {
		t.Errorf("got %+v", result)
	}
	u.write(filepath.Join(u.project, "sub", "inner.txt"), "")
	u.run(0, "tool", "directory_list", "-C", "sub").printsExactly("📄 inner.txt\n")
}

func TestUndoAndRedo(t *testing.T) {
	u := newUser(t, swap("milk", "tea"), llmtest.Says("Done."))
	u.run(0, "undo").prints("Nothing to undo")
	_, turn, _ := strings.Cut(strings.TrimSpace(u.run(0, "run", "--yes", "swap").stderr), "--turn ")
	u.run(0, "tool", "--yes", "file_write", `{"path": "later.txt", "content": "x"}`)
	u.run(0, "undo", "--turn", turn).printsExactly("Undone: todo.txt\n")
	u.wantTodo("milk\n")
	u.run(0, "redo").prints("todo.txt")
	u.wantTodo("tea\n")
	u.write(filepath.Join(u.project, "todo.txt"), "coffee\n")
	u.run(1, "undo", "--turn", turn).remarks("Conflict in todo.txt")
	u.wantTodo("coffee\n")
	u.run(1, "undo", "--turn", "nosuchturn")
	u.run(1, "undo", "--turn", turn, "--dry-run").remarks("would be left", "--force")
	u.run(0, "undo", "--turn", turn, "--dry-run", "--force").printsExactly("Would undo: todo.txt\n")
	u.wantTodo("coffee\n")
	u.run(0, "undo", "--turn", turn, "--force").printsExactly("Undone: todo.txt\n")
	u.wantTodo("milk\n")
	u.run(0, "redo")
	u.wantTodo("coffee\n")
}

func TestDoctorPassesAndLeavesNothing(t *testing.T) {
	u := newUser(t, llmtest.Calls("file_read", object{"path": "check.txt"}))
	u.model.Handle(func(r llmtest.Request) llmtest.Step { return llmtest.Says(r.Results()[0].Text) })
	temporary := t.TempDir()
	u.env = append(u.env, "TMPDIR="+temporary)
	u.run(0, "doctor").prints(llmtest.ModelID, "sandbox", "ok    tool call")
	for _, dir := range []string{temporary, filepath.Join(u.home, ".local", "state", "agent-ls")} {
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("doctor left %v in %s", left, dir)
		}
	}
}

func TestDoctorNamesEachFix(t *testing.T) {
	u := newUser(t, llmtest.Says("I cannot read files."))
	u.settings("max_stepz = 3\nmcp.notes.command = ['no-such-mcp-server']")
	u.run(1, "doctor").prints("FAIL  settings", "max_stepz", "FAIL  MCP", "no-such-mcp-server", "FAIL  tool call", "supports tools").remarks("3 checks")
	u.settings("")
	u.model.RequireKey("another")
	u.run(1, "doctor", "-C", u.home).prints("warn  folder", "ok    settings", "FAIL  model", "key").remarks("1 check failed")
	u.must(os.Remove(u.settingsFile()))
	u.env = append(u.env, "PATH=")
	u.run(1, "doctor").prints("ok    settings", "FAIL  model", "ANTHROPIC_API_KEY").remarks("1 check failed")
}

func TestDoctorPointsToATemplateThatKnowsNoTools(t *testing.T) {
	u := newUser(t)
	llama := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, map[string]string{
			"/v1/models":           `{"data":[{"id":"smol","owned_by":"llamacpp"}]}`,
			"/props":               `{"chat_template_caps":{"supports_tools":false}}`,
			"/v1/chat/completions": `data: {"choices":[{"delta":{"content":"Hello."},"finish_reason":"stop"}]}`,
		}[r.URL.Path])
	}))
	defer llama.Close()
	u.env = append(u.env, "OPENAI_BASE_URL="+llama.URL)
	u.run(1, "doctor", "--model", "openai/smol").prints("--chat-template-file", "FAIL  tool call", "Start with the warning above.")
}

func TestRunShowsTheCostAndStopsAtTheBudget(t *testing.T) {
	step := llmtest.Calls("directory_list", nil).WithUsage(llm.Usage{Input: 1000})
	u := newUser(t, step, step)
	u.settings("max_cost = 0.001")
	u.run(1, "run", "--model", "test/claude-haiku-4-5", "go").remarks("Cost: $0.0010.", "max_cost")
	u.run(1, "run", "--model", "test/claude-haiku-4-5", "--continue", "go").remarks("Cost: $0.0010, and $0.0020 for the whole conversation.")
}

func TestManualHasEveryCommandWithItsFlags(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "cli.md"))
	if err != nil {
		t.Fatal(err)
	}
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		row := regexp.MustCompile("(?m)^\\|[^|\n]*`" + cmd.CommandPath() + "(`| [A-Z[]).*").FindString(string(manual))
		if row == "" && cmd.Name() != "completion" { // The completion command only groups the shells.
			t.Errorf("docs/cli.md has no row for %s", cmd.CommandPath())
		}
		cmd.InheritedFlags() // This merges the inherited flags into Flags.
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			wantParts(t, row, "`--"+flag.Name+"`")
			if flag.Shorthand != "" {
				wantParts(t, string(manual), "`-"+flag.Shorthand+"`, `--"+flag.Name)
			}
		})
		for _, named := range regexp.MustCompile("`--([\\w-]+)`").FindAllStringSubmatch(row[strings.LastIndex(strings.TrimRight(row, "|\r"), "|")+1:], -1) {
			if cmd.Flags().Lookup(named[1]) == nil {
				t.Errorf("%s has no flag --%s", cmd.CommandPath(), named[1])
			}
		}
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(rootCommand())
}
