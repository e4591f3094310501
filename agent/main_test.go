package agent_test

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
