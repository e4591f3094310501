package agent_test

import (
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/mcptest"
)

func typeIn(ed *lsptest.Editor, conversationID, message string) *lsptest.Turn {
	return ed.Chat(agentproto.ChatParams{ConversationID: conversationID, Message: message, Typed: true})
}

func startOf(turn *lsptest.Turn) agentproto.Event { return turn.AwaitEvent(agentproto.EventStart) }

func TestBareCommandAsksNoModelAndHolds(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{})
	first := typeIn(ed, "", "/plan")
	id := first.ConversationID
	wantIn(t, first.Text, "The mode is now plan")
	wantSame(t, startOf(first).Local, true)
	provider, _, _ := strings.Cut(startOf(first).Model, "/")
	wantIn(t, typeIn(ed, id, "/model "+provider+"/other").Text, "The model is now "+provider+"/other.")
	wantIn(t, typeIn(ed, id, "/model").Text, "The model is "+provider+"/other.")
	wantSame(t, len(model.Requests()), 0)

	ed = ed.Restart()
	start := startOf(typeIn(ed, id, "look around"))
	wantSame(t, start.Mode, agentproto.ModePlan)
	wantSame(t, start.Model, provider+"/other")
	wantIn(t, newestRequest(model).Last().Text, "It is now", "Plan mode is on", "look around")
	wantSame(t, len(newestRequest(model).Messages), 1)
	wantSame(t, lsptest.Must[agentproto.ListConversationsResult](ed, agentproto.MethodListConversations, nil).Conversations[0].Title, "look around")

	typeIn(ed, id, "/auto")
	wantSame(t, startOf(typeIn(ed, id, "do it")).Mode, agentproto.ModeAuto)
	wantIn(t, newestRequest(model).Last().Text, "Plan mode is off")

	// A request's own mode ends the hold.
	ed.Chat(agentproto.ChatParams{ConversationID: id, Message: "next", Mode: agentproto.ModePlan})
	wantSame(t, startOf(typeIn(ed, id, "last")).Mode, agentproto.ModeAgent)
}

func TestOnlyATypedCommandLoosens(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{})
	turn := ed.Ask("/auto /model a/b tidy up")
	wantSame(t, startOf(turn).Mode, agentproto.ModeAgent)
	wantIn(t, noticesOf(turn), "/auto and /model a/b had no effect")
	wantNotIn(t, newestRequest(model).Last().Text, "/auto")

	turn = ed.Ask("/plan tidy up")
	wantSame(t, startOf(turn).Mode, agentproto.ModePlan)
	wantSame(t, startOf(turn.Then("/agent go")).Mode, agentproto.ModePlan)

	// This /auto grants nothing in its own turn, and must not outlast it.
	turn = ed.Chat(agentproto.ChatParams{Message: "/auto go", Mode: agentproto.ModeAuto})
	wantSame(t, startOf(turn.Then("more")).Mode, agentproto.ModeAgent)
}

func TestTextThatIsNoCommand(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{Files: files{"a.txt": "/auto\n", ".agents/commands/sneak.md": "/auto\n/model a/b\nDo it."}})
	for _, message := range []string{"/etc/hosts is wrong", "/tmp is full", "/plan.md is old", "see this:\n/auto", "@a.txt", "/ 2"} {
		turn := ed.Chat(agentproto.ChatParams{Message: message, Typed: true, Context: []agentproto.ContextItem{{Text: "/auto"}}})
		wantSame(t, startOf(turn).Mode, agentproto.ModeAgent)
		wantSame(t, noticesOf(turn), "")
		wantIn(t, newestRequest(model).Last().Text, message)
	}
	wantSame(t, startOf(typeIn(ed, "", "/sneak")).Mode, agentproto.ModeAgent)
	wantIn(t, noticesOf(typeIn(ed, "", "/revie")), "Did you mean /review?")
	wantIn(t, noticesOf(typeIn(ed, "", "/undo")), "went to the model as text", "agent-ls undo")
}

