package agent_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/text"
)

// verdict says what the gate does with a call, in an editor that denies each question.
func verdict(ed *lsptest.Editor, tool string, arguments args) string {
	before := len(ed.Questions())
	switch result := ed.Tool(tool, arguments); {
	case len(ed.Questions()) > before:
		return "asks"
	case result.OK:
		return "runs"
	default:
		return result.Code
	}
}

// ladder has one call of each risk, lowest first.
var ladder = []struct {
	tool      string
	arguments args
}{
	{"file_read", args{"path": "a"}}, {"directory_create", args{"path": "new"}}, {"file_write", writing("b", "")},
	{"file_delete", args{"path": "a"}}, {"directory_delete", args{"path": "d", "recursive": true}},
}

func TestRiskAgainstTheSettingAndTheMode(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		approval args
		mode     agentproto.Mode
		want     string
	}{
		{args{}, "", "runs runs asks asks asks "},
		{args{"auto": "safe"}, agentproto.ModeAgent, "runs asks asks asks asks "},
		{args{"auto": "medium"}, "", "runs runs runs asks asks "},
		{args{"auto": "high"}, "", "runs runs runs runs asks "},
		{args{"auto": "critical"}, "", "runs asks asks asks asks "},
		{args{"allow": []string{"change", "directory_delete", "change:**"}}, "", "runs runs runs runs asks "},
		{args{"auto": "safe"}, agentproto.ModeAutoEdit, "runs runs runs asks asks "},
		{args{"auto": "high", "allow": []string{"change"}}, agentproto.ModePlan, "runs DENIED DENIED DENIED DENIED "},
		{args{"auto": "high", "allow": []string{"change"}, "deny": []string{"change"}}, agentproto.ModeAutoEdit, "runs DENIED DENIED DENIED DENIED "},
	} {
		ed, model := scripted(t, lsptest.Config{Settings: args{"approval": c.approval}, Files: files{"a": "", "d/c": ""}})
		got := ""
		for _, rung := range ladder {
			model.Script(calls(rung.tool, rung.arguments))
			turn := ed.Chat(chatParams{Message: "go", Mode: c.mode})
			got += map[string]string{"end ok": "runs ", "denied DENIED": "asks ", "end DENIED": "DENIED "}[string(turn.StopReason)+" "+outcomes(turn)]
		}
		if got != c.want {
			t.Errorf("%v in mode %q: got %q, want %q", c.approval, c.mode, got, c.want)
		}
	}
}

func TestPathRules(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("needs links")
	}
	ed, _ := scripted(t, lsptest.Config{Files: files{
		"src/a.go": "", "lib/b.go": "", "src/gen/c.go": "", "private/p.txt": "canary", "abs/q.txt": "canary", "abs/r.txt": "canary",
		".agent-ls.toml": "[approval]\ndeny = ['change:*.lock']\nallow = ['change']",
	}})
	for name, target := range map[string]string{"src/tolib": "../lib", "src/togen": "gen", "alias": "private/p.txt", "AGENTS.md": "private/p.txt"} {
		wantSame(t, os.Symlink(target, ed.Path(name)), nil)
	}
	ed.Notify("workspace/didChangeConfiguration", args{"settings": args{"agent-ls": args{"secrets": []string{ed.Path("abs/r.txt")}, "approval": args{
		"allow": []string{"change:src/**", "file_write:.env.test"},
		"deny":  []string{"change:src/gen/**", "file_read:private", "file_read:" + ed.Path("abs/q.*")},
	}}}})
	for _, c := range []struct {
		tool      string
		arguments args
		want      string
	}{
		{"file_write", writing("src/x/new.go", ""), "runs"},
		{"file_write", writing(".env.test", ""), "runs"},
		{"file_write", writing("src/../lib/new.go", ""), "asks"},
		{"file_write", writing("src/tolib/new.go", ""), "asks"},
		{"file_write", writing("src/.env", ""), "asks"},
		{"file_write", writing("src/.vscode/tasks.json", ""), "asks"},
		{"file_move", args{"from": "src/a.go", "to": "lib/a.go"}, "asks"},
		{"file_read", args{"path": "abs/r.txt"}, "asks"},
		{"file_write", writing("src/gen/new.go", ""), "DENIED"},
		{"file_write", writing("src/togen/new.go", ""), "DENIED"},
		{"file_write", writing("SRC/GEN/new.go", ""), "DENIED"},
		{"file_write", writing("src/go.lock", ""), "DENIED"},
		{"directory_delete", args{"path": "src", "recursive": true}, "DENIED"},
		{"file_move", args{"from": "src", "to": "old"}, "DENIED"},
		{"file_read", args{"path": "alias"}, "DENIED"},
		{"file_read", args{"path": "private/missing"}, "DENIED"},
		{"file_read", args{"path": "abs/q.txt"}, "DENIED"},
		{"file_move", args{"from": "private", "to": "src/free"}, "DENIED"},
	} {
		if got := verdict(ed, c.tool, c.arguments); got != c.want {
			t.Errorf("%s %v: got %s, want %s", c.tool, c.arguments, got, c.want)
		}
	}
	for _, result := range []agentproto.ToolResult{ed.Tool("file_search", args{"pattern": "can"}), ed.Tool("file_edit", swap("alias", "canard", ""))} {
		wantNotIn(t, fmt.Sprint(result), "canary")
	}
}

