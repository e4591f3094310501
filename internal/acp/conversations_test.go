package acp_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"agent-ls/internal/acp"
	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/mcptest"
)

type listed struct{ SessionID, Cwd, Title string }

func (c *client) list(params object) []listed {
	c.Helper()
	var answer struct{ Sessions []listed }
	c.must(c.call("session/list", params, &answer))
	return answer.Sessions
}

func TestAConversationIsListedLoadedAndUndoneAfterARestart(t *testing.T) {
	c := start(t, zed, todo, swaps("todo.txt", "milk", "tea"), llmtest.Says("Swapped."), done)
	if before := c.list(object{"cwd": c.root}); len(before) > 0 {
		t.Errorf("a conversation with no message is listed: %v", before)
	}
	c.say("tea, please")
	c.connect(nil)
	if got := c.list(object{"cwd": c.root}); !slices.Equal(got, []listed{{c.id, c.root, "tea, please"}}) {
		t.Fatalf("the list is %v", got)
	}
	c.updates = nil
	c.open("session/load", nil)
	if said, answer := c.text("user_message_chunk"), c.text("agent_message_chunk"); said != "tea, please" || answer != "Swapped." {
		t.Errorf("the replay has %q and %q", said, answer)
	}
	c.await("tool_call_update", `"diff"`)
	c.say("/undo")
	c.wantDisk("todo.txt", "milk\neggs\n")
	c.say("thanks")
	if !c.model.Requests()[2].Contains("Swapped.") {
		t.Error("the model does not know the earlier turn")
	}
}

func TestConversationsAreSharedWithTheLanguageServer(t *testing.T) {
	c := start(t, zed, nil, llmtest.Says("From ACP."), llmtest.Says("From LSP."))
	c.say("hello")
	editor := lsptest.Start(t, lsptest.Config{Root: c.root, Home: c.home})
	lsptest.Must[agentproto.ChatResult](editor, agentproto.MethodChat, object{"conversationId": c.id, "message": "again"})
	c.locked(func() { c.updates = nil })
	c.open("session/load", nil)
	c.wantParts(c.text("agent_message_chunk"), "From ACP.", "From LSP.")
}

func TestResumeCloseAndDelete(t *testing.T) {
	c := start(t, noFiles, nil, done, done)
	c.say("hello")
	c.must(c.call("session/close", nil, nil))
	_, err := c.try("anyone?")
	c.wantError(err, "is not open")
	c.open("session/resume", nil)
	if replayed := c.text("agent_message_chunk"); replayed != "" {
		t.Errorf("resume replayed %q", replayed)
	}
	c.say("again")
	if all := c.list(nil); len(all) != 1 {
		t.Errorf("the list of all folders is %v", all)
	}
	for range 2 {
		c.must(c.call("session/delete", nil, nil))
	}
	if left := c.list(object{"cwd": c.root}); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
	c.wantError(c.call("session/load", object{"cwd": c.root}, nil), "conversation")
}

func TestUndoStaysInItsConversation(t *testing.T) {
	c := start(t, zed, todo, swaps("todo.txt", "milk", "tea"), done)
	c.say("go")
	c.open("session/new", nil)
	c.wantParts(c.say("/undo")+c.say("/undo force"), "othing to undo")
	c.wantDisk("todo.txt", "tea\neggs\n")
}

func TestASecondConversationWorksWhileTheFirstWaitsAtAQuestion(t *testing.T) {
	c := start(t, zed, files{"a.txt": "milk\n", "b.txt": "milk\n"}, swaps("a.txt", "milk", "tea"), swaps("b.txt", "milk", "jam"), done, done)
	c.typeInto("a.txt", "milk\nunsaved\n")
	c.typeInto("b.txt", "milk\nunsaved\n")
	first := c.id
	c.open("session/new", nil)
	c.onQuestion = func(question) object {
		if _, err := c.try("/auto-edit second"); err != nil {
			c.Error(err)
		}
		return selected("allow")
	}
	c.must(c.call("session/prompt", object{"sessionId": first, "prompt": []object{{"type": "text", "text": "first"}}}, nil))
	c.wantShown("a.txt", "tea\nunsaved\n")
	c.wantShown("b.txt", "jam\nunsaved\n")
}

