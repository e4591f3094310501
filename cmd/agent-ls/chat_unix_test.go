//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"agent-ls/internal/testing/llmtest"
)

func TestChatThroughAWholeTask(t *testing.T) {
	u := newUser(t, llmtest.Says("Looking.").Calls("file_read", object{"path": "todo.txt"}), swap("milk", "tea"),
		llmtest.Calls("shell_run", object{"command": "seq 101 120; exit 3"}), llmtest.Says("# Done\n\nIt says **tea**."))
	p := u.chat().await("agent · test/scripted").types("fix @to").await("› todo.txt").press("Tab", "Enter")
	p.await("+tea", "[y] yes").press("y").await("Run 'seq", "[y] yes").press("y", "Enter").answered("It says tea.")
	p.showsOnce("> fix @todo.txt", "Looking.", "• Read", "+tea", "Run 'seq", "│ 120", "15 earlier lines", "Exit code 3", "% context")
	u.wantTodo("tea\n")
	wantParts(t, p.tmux("capture-pane", "-p", "-e", "-S", "-"), "\x1b[32m+tea")
	p.press("C-o").await("101\n102\n")
	p.sends("/diff").await("edit todo.txt").sends("/undo").await("Undid")
	u.wantTodo("milk\n")
	p.sends("/redo").await("Redid")
	u.wantTodo("tea\n")
	u.write(filepath.Join(u.project, "todo.txt"), "rum\n")
	p.sends("/undo").await("force").sends("/undo force").until("two undos", func(text string) bool { return strings.Count(text, "Undid") == 2 })
	u.wantTodo("milk\n")
}

func TestChatQuestionTakesNoKeyThatWasTyping(t *testing.T) {
	release := make(chan struct{})
	u := newUser(t, swap("milk", "tea").Thinks("hm").HeldUntil(release), swap("milk", "rum"), swap("milk", "gin"))
	p := u.chat("swap").await("Thinking").types("half a sent").await("> half a sent")
	close(release)
	p.await("Tab turns to the question").types("y").await("> half a senty")
	u.wantTodo("milk\n")
	p.press("C-u").await("[y] yes").types("and keep the milk").await("Enter denies it").press("Enter").modelGot(2, "and keep the milk")
	p.await("+rum", "[y] yes").pastes("y").await("> y\n").press("Tab").await("[y] yes").press("n").await("Denied. Say what", "> y\n")
	p.press("Enter").await("+gin", "[y] yes").press("Escape").await("Stopped.").awaitGone("Allow this?")
	u.wantTodo("milk\n")
}

func TestChatSteersAndStops(t *testing.T) {
	release := make(chan struct{})
	u := newUser(t, llmtest.Says("First.").HeldUntil(release), llmtest.Says("Second, and").HeldUntil(make(chan struct{})), llmtest.Says("Third."))
	p := u.chat("about apples").await("First.").sends("and pears").await("Waiting: and pears")
	close(release)
	p.modelGot(2, "and pears").await("Second, and").press("Escape").await("Stopped.")
	p.sends("go on").answered("Third.").modelGot(3, "about apples").showsOnce("First.", "and pears", "Second, and")
}

func TestChatModeChangeAnswersTheQuestion(t *testing.T) {
	u := newUser(t, swap("milk", "tea"), llmtest.Says("Swapped."))
	u.chat("swap").await("Allow this?").press("BTab").answered("Swapped.").await("autoEdit ·").showsOnce("+tea")
	u.wantTodo("tea\n")
}

func TestChatLeavesOtherCommandsToTheServer(t *testing.T) {
	u := newUser(t, swap("milk", "tea"), llmtest.Says("Swapped."), swap("tea", "rum"), llmtest.Says("Greeted."))
	u.write(filepath.Join(u.project, ".agents", "commands", "greet.md"), "---\ndescription: Say hello\n---\nWelcome $ARGUMENTS.")
	u.model.SetModels(llmtest.Model{ID: "scripted", ContextWindow: 200_000}, llmtest.Model{ID: "other", ContextWindow: 200_000})
	p := u.chat().await("agent · ").sends("/auto-edit").answered("autoEdit · ").sends("swap").answered("Swapped.")
	u.wantTodo("tea\n")
	p.sends("/plan").answered("plan · ").pastes("/auto\n" + strings.Repeat("pasted\n", 20)).press("Enter").await("had no effect").answered("Greeted.")
	u.wantTodo("tea\n")
	u.model.Script(llmtest.Says("Welcomed."))
	p.sends("/model").await("Choose a model").sends("other").await("plan · test/other")
	p.types("/gre").await("Say hello").press("Tab").sends("Ada").answered("Welcomed.").modelGot(5, "Welcome Ada.")
	if model := u.model.Requests()[4].Model; model != "other" {
		t.Errorf("%s was asked", model)
	}
}

