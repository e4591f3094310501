package agent_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/lsptest"
)

func TestEventsSayWhatTheyMean(t *testing.T) {
	t.Parallel()
	ed, _ := scripted(t, lsptest.Config{Files: files{"a.txt": "one\n", "b.txt": ""}},
		calls("file_read", args{"path": "a.txt"}).Calls("file_search", args{"pattern": "one"}).Calls("file_edit", swap("a.txt", "one", "two")).
			Calls("file_move", args{"from": "a.txt", "to": "c.txt"}).Calls("file_delete", args{"path": "b.txt"}))
	ed.Decide(func(question agentproto.Question) agentproto.Answer {
		if question.Kind == agentproto.KindDelete {
			return agentproto.Answer{Decision: agentproto.Deny}
		}
		return agentproto.Answer{Decision: agentproto.Allow}
	})
	turn := ed.Ask("go")

	var got []string
	for _, call := range turn.Events(agentproto.EventToolCall) {
		got = append(got, string(call.Kind))
		for _, location := range call.Locations {
			got = append(got, path.Base(location.URI))
		}
	}
	wantSame(t, strings.Join(got, " "), "read a.txt search ws edit a.txt move a.txt c.txt delete b.txt")
	denied := turn.Results()[4]
	wantSame(t, denied.Summary, "You denied this call")
	wantIn(t, denied.Message, "Do not try it again")
}

func TestALastingWarningShowsOnceInAConversation(t *testing.T) {
	t.Parallel()
	ed, _ := scripted(t, lsptest.Config{Settings: args{"mcp": args{"gone": args{"command": []string{os.DevNull}}}}})
	first := ed.Ask("one")
	wantSame(t, first.AwaitEvent(agentproto.EventNotice).Code, agentproto.NoticeMCP)
	wantSame(t, len(first.Then("two").Events(agentproto.EventNotice)), 0)
	wantSame(t, len(ed.Ask("another conversation").Events(agentproto.EventNotice)), 1)
}

func TestChangedSettingsLeaveARunningTurnItsMCPServers(t *testing.T) {
	t.Parallel()
	server := sdk.NewServer(&sdk.Implementation{Name: "notes"}, nil)
	server.AddTool(&sdk.Tool{Name: "list", InputSchema: args{"type": "object"}}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "milk"}}}, nil
	})
	remote := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(remote.Close)
	ed, _ := scripted(t, lsptest.Config{Settings: args{"mcp": args{"notes": args{"url": remote.URL}}}},
		calls("mcp_notes_list", args{"n": 1}), calls("mcp_notes_list", args{"n": 2}))
	ed.Decide(func(agentproto.Question) agentproto.Answer {
		ed.Notify("workspace/didChangeConfiguration", args{"settings": args{"agent-ls": args{"mcp": args{"more": args{"url": remote.URL}}}}})
		return agentproto.Answer{Decision: agentproto.Allow}
	})
	wantSame(t, outcomes(ed.Ask("go")), "ok ok")
}
