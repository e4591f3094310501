package lsp_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

func ownSettings(ed *lsptest.Editor) string {
	return filepath.Join(ed.Home, ".config", "agent-ls", "config.toml")
}

func TestEachSourceOverridesTheOneBefore(t *testing.T) {
	t.Parallel()
	model := llmtest.Start(t)
	model.Handle(func(llmtest.Request) llmtest.Step { return says("Hi.") })
	ed := lsptest.Start(t, lsptest.Config{Model: model, Settings: args{"prompt": args{"runtime": "from options", "tools": "from options"}}})
	ed.WriteDisk(ownSettings(ed), "[prompt]\nidentity = 'from the file'\nruntime = 'overridden'\n")
	ed.Notify("workspace/didChangeConfiguration", args{"settings": args{"agent-ls": args{"prompt": args{"tools": "from a change"}}}})
	for _, foreign := range []any{nil, []any{}, args{"gopls": args{}}} {
		ed.Notify("workspace/didChangeConfiguration", args{"settings": foreign})
	}
	ed.Ask("hi")
	wantIn(t, model.Requests()[0].System, "Identity\n\nfrom the file", "Runtime\n\nfrom options", "Tools\n\nfrom a change")

	wantIn(t, fmt.Sprintf("%+v", statusOf(ed)), "Version:test Model:"+llmtest.ModelID, "Problems:[]")
	wantIn(t, fmt.Sprint(lsptest.Must[agentproto.ListModelsResult](ed, agentproto.MethodListModels, nil).Models), "{"+llmtest.ModelID+" true []}")
}

func TestRepositoryCanOnlyRestrict(t *testing.T) {
	t.Parallel()
	ed := lsptest.Start(t, lsptest.Config{Flags: asking, Files: files{
		"prod.yml": "", ".agent-ls.toml": "secrets = ['prod.yml']\nmodel = 'x/y'\n[approval]\nauto = 'high'\n[mcp.x]\ncommand = ['touch', 'ran']\n",
	}})
	wantIn(t, ed.AwaitMessage("approval.auto"), ".agent-ls.toml:4")
	status := lsptest.Must[agentproto.Status](ed, agentproto.MethodStatus, args{"checkMcp": true})
	wantIn(t, strings.Join(status.Problems, "\n"), ".agent-ls.toml:2: model", "mcp")
	wantNotIn(t, status.Model, "x/y")
	wantIn(t, ed.Tool("file_read", args{"path": "prod.yml"}).Code, agentproto.CodeDenied)
	wantIn(t, ed.Tool("file_write", args{"path": "ran", "content": ""}).Code, agentproto.CodeDenied)
	ed.WantDisk("ran", "(absent)")
}

func TestBrokenSettingsStopTheAgentUntilTheyAreFixed(t *testing.T) {
	t.Parallel()
	ed := lsptest.Start(t, lsptest.Config{Model: llmtest.Start(t, says("Hi."))})
	ed.WriteDisk(ownSettings(ed), "max_steps = 3\n[approval]\ndeny = ['change'\n")
	wantIn(t, fmt.Sprint(ed.Begin(agentproto.ChatParams{Message: "hi"}).Wait().Err), "config.toml:")
	wantIn(t, ed.Tool("directory_create", args{"path": "x"}).Message, "config.toml:")

	ed.WriteDisk(ownSettings(ed), "max_step = 3\n[approval]\ndeny = ['change']\n")
	wantIn(t, ed.Ask("hi").Text, "Hi.")
	wantIn(t, ed.Tool("directory_create", args{"path": "x"}).Code, agentproto.CodeDenied)
	wantIn(t, ed.AwaitMessage("max_step"), "config.toml:1")
}

func TestKeyAloneIsEnoughToStart(t *testing.T) {
	t.Parallel()
	model := llmtest.Start(t, says("Hi."))
	model.RequireKey(llmtest.Key)
	ed := lsptest.Start(t, lsptest.Config{Environ: []string{"ANTHROPIC_API_KEY=" + llmtest.Key, "ANTHROPIC_BASE_URL=" + model.URL}})
	wantIn(t, ed.Ask("hi").AwaitEvent(agentproto.EventStart).Model, "anthropic/")
}