func TestModesAreSetByEitherMenuOrByACommand(t *testing.T) {
	c := prepare(t, zed, todo, swaps("todo.txt", "milk", "tea"), done, swaps("todo.txt", "milk", "tea"), done, done)
	c.connect(nil)
	if modes := c.open("session/new", nil).Modes; modes.CurrentModeID != "agent" || len(modes.AvailableModes) != len(agentproto.Modes()) {
		t.Errorf("the modes are %+v", modes)
	}
	c.must(c.call("session/set_mode", object{"modeId": "plan"}, nil))
	c.say("go")
	c.wantDisk("todo.txt", "milk\neggs\n")
	c.must(c.call("session/set_config_option", object{"configId": "mode", "value": agentproto.ModeAutoEdit}, nil))
	c.say("go")
	c.wantDisk("todo.txt", "tea\neggs\n")
	c.say("/plan think")
	if mode := c.await("current_mode_update", "").CurrentModeID; mode != "plan" || len(c.questions) > 0 {
		t.Errorf("the mode is %q, after %d questions", mode, len(c.questions))
	}
	c.wantError(c.call("session/set_mode", object{"modeId": "reckless"}, nil), "reckless")
	c.connect(nil)
	if mode := c.open("session/load", nil).Modes.CurrentModeID; mode != "plan" {
		t.Errorf("the conversation was loaded in the mode %q", mode)
	}
}

func TestAChangeOfModeSettlesAWaitingQuestion(t *testing.T) {
	c := start(t, zed, todo, swaps("todo.txt", "milk", "tea"), done)
	ended := make(chan struct{})
	defer close(ended)
	c.onQuestion = func(question) object {
		_ = c.call("session/set_mode", object{"modeId": "auto"}, nil)
		<-ended
		return selected("deny")
	}
	c.say("go")
	c.wantDisk("todo.txt", "tea\neggs\n")
}

func TestModelsAreOfferedAndChosen(t *testing.T) {
	c := prepare(t, noFiles, nil, done)
	c.model.SetModels(llmtest.Model{ID: "scripted", ContextWindow: 200000}, llmtest.Model{ID: "other", ContextWindow: 100000})
	c.connect(nil)
	menu := c.open("session/new", nil).ConfigOptions[1]
	if len(menu.Options) < 2 {
		menu = c.await("config_option_update", "").ConfigOptions[1]
	}
	if menu.ID != "model" || menu.CurrentValue != llmtest.ModelID || len(menu.Options) != 2 {
		t.Errorf("the menu is %+v", menu)
	}
	c.must(c.call("session/set_config_option", object{"configId": "model", "value": "test/other"}, nil))
	c.say("go")
	if model := c.model.Requests()[0].Model; model != "other" {
		t.Errorf("the request went to %q", model)
	}
}

func TestCommandsAreAnnouncedAndRun(t *testing.T) {
	c := start(t, noFiles, files{".agents/commands/greet.md": "Greet $ARGUMENTS warmly."}, done)
	c.wantParts(fmt.Sprint(c.await("available_commands_update", "").AvailableCommands), "{undo}", "{redo}", "{compact}", "{greet}")
	// Zed can miss the first list.
	c.locked(func() {
		first := slices.IndexFunc(c.updates, func(u update) bool { return u.AvailableCommands != nil })
		c.updates = c.updates[first+1:]
	})
	c.await("available_commands_update", "")
	c.say("/greet Ada")
	c.wantParts(c.model.Requests()[0].Last().Text, "Greet Ada warmly.")
}

