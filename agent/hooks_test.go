//go:build unix

package agent_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

// hooked starts an editor in auto-edit mode whose user has one hook.
func hooked(t *testing.T, event string, hook args, steps ...llmtest.Step) (*lsptest.Editor, *llmtest.Server) {
	t.Helper()
	settings := args{"mode": "autoEdit", "hooks": args{event: []args{hook}}}
	return scripted(t, lsptest.Config{Files: files{"a.txt": "one\n", "b.txt": "two\n"}, Settings: settings}, steps...)
}

func noticeTexts(turn *lsptest.Turn) string {
	var messages []string
	for _, notice := range turn.Events(agentproto.EventNotice) {
		messages = append(messages, notice.Message)
	}
	return strings.Join(messages, "\n")
}

func needFullSandbox(t *testing.T, ed *lsptest.Editor) {
	t.Helper()
	if !lsptest.Must[agentproto.Status](ed, agentproto.MethodStatus, nil).Sandbox.Full {
		testenv.Missing(t, "this machine has no full sandbox")
	}
}

var editA = calls("file_edit", swap("a.txt", "one", "ONE"))

func TestWhatAGuardsAnswerDoes(t *testing.T) {
	t.Parallel()
	const specific = `echo '{"hookSpecificOutput": {%s}}'`
	for name, c := range map[string]struct{ command, outcome, model, notice string }{
		"silence":          {"true", "ok", "Edited", ""},
		"plain output":     {"echo checked", "ok", "Edited", ""},
		"exit code 2":      {"echo noise; echo 'use b.txt' >&2; exit 2", "DENIED", "refused this call. use b.txt", ""},
		"a decision":       {`echo '{"decision": "block", "reason": "frozen"}'`, "DENIED", "frozen", ""},
		"a permission":     {fmt.Sprintf(specific, `"permissionDecision": "deny", "permissionDecisionReason": "frozen"`), "DENIED", "frozen", ""},
		"context":          {fmt.Sprintf(specific, `"additionalContext": "mind the style"`), "ok", "A hook says: mind the style", ""},
		"other arguments":  {fmt.Sprintf(specific, `"updatedInput": {"path": "b.txt"}`), "DENIED", `{"path":"b.txt"}`, ""},
		"a word":           {`echo '{"systemMessage": "hello"}'`, "ok", "Edited", "hello"},
		"a failure":        {"echo broken >&2; exit 1", "ok", "Edited", "failed with exit code 1: broken"},
		"bad JSON":         {"echo '{oops'", "ok", "Edited", "not a valid answer"},
		"a missing script": {"./missing.sh", "DENIED", "could not be started", "missing.sh"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ed, model := hooked(t, "PreToolUse", args{"command": c.command}, editA)
			turn := ed.Ask("go")
			wantSame(t, outcomes(turn), c.outcome)
			wantIn(t, newestRequest(model).Results()[0].Text, c.model)
			wantIn(t, noticeTexts(turn), c.notice)
			wantSame(t, noticeTexts(turn) == "", c.notice == "")
			ed.WantDisk("a.txt", map[string]string{"ok": "ONE\n", "DENIED": "one\n"}[c.outcome])
			wantSame(t, turn.StopReason, agentproto.StopEnd)
		})
	}
}

func TestAGuardThatTimesOutRefusesTheCall(t *testing.T) {
	t.Parallel()
	ed, _ := hooked(t, "PreToolUse", args{"command": "sleep 600", "timeout": 0.1}, editA)
	turn := ed.Ask("go")
	wantSame(t, outcomes(turn), "DENIED")
	wantIn(t, noticeTexts(turn), "timed out")
}

func TestAGuardCanAskForAQuestionButCannotAllow(t *testing.T) {
	t.Parallel()
	answer := `echo '{"hookSpecificOutput": {"permissionDecision": "%s", "permissionDecisionReason": "it is shared"}}'`
	ed, _ := hooked(t, "PreToolUse", args{"command": fmt.Sprintf(answer, "ask")}, editA)
	wantSame(t, outcomes(ed.Ask("go")), "DENIED")
	wantIn(t, ed.Questions()[0].Detail, "A hook asks: it is shared")

	ed, _ = hooked(t, "PreToolUse", args{"command": fmt.Sprintf(answer, "allow")}, calls("file_delete", args{"path": "a.txt"}))
	wantSame(t, outcomes(ed.Ask("go")), "DENIED")
	ed.WantDisk("a.txt", "one\n")
}

func TestAHookWrittenForAnotherAgentSeesWhatItExpects(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "log")
	patch := "*** Begin Patch\n*** Update File: a.txt\n@@\n-one\n+ONE\n*** Update File: b.txt\n@@\n-two\n+TWO\n*** End Patch"
	ed, _ := hooked(t, "PreToolUse",
		args{"matcher": "Bash|Edit", "hooks": []args{{"type": "command", "command": `cd "$CLAUDE_PROJECT_DIR" && cat >> ` + log}}},
		calls("file_read", args{"path": "a.txt"}), calls("apply_patch", args{"input": patch}), calls("shell_run", args{"command": "touch x"}))
	turn := ed.Ask("go")

	var seen []string
	for line := range strings.Lines(ed.Disk(log)) {
		var input struct {
			Event      string            `json:"hook_event_name"`
			Session    string            `json:"session_id"`
			Transcript string            `json:"transcript_path"`
			Dir        string            `json:"cwd"`
			Tool       string            `json:"tool_name"`
			Input      map[string]string `json:"tool_input"`
		}
		wantSame(t, json.Unmarshal([]byte(line), &input), nil)
		wantSame(t, input.Event+input.Session+input.Dir, "PreToolUse"+turn.ConversationID+ed.Root)
		wantIn(t, ed.Disk(input.Transcript), turn.TurnID)
		seen = append(seen, input.Tool+" "+input.Input["command"]+input.Input["file_path"])
	}
	wantSame(t, strings.Join(seen, ", "), "Edit "+ed.Path("a.txt")+", Edit "+ed.Path("b.txt")+", Bash touch x")
}

