package lsp_test

import (
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type (
	args  = lsptest.Args
	files = lsptest.Files
)

var (
	swap      = lsptest.Swap
	wantIn    = lsptest.WantIn
	wantNotIn = lsptest.WantNotIn
	says      = llmtest.Says
	calls     = llmtest.Calls

	// asking is a client with a plugin that only shows questions.
	asking = agentproto.ClientFlags{Approve: true}
)

func TestEditKeepsUnsavedTyping(t *testing.T) {
	for _, api := range llmtest.APIs() {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			model := llmtest.Start(t, calls("file_read", args{"path": "todo.txt"}), calls("file_edit", swap("todo.txt", "milk", "tea")), says("Swapped."))
			ed := lsptest.Start(t, lsptest.Config{Model: model, API: api, Flags: asking, Files: files{"todo.txt": "milk\n"}})
			ed.Always(agentproto.Allow)
			ed.Open("todo.txt")
			ed.Append("todo.txt", "bread\n")

			turn := ed.Ask("swap milk for tea")

			wantIn(t, model.Requests()[1].Results()[0].Text, "bread")
			wantIn(t, ed.Questions()[0].Changes[0].Diff, "-milk\n+tea\n")
			wantIn(t, turn.Text, "Swapped.")
			wantNotIn(t, turn.Changes[0].Diff, "+bread")
			ed.WantBuffer("todo.txt", "tea\nbread\n")
			ed.WantDisk("todo.txt", "milk\n")
		})
	}
}
