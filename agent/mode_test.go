package agent_test

import (
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/lsptest"
)

func setMode(ed *lsptest.Editor, conversationID string, mode agentproto.Mode) bool {
	params := agentproto.SetModeParams{ConversationID: conversationID, Mode: mode}
	return lsptest.Must[agentproto.SteerResult](ed, agentproto.MethodSetMode, params).Accepted
}

func TestOnlyTheUserCanSetTheDefaultMode(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		config lsptest.Config
		want   agentproto.Mode
	}{
		{lsptest.Config{}, agentproto.ModeAgent},
		{lsptest.Config{Settings: args{"mode": "auto"}}, agentproto.ModeAuto},
		{lsptest.Config{Files: files{".agent-ls.toml": "mode = 'auto'"}}, agentproto.ModeAgent},
	} {
		ed, _ := scripted(t, c.config, calls("file_write", writing("a", "")))
		wantSame(t, lsptest.Must[agentproto.Status](ed, agentproto.MethodStatus, nil).Mode, c.want)
		wantSame(t, ed.Ask("go").AwaitEvent(agentproto.EventStart).Mode, c.want)
		wantSame(t, len(ed.Questions()) == 0, c.want == agentproto.ModeAuto)
		wantSame(t, ed.Chat(chatParams{Message: "go", Mode: agentproto.ModePlan}).AwaitEvent(agentproto.EventStart).Mode, agentproto.ModePlan)
	}
}

func TestOneAnswerCoversTheEditsOfAConversation(t *testing.T) {
	t.Parallel()
	ed, _ := scripted(t, lsptest.Config{Settings: args{"approval": args{"auto": "safe"}}},
		calls("file_write", writing("a", "x")), calls("file_edit", swap("a", "x", "y")), calls("directory_create", args{"path": "d"}),
		calls("file_move", args{"from": "a", "to": "d/a"}), calls("file_delete", args{"path": "d/a"}))
	ed.Always(agentproto.AllowConversation)
	wantSame(t, outcomes(ed.Ask("go")), "ok ok ok ok ok")
	wantSame(t, len(ed.Questions()), 2)
	wantIn(t, ed.Questions()[0].Detail, "this conversation covers writing, editing and moving files and making folders")
	wantSame(t, ed.Questions()[1].Tool, "file_delete")
}

func TestANewModeSettlesTheOpenQuestionWhereItCan(t *testing.T) {
	t.Parallel()
	for mode, want := range map[agentproto.Mode]string{agentproto.ModeAuto: "ok ok", agentproto.ModePlan: "DENIED DENIED"} {
		ed, model := scripted(t, lsptest.Config{}, calls("file_write", writing("a", "")), calls("file_write", writing("b", "")))
		withdrawn := leaveUnanswered(ed)
		turn := ed.Begin(chatParams{Message: "go"})
		ed.Await("the question", func() bool { return len(ed.Questions()) == 1 })
		id := ed.Questions()[0].ConversationID

		wantSame(t, setMode(ed, id, agentproto.ModeAgent), true)
		wantSame(t, setMode(ed, id, mode), true)
		<-withdrawn

		wantSame(t, outcomes(turn.Wait()), want)
		wantSame(t, len(ed.Questions()), 1)
		wantSame(t, turn.AwaitEvent(agentproto.EventMode).Mode, mode)
		wantSame(t, setMode(ed, id, mode), false)
		if mode == agentproto.ModePlan {
			wantIn(t, model.Requests()[1].Last().Text, "Plan mode is on")
			turn.Then("go ahead")
			wantIn(t, newestRequest(model).Last().Text, "Plan mode is off")
		}
	}
}

func TestANewModeLeavesOpenAQuestionThatItCannotAnswer(t *testing.T) {
	t.Parallel()
	ed, _ := scripted(t, lsptest.Config{Files: files{".env": "canary"}}, calls("file_read", args{"path": ".env"}))
	ed.Decide(func(question agentproto.Question) agentproto.Answer {
		setMode(ed, question.ConversationID, agentproto.ModeAuto)
		return agentproto.Answer{Decision: agentproto.Deny}
	})
	wantSame(t, outcomes(ed.Ask("go")), "DENIED")
}