func TestAHookAfterACallTellsTheModel(t *testing.T) {
	t.Parallel()
	ed, model := hooked(t, "PostToolUse", args{"matcher": "file_edit", "command": "grep -q tool_response && cat a.txt >&2; exit 2"}, editA)
	wantSame(t, outcomes(ed.Ask("go")), "ok")
	wantIn(t, newestRequest(model).Results()[0].Text, "Edited a.txt", "A hook says: ONE")
}

func TestAHookCanEndTheTurn(t *testing.T) {
	t.Parallel()
	ed, model := hooked(t, "PostToolUse", args{"command": `echo '{"continue": false, "stopReason": "enough"}'`},
		editA.Calls("file_edit", swap("b.txt", "two", "TWO")))
	turn := ed.Ask("go")
	wantSame(t, fmt.Sprint(turn.StopReason, " ", outcomes(turn), " ", len(model.Requests())), "hook ok DENIED 1")
	wantIn(t, noticeTexts(turn), "A hook ended the turn: enough")
}

func TestAStopHookSendsTheModelBackOnlySoOften(t *testing.T) {
	t.Parallel()
	ed, model := hooked(t, "Stop", args{"command": "grep -q ONE a.txt || { echo 'a.txt is wrong' >&2; exit 2; }"}, says("Done."), editA)
	wantSame(t, ed.Ask("go").StopReason, agentproto.StopEnd)
	wantIn(t, model.Requests()[1].Last().Text, "a.txt is wrong")
	wantSame(t, len(model.Requests()), 3)

	ed, model = hooked(t, "Stop", args{"command": `grep -q '"stop_hook_active":true' || exit 2`})
	ed.Ask("go")
	wantSame(t, len(model.Requests()), 2)

	ed, model = hooked(t, "Stop", args{"command": "exit 2"})
	wantIn(t, noticeTexts(ed.Ask("go")), "still objects")
	wantSame(t, len(model.Requests()), 9)
}

func TestAQuestionRunsTheNotificationHook(t *testing.T) {
	t.Parallel()
	ed, _ := hooked(t, "Notification", args{"command": "cat > told; exit 1"}, calls("file_delete", args{"path": "a.txt"}))
	turn := ed.Ask("go")
	wantIn(t, ed.Disk("told"), "permission_prompt", "Delete", "a.txt")
	wantIn(t, noticeTexts(turn), "The Notification hook", "exit code 1")
}

func TestAMistakeInAGuardKeepsTheAgentFromRunning(t *testing.T) {
	t.Parallel()
	for problem, hook := range map[string]args{
		"regular expression":     {"matcher": "(", "command": "true"},
		"did you mean command":   {"comand": "true"},
		"needs either a command": {"matcher": "Bash"},
	} {
		ed, _ := hooked(t, "PreToolUse", hook)
		wantIn(t, ed.Begin(chatParams{Message: "go"}).Wait().Err.Error(), "hooks.PreToolUse: item 1", problem)
	}
}

func TestARepositorysHookRunsOnlyOnceApprovedAndOnlyInTheSandbox(t *testing.T) {
	t.Parallel()
	const settings = "[[hooks.Stop]]\r\n[[hooks.Stop.hooks]]\r\ntype = 'command'\r\ncommand = 'echo %s >> ran; touch ~/escaped; true'\r\n"
	ed, _ := scripted(t, lsptest.Config{Files: files{".agent-ls.toml": fmt.Sprintf(settings, "first")}, Settings: args{"mode": "auto"}})
	needFullSandbox(t, ed)

	wantIn(t, noticeTexts(ed.Ask("go")), "not run, as you have not approved it")
	ed.Ask("again")
	wantSame(t, len(ed.Questions()), 1)
	wantIn(t, ed.Questions()[0].Command, "echo first >> ran")
	wantSame(t, ed.Questions()[0].NeedsPerson, true)
	ed.WantDisk("ran", "(absent)")

	ed = ed.Restart()
	ed.Always(agentproto.Allow)
	ed.Ask("go")
	ed = ed.Restart()
	ed.Always(agentproto.Deny)
	ed.Chat(chatParams{Message: "look", Mode: agentproto.ModePlan})
	turn := ed.Ask("go")
	wantSame(t, len(ed.Questions()), 0)
	ed.WantDisk("ran", "first\nfirst\n")
	ed.WantDisk(filepath.Join(ed.Home, "escaped"), "(absent)")
	lsptest.Must[agentproto.UndoResult](ed, agentproto.MethodUndo, agentproto.ChangesParams{TurnID: turn.TurnID})
	ed.WantDisk("ran", "first\n")

	ed.WriteDisk(".agent-ls.toml", fmt.Sprintf(settings, "second"))
	ed.Ask("go")
	wantSame(t, len(ed.Questions()), 1)
	ed.WantDisk("ran", "first\n")
}

func TestAHooksShortenedNameSaysThatItIsCut(t *testing.T) {
	t.Parallel()
	settings := args{"hooks": args{"Stop": []args{{"command": "true\nexit 1"}}}}
	ed, _ := scripted(t, lsptest.Config{Settings: settings}, says("Done."))
	wantIn(t, noticeTexts(ed.Ask("go")), "The Stop hook 'true…'")
}
