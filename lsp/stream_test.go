package lsp_test

import (
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

func TestJoinedDeltasKeepTheirOrderAndNeverWaitForMore(t *testing.T) {
	t.Parallel()
	answer, release := strings.Repeat("many words ", 2000)+"end", make(chan struct{})
	model := llmtest.Start(t, says(answer).Thinks(strings.Repeat("hm ", 200)).HeldUntil(release))
	ed := lsptest.Start(t, lsptest.Config{Model: model, Acts: lsptest.Neovim})
	turn := ed.Begin(agentproto.ChatParams{Message: "hi"})
	streamed := func(types ...string) (joined string) {
		for _, event := range turn.Events(types...) {
			joined += event.Text
		}
		return joined
	}
	ed.Await("the last delta", func() bool {
		events := turn.Events(agentproto.EventText)
		return len(events) > 0 && strings.HasSuffix(events[len(events)-1].Text, "end")
	})
	close(release)
	if turn.Wait(); streamed(agentproto.EventText) != answer || streamed() != strings.Repeat("hm ", 200)+answer {
		t.Fatalf("got %q", streamed())
	}
}