func TestCommandRules(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("needs a sandbox")
	}
	ed, model := scripted(t, lsptest.Config{Settings: args{"approval": args{
		"allow": []string{"shell_run:pwd", "shell_run:echo *", "shell_network:true", "shell_unsandboxed:ls *"},
		"deny":  []string{"shell_run:ls secret *"},
	}}})
	if lsptest.Must[agentproto.Status](ed, agentproto.MethodStatus, nil).Sandbox.Name == "none" {
		t.Skip("needs a sandbox")
	}
	for _, c := range []struct{ line, reach, want string }{
		{"pwd", "", "runs"}, {"echo", "", "runs"}, {"pwd && echo a b", "", "runs"}, {"true", "network", "runs"}, {"ls", "unsandboxed", "runs"},
		{"pwd && touch mark", "", "asks"}, {"pwd; touch mark", "", "asks"}, {"pwd | touch mark", "", "asks"}, {"pwd\ntouch mark", "", "asks"},
		{"echo $(touch mark)", "", "asks"}, {"pwd > mark", "", "asks"}, {"pwd '", "", "asks"},
		{"pwd", "network", "asks"}, {"pwd", "unsandboxed", "asks"}, {"true", "unsandboxed", "asks"},
		{"ls secret", "", "DENIED"}, {"pwd; ls secret", "network", "DENIED"}, {"ls secret", "unsandboxed", "DENIED"},
	} {
		arguments := args{"command": c.line, "network": c.reach == "network", "unsandboxed": c.reach == "unsandboxed"}
		if got := verdict(ed, "shell_run", arguments); got != c.want {
			t.Errorf("%q %s: got %s, want %s", c.line, c.reach, got, c.want)
		}
	}
	model.Script(calls("shell_run", args{"command": "touch mark"}))
	wantSame(t, ed.Chat(chatParams{Message: "go", Mode: agentproto.ModeAutoEdit}).StopReason, agentproto.StopDenied)
	ed.WantDisk("mark", "(absent)")
}

func TestDenialSkipsTheRestOfTheStep(t *testing.T) {
	inEachFormat(t, func(t *testing.T, api string) {
		step := calls("file_write", writing("a", "")).Calls("directory_create", args{"path": "d"}).Calls("directory_list", nil).Thinks("hm")
		ed, model := scripted(t, lsptest.Config{API: api}, step)
		turn := ed.Ask("go")
		wantSame(t, string(turn.StopReason)+": "+outcomes(turn), "denied: DENIED DENIED ok")
		wantSame(t, len(model.Requests()), 1)
		question := ed.Questions()[0]
		wantSame(t, fmt.Sprintln(question.ConversationID, question.CallID, question.Tool, question.Risk, question.Decisions),
			fmt.Sprintln(turn.ConversationID, turn.AwaitEvent("toolCall").CallID, "file_write medium [deny allow allowConversation allowAlways]"))

		ed.Decide(func(agentproto.Question) agentproto.Answer {
			return agentproto.Answer{Decision: agentproto.Deny, Feedback: "name it b\nplease"}
		})
		model.Script(step)
		wantSame(t, turn.Then("again").StopReason, agentproto.StopEnd)
		wantIn(t, newestRequest(model).Results()[3].Text, "name it b\nplease")
		wantSame(t, newestRequest(model).Results()[5].Text, "(empty directory)")
	})
}

func TestOnlyAnOfferedDecisionAllows(t *testing.T) {
	t.Parallel()
	ed, _ := scripted(t, lsptest.Config{Files: files{"d/a": "kept"}})
	for _, answer := range []any{nil, true, args{}, args{"decision": "yes"}, args{"decision": "allowAlways"}, errors.New("no window")} {
		ed.Handle(agentproto.MethodApprove, func(context.Context, json.RawMessage) (any, error) {
			err, _ := answer.(error)
			return answer, err
		})
		wantSame(t, ed.Tool("directory_delete", args{"path": "d", "recursive": true}).Code, agentproto.CodeDenied)
	}
	wantSame(t, fmt.Sprint(ed.Questions()[0].Decisions), "[deny allow]")
	ed.WantDisk("d/a", "kept")
}