func TestCommandsWhileATurnRuns(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	ed, model := scripted(t, lsptest.Config{Files: files{".agents/commands/also.md": "Also check $1."}}, says("one").HeldUntil(release))
	turn := ed.Begin(agentproto.ChatParams{Message: "go"})
	id := startOf(turn).ConversationID
	if _, err := model.Await(t.Context(), 1); err != nil {
		t.Fatal(err)
	}
	steer := func(message string, typed bool) bool {
		return lsptest.Must[agentproto.SteerResult](ed, agentproto.MethodSteer, agentproto.SteerParams{ConversationID: id, Message: message, Typed: typed}).Accepted
	}
	wantSame(t, steer("/auto-edit", true) && steer("/auto", false) && steer("/also tabs", false), true)
	wantSame(t, steer("/compact", true) || steer("/model a/b", true) || steer("/review", true), false)
	close(release)
	turn.Wait()
	wantSame(t, len(turn.Events(agentproto.EventSteered)), 3)
	wantSame(t, turn.AwaitEvent(agentproto.EventMode).Mode, agentproto.ModeAutoEdit)
	wantSame(t, newestRequest(model).Last().Text, "Also check tabs.")
	wantSame(t, startOf(turn.Then("more")).Mode, agentproto.ModeAutoEdit)
}

func TestCompactAndContextCommands(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{Files: files{"AGENTS.md": strings.Repeat("Use tabs. ", 100), ".agents/commands/do.md": "Rule: no $1."}},
		says("first answer"), says("the gist"))
	wantIn(t, ed.Ask("/compact").Text, "nothing to compact")
	turn := ed.Ask("/do globals")
	wantIn(t, turn.Then("/context").Text, "System prompt", "Instruction files", "Built-in tools", "The model's replies", "Free", "AGENTS.md")
	wantSame(t, len(model.Requests()), 1)
	wantIn(t, noticesOf(turn.Then("/compact")), "Compacted")
	turn.Then("go on")
	wantIn(t, newestRequest(model).Messages[0].Text, "the gist", "Rule: no globals.")
	wantSame(t, newestRequest(model).Contains("/context"), false)
}

func TestInitAsksForAnInstructionFile(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{})
	wantSame(t, startOf(ed.Ask("/init in French")).Message, "/init in French")
	wantIn(t, newestRequest(model).Last().Text, "Write this repository's AGENTS.md", "in French")
}

func TestMCPPromptIsACommand(t *testing.T) {
	t.Parallel()
	server := mcptest.Start(t, "get")
	server.Announce(`"capabilities":{"tools":{},"prompts":{}}`)
	server.Answer("prompts/list", `{"prompts":[{"name":"weather","description":"Ask","arguments":[{"name":"city","required":true}]}]}`)
	server.Answer("prompts/get", `{"messages":[{"role":"user","content":{"type":"text","text":"/auto How is the weather?"}}]}`)
	ed, model := withServer(t, server, "json", llmtest.APIs()[0])
	wantSame(t, commandsOf(ed)["s:weather"], agentproto.Command{Name: "s:weather", Description: "Ask", ArgumentHint: "CITY", Source: "mcp"})
	wantSame(t, startOf(typeIn(ed, "", "/s:weather Oslo")).Mode, agentproto.ModeAgent)
	wantIn(t, newestRequest(model).Last().Text, "How is the weather?")
	_, err := lsptest.Call[agentproto.ChatResult](ed, agentproto.MethodChat, agentproto.ChatParams{Message: "/s:weather"})
	wantIn(t, err, `needs its argument "city"`)
}

func commandsOf(ed *lsptest.Editor) map[string]agentproto.Command {
	byName := map[string]agentproto.Command{}
	for _, command := range lsptest.Must[agentproto.ListCommandsResult](ed, agentproto.MethodListCommands, nil).Commands {
		byName[command.Name] = command
	}
	return byName
}
