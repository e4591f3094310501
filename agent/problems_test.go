package agent_test

import (
	"path/filepath"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

func TestDenyRuleThatNamesNoToolStopsTheAgent(t *testing.T) {
	t.Parallel()
	for rule, advice := range map[string]string{
		"shel_run:rm *": "did you mean shell_run?",
		"Shell_Run":     "did you mean shell_run?",
		"chnage:src/**": "did you mean change?",
		"bash:rm *":     "'agent-ls tool' lists them",
		"fiel_*":        "'agent-ls tool' lists them",
		"mcp":           "'agent-ls tool' lists them",
	} {
		model := llmtest.Start(t)
		settings := "# Ours\n[approval]\ndeny = ['file_delete', '" + rule + "']\n"
		ed := lsptest.Start(t, lsptest.Config{Model: model, Files: lsptest.Files{".agent-ls.toml": settings}})
		problem := filepath.Join(ed.Root, ".agent-ls.toml") + ":3: approval.deny: item 2 names no tool; " + advice
		ed.AwaitMessage(problem)
		lsptest.WantIn(t, ed.Begin(agentproto.ChatParams{Message: "Go."}).Wait().Err, "Fix this setting first", problem)
	}
}

func TestDenyRuleMayNameToolsGroupsAndMCPTools(t *testing.T) {
	t.Parallel()
	rules := []string{
		"shell_run:rm *", "shell-run:git push *", "shell_network", "shell_unsandboxed", "change:gen/**", "file_list",
		"directory_*", "code_rename", "mcp_notes_delete", "mcp-notes-*", "mcp*", "*_purge",
	}
	ed := lsptest.Start(t, lsptest.Config{
		Model:    llmtest.Start(t, llmtest.Says("Done.")),
		Settings: lsptest.Args{"approval": lsptest.Args{"deny": rules}},
	})
	wantSame(t, ed.Ask("Go.").Text, "Done.")
}

func TestNeedsSetupOnlyWithoutAnyProvider(t *testing.T) {
	t.Parallel()
	for environ, want := range map[string]bool{"UNRELATED=1": true, "GROQ_API_KEY=gsk-0123456789": false} {
		// With an empty PATH, an Ollama on this machine is not found.
		ed := lsptest.Start(t, lsptest.Config{Environ: []string{"PATH=", environ}})
		failure := ed.Begin(agentproto.ChatParams{Message: "Go."}).Failure()
		wantSame(t, failure.Reason, "noModel")
		wantSame(t, failure.NeedsSetup, want)
	}
}

func TestListingNamesTheProviderThatFailed(t *testing.T) {
	t.Parallel()
	model := llmtest.Start(t)
	model.RequireKey("another")
	ed := lsptest.Start(t, lsptest.Config{Model: model, Environ: []string{"PATH="}})
	listed := lsptest.Must[agentproto.ListModelsResult](ed, agentproto.MethodListModels, nil)
	lsptest.WantIn(t, listed.ProblemsByProvider["test"], "refused the key")
}

func TestCommandHasALocationOnlyInAFolderOfItsOwn(t *testing.T) {
	t.Parallel()
	step := llmtest.Calls("shell_run", lsptest.Args{"command": "true"}).Calls("shell_run", lsptest.Args{"command": "true", "cwd": "sub"})
	ed := lsptest.Start(t, lsptest.Config{
		Model: llmtest.Start(t, step, llmtest.Says("Done.")), Files: lsptest.Files{"sub/a.txt": ""},
		Flags: agentproto.ClientFlags{Approve: true},
	})
	ed.Always(agentproto.Allow)
	calls := ed.Ask("Go.").Events(agentproto.EventToolCall)
	wantSame(t, len(calls[0].Locations), 0)
	wantSame(t, calls[1].Locations[0].URI, ed.URI("sub"))
}