func TestWhatAnAllowanceForAConversationCovers(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{Files: files{".env": "", "a.key": ""}})
	ed.Always(agentproto.AllowConversation)
	first := ed.Ask("hi")
	asks := func(step llmtest.Step, conversationID string) bool {
		before := len(ed.Questions())
		model.Script(step)
		wantSame(t, outcomes(ed.Chat(chatParams{Message: "go", ConversationID: conversationID})), "ok")
		return len(ed.Questions()) > before
	}
	for i, c := range []struct {
		step llmtest.Step
		asks bool
	}{
		{calls("file_write", writing("a", "x")), true}, {calls("file_write", writing("b", "x")), false},
		{calls("file_edit", swap("a", "x", "y")), false}, {calls("file_write", writing(".helix/x", "")), true},
		{calls("file_write", writing(".helix/x", "x")), false}, {calls("file_write", writing(".helix/y", "")), true},
		{calls("file_read", args{"path": ".env"}), true}, {calls("file_read", args{"path": "./.env"}), false},
		{calls("file_read", args{"path": "a.key"}), true},
	} {
		if asks(c.step, first.ConversationID) != c.asks {
			t.Errorf("call %d: want a question: %v", i, c.asks)
		}
	}
	wantIn(t, ed.Questions()[0].Detail, "file_write up to medium risk")
	wantSame(t, asks(calls("file_write", writing("c", "")), ""), true)
}

func TestInlineEditIsConsentForItsRangeAlone(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{Files: files{"a": "head\nbody\ntail\n", "b": "body\n"}})
	ed.Open("a")
	release := make(chan struct{})
	model.Script(says("So").Calls("file_edit", swap("a", "body", "one\ntwo")).HeldUntil(release), calls("file_edit", swap("a", "two", "2")), calls("file_edit", swap("a", "tail", "end")))
	inline := chatParams{Message: "go", EditRange: &agentproto.Location{URI: ed.URI("a"), Range: lsptest.Lines(1, 2)}}
	turn := ed.Begin(inline)
	turn.AwaitEvent("text")
	ed.Type("a", func(string, int) text.Edit { return text.Edit{New: "typed above\n"} })
	ed.Tool("directory_list", nil) // its answer shows that the server has the keystrokes
	close(release)
	wantSame(t, outcomes(turn.Wait()), "ok ok DENIED")
	wantIn(t, model.Requests()[0].Last().Text, "lines=\"2\">\nbody\n<")
	ed.WantBuffer("a", "typed above\nhead\none\n2\ntail\n")

	for _, step := range []llmtest.Step{calls("file_edit", swap("b", "body", "x")), calls("file_delete", args{"path": "a"})} {
		model.Script(step)
		wantSame(t, ed.Chat(inline).StopReason, agentproto.StopDenied)
	}
}

func TestADenyRuleAddedDuringATurnBindsIt(t *testing.T) {
	t.Parallel()
	ed, _ := scripted(t, lsptest.Config{}, calls("file_write", writing("a.txt", "")), calls("file_write", writing("b.txt", "")))
	ed.Decide(func(agentproto.Question) agentproto.Answer {
		ed.WriteDisk(".agent-ls.toml", "[approval]\ndeny = ['change:*.txt']")
		return agentproto.Answer{Decision: agentproto.AllowConversation}
	})
	wantSame(t, outcomes(ed.Ask("go")), "DENIED DENIED")
	ed.WantDisk("a.txt", "(absent)")
}

func TestAMoveCannotPassARuleAgainstReading(t *testing.T) {
	t.Parallel()
	for _, rule := range []string{"file_read:*.pem", "file_*:*.pem", "file_r*:**/*.pem", "*:keys/*"} {
		ed, _ := scripted(t, lsptest.Config{Files: files{"keys/a.pem": "canary"}, Settings: args{"approval": args{"deny": []string{rule}}}})
		for _, from := range []string{"keys/a.pem", "keys"} {
			if got := verdict(ed, "file_move", args{"from": from, "to": "free"}); got != "DENIED" {
				t.Errorf("moving %s under %q: got %s", from, rule, got)
			}
		}
	}
}

func TestPlanModeAsksBeforeReadingASecret(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{Files: files{".env": "PORT=80"}}, calls("file_read", args{"path": ".env"}))
	ed.Always(agentproto.Allow)
	wantSame(t, outcomes(ed.Chat(chatParams{Message: "go", Mode: agentproto.ModePlan})), "ok")
	wantSame(t, len(ed.Questions()), 1)
	wantIn(t, newestRequest(model).Results()[0].Text, "PORT=80")
}