func TestTheClientsMCPServersAreUsed(t *testing.T) {
	c := prepare(t, noFiles, nil, llmtest.Calls("mcp_local_ping", nil).Calls("mcp_web_pong", nil), done)
	program, web := mcptest.Start(t, "ping"), mcptest.Start(t, "pong")
	stdio, env := program.Settings("stdio"), []object{}
	for name, value := range stdio["env"].(map[string]string) {
		env = append(env, object{"name": name, "value": value})
	}
	c.connect(nil)
	c.open("session/new", object{"mcpServers": []object{
		{"name": "local", "command": stdio["command"].([]string)[0], "args": []string{}, "env": env},
		{"name": "web", "type": "http", "url": web.Settings("json")["url"], "headers": []object{}},
	}})
	if answer := c.say("go"); answer != "Done." || program.Count("tools/call") != 1 || web.Count("tools/call") != 1 {
		t.Errorf("the answer is %q, and the model was told %q", answer, c.results())
	}
}

// This test has its own framing, as the fake client shares the server's.
func TestEachLineIsAnsweredInOrderAndABadOneCostsOnlyItself(t *testing.T) {
	c := prepare(t, noFiles, nil)
	serverIn, toServer := io.Pipe()
	fromServer, serverOut := io.Pipe()
	ended := make(chan error)
	go func() {
		ended <- acp.Serve(context.Background(), serverIn, serverOut, acp.Options{Environ: c.environ()})
	}()
	lines := bufio.NewScanner(fromServer)
	for _, exchange := range [][2]string{
		{`"id":1,"method":"session/new","params":{}`, "Send initialize first"},
		{`"id":"a","method":"initialize","params":{"protocolVersion":2}`, `"protocolVersion":1`},
		{`"id":2,"method":`, "-32700"},
		{`"id":3,"method":"terminal/create"`, "-32601"},
		{`"id":4,"method":"session/new","params":{"cwd":"relative"}`, "absolute path"},
		{`"id":5,"method":"session/prompt","params":{"sessionId":7}`, "-32602"},
		{fmt.Sprintf(`"id":6,"method":"session/load","params":{"cwd":%q,"sessionId":"../x"}`, c.root), "-32002"},
		// Zed drops an update that comes before this answer.
		{fmt.Sprintf(`"id":7,"method":"session/new","params":{"cwd":%q}`, c.root), `"id":7`},
	} {
		fmt.Fprintf(toServer, "\n{\"jsonrpc\":\"2.0\",%s}\r\n", exchange[0])
		if !lines.Scan() || !strings.Contains(lines.Text(), exchange[1]) {
			t.Errorf("%s was answered with %s, want %s", exchange[0], lines.Text(), exchange[1])
		}
	}
	lines.Scan()
	c.wantParts(lines.Text(), "session/update")
	_ = toServer.Close()
	go func() { _, _ = io.Copy(io.Discard, fromServer) }()
	c.must(<-ended)
	_ = serverOut.Close()
}

func TestAnEffortIsOfferedWhereTheModelHasOneAndSurvivesALoad(t *testing.T) {
	c := prepare(t, noFiles, nil, done)
	c.model.SetModels(llmtest.Model{ID: "scripted", ContextWindow: 200000}, llmtest.Model{ID: "claude-opus-4-6", ContextWindow: 200000})
	c.connect(nil)
	if len(c.open("session/new", nil).ConfigOptions[1].Options) < 2 {
		c.await("config_option_update", "")
	}
	c.must(c.call("session/set_config_option", object{"configId": "model", "value": "test/claude-opus-4-6"}, nil))
	c.wantError(c.call("session/set_config_option", object{"configId": "effort", "value": "heroic"}, nil), "heroic")
	c.must(c.call("session/set_config_option", object{"configId": "effort", "value": "low"}, nil))
	c.say("go")
	c.wantParts(string(c.model.Requests()[0].Raw), `"effort":"low"`)
	if menus := c.open("session/load", nil).ConfigOptions; menus[len(menus)-1].CurrentValue != "low" {
		t.Errorf("the menus are %+v", menus)
	}
}