func TestChatGivesBackAMessageThatWasNotTaken(t *testing.T) {
	u := newUser(t)
	u.chat("--model", "nowhere/model").await("nowhere/model").sends("my long thought").until("the message in the input again",
		func(text string) bool {
			return strings.Contains(text, "> my long thought\n  agent · ") && strings.Count(text, "my long thought") == 2
		})
}

func TestChatInput(t *testing.T) {
	u := newUser(t, llmtest.Says("One."), llmtest.Says("Two."), llmtest.Says("Three."), llmtest.Says("Four."))
	long := strings.Repeat("\tindented 日本\n", 12000) + "end"
	p := u.chat().types("see ").pastes(long).await("[12001 pasted lines").press("Enter").answered("One.").modelGot(1, "see "+long)
	p.types("a").press("C-j").types(`日本b\`).press("Enter").types("c").press("Up", "Right", "BSpace", "Enter").answered("Two.").modelGot(2, "a\n本b\nc")
	p.types("draft").press("Up").awaitGone("draft").press("Down").await("> draft").press("Enter").answered("Three.")
	editor := filepath.Join(u.home, "my editor")
	u.write(editor, `printf ' and more\n' >> "$1"`)
	u.env = append(u.env, "EDITOR=sh '"+editor+"'")
	p = u.chat().await("agent · ")
	p.types("begun").press("C-g").await("> begun and more").press("C-c").await("Up brings").press("C-r").types("dra").await("› draft")
	p.press("Enter", "Enter").answered("Four.").modelGot(4, "draft")
}

func TestChatResumesAndStartsAfresh(t *testing.T) {
	u := newUser(t, llmtest.Says("Red."), llmtest.Says("Green."), llmtest.Says("Still red."), llmtest.Says("Fresh."))
	u.run(0, "run", "about apples")
	u.run(0, "run", "about pears")
	p := u.chat("--continue").await("> about pears", "Green.").types("/res").await("› /resume").press("Enter").await("Resume a conversation")
	p.sends("app").await("Red.").sends("and now?").answered("Still red.").modelGot(3, "about apples")
	p.sends("/new").await("New conversation").sends("hello").answered("Fresh.")
	if requests := u.model.Requests(); requests[2].Contains("pears") || requests[3].Contains("apples") {
		t.Error("a turn went to the wrong conversation")
	}
}

func TestChatPrintsEachLineOnceAcrossAResize(t *testing.T) {
	deltas := make(chan string, 400)
	u := newUser(t, llmtest.Streams(deltas))
	p := u.chat("count")
	var want []string
	say := func(from, to int) {
		for i := from; i < to; i++ {
			want = append(want, fmt.Sprintf("<%d>", i))
			deltas <- fmt.Sprintf("<%d> %s\n", i, strings.Repeat([]string{"word ", "日本語", "x"}[i%3], i%40))
		}
		p.await(want[len(want)-1])
	}
	say(0, 121)
	p.tmux("resize-window", "-x", "100", "-y", "30")
	say(121, 241)
	close(deltas)
	p.answered("<240>").tmux("resize-window", "-x", "60", "-y", "24")
	p.types("still here").showsOnce("> still here", "test/scripted")
	if got := regexp.MustCompile(`<\d+>`).FindAllString(p.text(), -1); strings.Join(got, "") != strings.Join(want, "") {
		t.Errorf("lines are lost, doubled or out of order:\n%s", p.text())
	}
}

func TestChatAsksAboutARepositorysFormatter(t *testing.T) {
	u := newUser(t, swap("milk", "tea"), llmtest.Says("Swapped."))
	u.write(filepath.Join(u.project, ".agent-ls.toml"), `format."*.txt" = ["touch"]`)
	p := u.chat("--auto-edit", "swap").await("formatter", "$ touch", "[y] yes  [n] no\n").showsOnce("Allow this?")
	if strings.Contains(p.text(), "• Edit") {
		t.Errorf("the edit looks like the question's subject:\n%s", p.text())
	}
	p.press("n").answered("Swapped.")
	u.wantTodo("tea\n")
}

func TestChatShowsTheEndOfALongOutput(t *testing.T) {
	u := newUser(t, llmtest.Calls("shell_run", object{"command": "seq 300000; exit 1"}), llmtest.Says("It failed."))
	u.chat("count").await("[y] yes").press("y").answered("It failed.").showsOnce("│ 300000\n")
	u.chat("--continue").await("│ 300000\n", "It failed.")
}

func TestChatListsAndStopsJobs(t *testing.T) {
	u := newUser(t, llmtest.Calls("shell_run", object{"command": "echo up$((1+1)); sleep 600", "background": true}), llmtest.Says("It runs."))
	p := u.chat("serve").await("[y] yes").press("y").answered("It runs.").await("1 job")
	p.sends("/jobs").await("Background jobs").press("Enter").await("Show its output").press("Enter").await("\nup2\n")
	p.sends("/jobs").await("Background jobs").press("Enter").sends("stop").await("Stopped echo").awaitGone("1 job")
}

func TestChatTellsAJobsChangesFromItsTurns(t *testing.T) {
	u := newUser(t, llmtest.Calls("shell_run", object{"command": "echo served > server.log; echo up; sleep 600", "background": true}),
		swap("milk", "tea"), llmtest.Calls("shell_job", object{"id": "job1", "action": "stop"}), llmtest.Says("Checked."))
	p := u.chat("serve").await("[y] yes").press("y").await("+tea", "[y] yes").press("y").answered("Checked.")
	p.sends("/diff").await("create server.log", "own changes", "edit todo.txt")
	p.sends("/undo").await("another undo").sends("/undo").await("Undid the changes to todo.txt")
	u.wantTodo("milk\n")
}

func TestChatNamesTheChangesOfATurnThatFails(t *testing.T) {
	u := newUser(t, swap("milk", "tea"), llmtest.Fails(401, "bad key"))
	u.chat("swap").await("[y] yes").press("y").await("bad key", "Changed 1 file")
}

func TestChatWalksToAFirstAnswer(t *testing.T) {
	u := newUser(t, llmtest.Says("Hello."), llmtest.Says("Again."))
	u.must(os.Remove(u.settingsFile()))
	u.env = append(u.env, "PATH=")
	u.model.RequireKey(llmtest.Key)
	p := u.chat("hi").await("Where does your model run?").sends("another").await("address").press("C-u").sends(u.model.URL + "/v1")
	p.await("The API key").sends("wrong-key").await("That did not work").press("Enter", "Enter").await("The API key").pastes(llmtest.Key + "\n")
	p.await("****").press("Enter").await("› scripted").press("Enter").await("Save it").press("Enter").answered("Hello.")
	if info, err := os.Stat(u.settingsFile()); err != nil || info.Mode().Perm() != 0o600 || strings.Contains(p.text(), llmtest.Key) {
		t.Errorf("the key is not kept private (%v):\n%s", err, p.text())
	}
	u.run(0, "run", "hi").printsExactly("Again.\n")
}

func TestChatKeepsTextAsText(t *testing.T) {
	const nasty = "a\x1b]0;title\x07 \u009b2J \u202eb"
	u := newUser(t, llmtest.Says(nasty).Thinks(nasty).Calls("file_write", object{"path": "x\x1b[2J.txt", "content": nasty}),
		llmtest.Calls("shell_run", object{"command": `printf '\033]0;title\007'; touch made`}), llmtest.Says("**Finished**"))
	u.env = append(u.env, "TERM=xterm", "NO_COLOR=1")
	w := u.open(u.command("chat", "--auto-edit", nasty)).await("[y] yes").types("y").await("**Finished**").types("\x04")
	shown := w.ends(0)
	if found := regexp.MustCompile("\x1b]0|\u009b|\u202e|\x1b\\[2J|\x1b\\[[0-9;]*[1-9]m").FindString(strings.ReplaceAll(shown, "\x1b[>4;2m", "")); found != "" {
		t.Errorf("the terminal was sent %q in %q", found, shown)
	}
	wantParts(t, shown, `a\x1b]0;title\x07`, `x\x1b[2J.txt`)
}

func TestChatLeavesTheTerminalAsItWas(t *testing.T) {
	u := newUser(t)
	u.model.Handle(func(llmtest.Request) llmtest.Step { return llmtest.Says("Streaming\n").HeldUntil(make(chan struct{})) })
	u.env = append(u.env, "TERM=xterm")
	for _, end := range []any{"\x04", "/quit\r", "\x03\x03\x03", syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT} {
		w := u.open(u.command("chat", "hi")).await("Streaming")
		if signal, ok := end.(syscall.Signal); ok {
			u.must(w.cmd.Process.Signal(signal))
		} else {
			w.types(end.(string))
		}
		shown := w.ends(0)
		for set, reset := range map[string]string{"\x1b[?2004h": "\x1b[?2004l", "\x1b[?1004h": "\x1b[?1004l", "\x1b[?25l": "\x1b[?25h", "\x1b[?1049h": "never"} {
			if strings.LastIndex(shown, set) > strings.LastIndex(shown, reset) {
				t.Errorf("after %q, %q is still in force", end, set)
			}
		}
	}
	u.pipe("hi\n", 1, "chat").remarks("agent-ls run")
}
