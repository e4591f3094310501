package main

import (
	"os"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/terminal"
	"agent-ls/internal/testing/llmtest"
)

func TestRunPrintsOnlyTheAnswer(t *testing.T) {
	u := newUser(t, llmtest.Says("Let me look.").Thinks("private thoughts").Calls("file_read", object{"path": "todo.txt"}), llmtest.Says("Buy milk."))
	got := u.run(0, "run", "what to buy?").printsExactly("Let me look.\nBuy milk.\n").remarks(llmtest.ModelID, "Thinking", "todo.txt")
	if strings.Contains(got.stderr, "private thoughts") {
		t.Errorf("the reasoning is not folded:\n%s", got.stderr)
	}
}

func TestRetryDoesNotDoubleTheAnswer(t *testing.T) {
	u := newUser(t, llmtest.Says("Buy some milk.").CutAt(600), llmtest.Says("Buy some milk."),
		llmtest.Says("Buy some milk.").CutAt(600), llmtest.Says("Buy some milk."))
	before, _, _ := strings.Cut(u.run(0, "run", "--json", "hi").prints(`"reset"`).stdout, `"reset"`)
	wantParts(t, before, `"type":"text"`)
	u.run(0, "run", "hi").printsExactly("Buy some milk.\n")
}

func TestWithoutTerminalItDeniesAndNamesTheFlag(t *testing.T) {
	u := newUser(t, swap("milk", "tea"), llmtest.Calls("shell_run", object{"command": "echo hi"}), swap("milk", "tea"), llmtest.Says("Done."))
	u.pipe("y\ny\n", 1, "run", "swap").remarks("--auto-edit", "+tea")
	u.wantTodo("milk\n")
	if got := u.run(1, "run", "greet").remarks("--yes", "'echo hi'"); strings.Contains(got.stderr, "--auto-edit") {
		t.Errorf("--auto-edit allows no command:\n%s", got.stderr)
	}
	u.run(0, "run", "swap", "--auto-edit").remarks("-milk", "+tea", "agent-ls undo")
	u.wantTodo("tea\n")
}

func TestPlanChangesNothingEvenWithYes(t *testing.T) {
	u := newUser(t, swap("milk", "tea"), llmtest.Says("I would swap it."))
	u.run(0, "run", "--plan", "--yes", "swap").remarks("Failed")
	u.wantTodo("milk\n")
}

func TestPipedInputIsAttached(t *testing.T) {
	u := newUser(t, llmtest.Says("Seen."))
	u.pipe("\xff\xfec\x00a\x00f\x00\xe9\x00", 0, "run", "read this")
	if !u.model.Requests()[0].Contains("café") {
		t.Error("the model did not get the UTF-16 input as text")
	}
	u.pipe("\x89PNG\x00\x00\x00\x01", 1, "run", "see").remarks("binary")
	u.pipe(strings.Repeat("x", terminal.MaxPipedBytes+1), 1, "run", "see").remarks("16 MiB")
}

func TestControlCharactersAreEscaped(t *testing.T) {
	const nasty = "a\x1b]0;title\x07 \u009b2J \u202eb\x7f\rc"
	writes := llmtest.Says(nasty).Calls("file_write", object{"path": "x\x1b[2J.txt", "content": nasty})
	u := newUser(t, writes, llmtest.Says("ok"), writes, llmtest.Says("ok"))
	plain := u.run(0, "run", "--yes", nasty).prints(`a\x1b]0;title\x07`)
	events := u.run(0, "run", "--yes", "--json", nasty)
	listed := u.run(0, "conversations")
	if all := plain.stdout + plain.stderr + events.stdout + events.stderr + listed.stdout; strings.ContainsAny(all, "\x1b\x07\u009b\u202e\x7f\r") {
		t.Errorf("raw control characters in %q", all)
	}
	var said string
	var event agentproto.Event
	for line := range strings.Lines(events.stdout) {
		event = agentproto.Event{}
		u.must(json.Unmarshal([]byte(line), &event))
		said += event.Text
	}
	if !strings.HasPrefix(said, nasty) || event.Type != agentproto.EventDone {
		t.Errorf("the events say %q and end with %q", said, event.Type)
	}
}

func TestContinueTakesTheNewestConversation(t *testing.T) {
	u := newUser(t, llmtest.Says("one"), llmtest.Says("two"), llmtest.Says("three"))
	u.run(1, "run", "--continue", "more").remarks("no conversation")
	u.run(0, "run", "about apples")
	u.run(0, "run", "about pears")
	u.run(0, "run", "--continue", "more")
	if last := u.model.Requests()[2]; !last.Contains("about pears") || last.Contains("about apples") {
		t.Errorf("it went on with the wrong conversation: %s", last.Raw)
	}
	u.run(0, "conversations").prints("about apples", "about pears")
}

func TestUnfinishedTurnsFail(t *testing.T) {
	u := newUser(t, llmtest.Says("Half an ans").Stops(llm.StopLength), llmtest.Fails(400, "no"), llmtest.Fails(401, "bad key"),
		llmtest.Calls("directory_list", object{}))
	u.run(1, "run", "hi").printsExactly("Half an ans\n").remarks("output limit")
	u.run(1, "run", "hi").printsExactly("").remarks("key")
	u.settings("max_steps = 1")
	u.run(1, "run", "hi").remarks("max_steps")
	u.must(os.Remove(u.settingsFile()))
	u.env = append(u.env, "PATH=")
	u.run(1, "run", "hi").printsExactly("").remarks("ANTHROPIC_API_KEY")
}

func TestATurnThatFailsNamesTheWayBack(t *testing.T) {
	u := newUser(t, swap("milk", "tea"), llmtest.Fails(401, "bad key"))
	u.run(1, "run", "--auto-edit", "swap").remarks("Changed 1 file; to take that back: agent-ls undo --turn ")
}

func TestSettingsProblemsShowOnce(t *testing.T) {
	u := newUser(t, llmtest.Says("Hello."))
	u.settings("max_stepz = 3")
	for _, args := range [][]string{{"run", "hi"}, {"tool"}} {
		if got := u.run(0, args...).remarks("config.toml"); strings.Count(got.stderr, "max_stepz") != 1 {
			t.Errorf("%q should name the key once:\n%s", args, got.stderr)
		}
	}
}

func TestACallThatNobodyCouldAllowIsNotCalledTheUsersDenial(t *testing.T) {
	u := newUser(t, swap("milk", "tea"))
	got := u.run(exitFailed, "run", "swap")
	wantParts(t, got.stderr, "Not run", "no terminal to ask on")
	if strings.Contains(got.stderr, "You denied") {
		t.Error(got.stderr)
	}
}
