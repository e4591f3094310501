package agent_test

import (
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm/llmtest"
	"agent-ls/internal/lsptest"
	"agent-ls/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type (
	args  = lsptest.Args
	files = lsptest.Files
)

var (
	says  = llmtest.Says
	calls = llmtest.Calls

	// asking is a client with a plugin that only shows questions.
	asking = agentproto.ClientFlags{Approve: true}
)

func swap(path, from, to string) args {
	return args{"path": path, "edits": []args{{"old_text": from, "new_text": to}}}
}

func wantIn(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Fatalf("%q is missing from:\n%s", part, got)
		}
	}
}

func wantNotIn(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(got, part) {
			t.Fatalf("%q must not be in:\n%s", part, got)
		}
	}
}
