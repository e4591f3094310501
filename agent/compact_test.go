package agent_test

import (
	"fmt"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

func TestCompactionKeepsWhatTheUserSaidWordForWord(t *testing.T) {
	t.Parallel()
	var task strings.Builder
	for n := 0; task.Len() < 15<<10; n++ {
		fmt.Fprintf(&task, "Requirement %d holds. ", n)
	}
	const feedback = "Never touch that file.\nUse b.txt."
	for _, window := range []int{16_000, 200_000} {
		ed, model := scripted(t, lsptest.Config{Settings: args{"models": args{llmtest.ModelID: args{"context_window": window}}}},
			calls("file_write", writing("a.txt", "")))
		ed.Decide(func(agentproto.Question) agentproto.Answer {
			return agentproto.Answer{Decision: agentproto.Deny, Feedback: feedback}
		})
		turn := ed.Ask(task.String())
		for range 2 {
			lsptest.Must[any](ed, agentproto.MethodCompact, args{"conversationId": turn.ConversationID})
			turn.Then("go on")
			wantIn(t, newestRequest(model).Messages[0].Text, "<summary>", task.String(), feedback)
		}
	}
}

func TestATaskThatCannotFitLosesItsMiddleAndNoShortRule(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{Settings: args{"models": args{llmtest.ModelID: args{"context_window": 16_000}}}})
	turn := ed.Ask("First words. " + strings.Repeat("filler ", 4500) + "Last words.").Then("Always use tabs.").Then("Thanks.")
	lsptest.Must[any](ed, agentproto.MethodCompact, args{"conversationId": turn.ConversationID})
	turn.Then("go on")
	wantIn(t, newestRequest(model).Messages[0].Text, "First words.", "[...]", "Last words.", "Always use tabs.")
}
