package session_test

import (
	"errors"
	"fmt"
	"testing"

	"agent-ls/internal/json"
	"agent-ls/internal/mcp"
	"agent-ls/internal/session"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/mcptest"
)

func sessionWithPrompts(t *testing.T) (*session.Session, *mcptest.Server, *llmtest.Server) {
	server, other, model := mcptest.Start(t), mcptest.Start(t), llmtest.Start(t)
	server.Answer("prompts/list", `{"prompts":[{"name":"code review","description":"Reviews\ncode","arguments":`+
		`[{"name":"file","required":true},{"name":"focus","description":"What to look at"}]},{"name":"hello"},{"name":7},{"name":"both"}]}`)
	server.Handle("prompts/get", func(params json.RawMessage) string {
		return fmt.Sprintf(`{"messages":[{"role":"user","content":{"type":"text","text":%q}}]}`, params)
	})
	other.Answer("prompts/list", `{"prompts":[{"name":"both"}]}`)
	settings := model.Settings(llmtest.Chat)
	settings["mcp"] = lsptest.Args{"a": server.Settings("stdio"), "b": other.Settings("events"), "gone": lsptest.Args{"command": []string{"no-such-server"}}}

	f := &frontend{}
	f.session = must(session.New(t.Context(), session.Options{Frontend: f, Buffers: f, Environ: []string{"HOME=" + t.TempDir()}}))
	t.Cleanup(f.session.Close)
	f.session.SetFolders([]string{t.TempDir()}, must(json.Marshal(settings)))
	return f.session, server, model
}

func TestMCPPromptsAreListedAndFilledFromWords(t *testing.T) {
	s, _, _ := sessionWithPrompts(t)
	var listed string
	for _, prompt := range s.MCPPrompts(t.Context()) {
		listed += fmt.Sprintf("%s(%s)%s; ", prompt.Name, prompt.Usage(), prompt.Description)
	}
	if want := "a:code-review(FILE [FOCUS])Reviews code; a:hello(); a:both(); b:both(); "; listed != want {
		t.Errorf("got %q, want %q", listed, want)
	}
	for _, c := range []struct{ name, words, want string }{
		{"a:code-review", "a.go", `{"arguments":{"file":"a.go"},"name":"code review"}`},
		{"a:code-review", " a.go don't  miss\nx=1 ", `{"file":"a.go","focus":"don't  miss\nx=1"}`},
		{"a:code-review", `"my file.go" 'the errors'`, `{"file":"my file.go","focus":"the errors"}`},
		{"a:code-review", `Focus="the errors" my file.go`, `{"file":"my file.go","focus":"the errors"}`},
		{"a:code-review", `file=a focus=b and be brief`, `"name":"code review"}` + "\n\nand be brief"},
		{"hello", "in French", `{"name":"hello"}` + "\n\nin French"},
		{"a:code-review", "focus=x", `needs its argument "file". Write: /a:code-review FILE [FOCUS]`},
		{"both", "", "/a:both, /b:both"},
		{"b:both", "", "/b:both failed: Unknown method"},
		{"gone:x", "", "is not on the PATH"},
	} {
		req, err := s.ExpandMCPPrompt(t.Context(), c.name, c.words)
		lsptest.WantIn(t, fmt.Sprint(req.Message, " ", err), c.want)
	}
	if _, err := s.ExpandMCPPrompt(t.Context(), "a:absent", ""); !errors.Is(err, mcp.ErrNoPrompt) {
		t.Errorf("got %v", err)
	}
}

func TestMCPPromptReachesTheModelAsOneMessage(t *testing.T) {
	s, server, model := sessionWithPrompts(t)
	server.Answer("prompts/get", `{"messages":[{"role":"user","content":{"type":"resource","resource":{"uri":"x:1","text":"one"}}},`+
		`{"role":"assistant","content":{"type":"text","text":"two"}},{"role":"user","content":{"type":"chart"}},`+
		`{"role":"user","content":{"type":"image","data":"iVBORw0KGgo="}}]}`)
	model.Script(llmtest.Says("Done."))
	job := s.StartJob(t.Context(), nil)
	defer job.End()
	must(job.Chat(must(s.ExpandMCPPrompt(t.Context(), "a:hello", ""))))
	sent := model.Requests()[0].Messages
	lsptest.WantIn(t, sent[0].Text, "[Resource x:1]\none\n[assistant]\ntwo\n[user]\n[Content of type \"chart\"")
	if len(sent) != 1 || len(sent[0].Images) != 1 {
		t.Errorf("got %+v", sent)
	}
}
