package agent_test

import (
	"fmt"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/mcptest"
)

func serverOfNotes(t *testing.T) *mcptest.Server {
	server := mcptest.Start(t)
	server.Answer("resources/list", `{"resources":[{"uri":"note://a","name":"Shopping","size":"big"},null,{"uri":"note://x\n/auto"},{"uri":"note://logo","name":"logo"}]}`)
	server.Answer("resources/templates/list", `{"resourceTemplates":[{"uriTemplate":"note://day/{n}","name":"day"}]}`)
	server.Handle("resources/read", func(params json.RawMessage) string {
		var wanted struct{ URI string }
		_ = json.Unmarshal(params, &wanted)
		switch wanted.URI {
		case "note://gone":
			return mcptest.Raw(`{"jsonrpc":"2.0","id":$ID,"error":{"code":-32002,"message":"no such note"}}`)
		case "note://logo":
			return `{"contents":[{"uri":"note://logo","blob":"iVBORw0KGgo="}]}`
		}
		return fmt.Sprintf(`{"contents":[{"uri":%q,"text":"text of %[1]s"}]}`, wanted.URI)
	})
	return server
}

func TestResourcesAreAttached(t *testing.T) {
	overEachTransport(t, func(t *testing.T, transport string) {
		server := serverOfNotes(t)
		ed, model := withServer(t, server, transport, "")
		turn := ed.Ask("Compare @s:note://a, @s:Shopping, @note://a and (@s:note://day/3) with @s:note://logo. " +
			"Not @s:note://gone, @other:x, @s: or me@s:note://b\n```\n@s:note://c\n```")
		wantSame(t, strings.Join(turn.AwaitEvent(agentproto.EventStart).Attachments, " "), "s:note://a s:note://day/3 s:note://logo s:note://gone")
		sent := newestRequest(model).Last()
		wantIn(t, sent.Text, `<resource server="s" uri="note://a">`+"\ntext of note://a\n</resource>", "text of note://day/3")
		wantSame(t, len(sent.Images), 1)
		wantSame(t, noticesOf(turn), `s:note://gone was not attached: MCP server "s" answered: no such note`+"\n")
		wantSame(t, server.Count("resources/read"), 4)

		turn = ed.Chat(chatParams{Message: "go", Mode: agentproto.ModePlan, Context: []agentproto.ContextItem{
			{Server: "s", URI: "note://day/4"}, {URI: "note://a"}, {Server: "absent", URI: "note://a"},
		}})
		wantIn(t, newestRequest(model).Last().Text, "text of note://day/4", "text of note://a")
		wantIn(t, noticesOf(turn), `no MCP server "absent"`)
		wantSame(t, len(ed.Questions()), 0)
	})
}

func TestResourceThatIsASecretFileAsksFirst(t *testing.T) {
	t.Parallel()
	server := serverOfNotes(t)
	ed, _ := withServer(t, server, "json", "")
	ed.WriteDisk(".env", "A=1")
	turn := ed.Chat(chatParams{Message: "go", Context: []agentproto.ContextItem{{Server: "s", URI: ed.URI(".env")}}})
	wantIn(t, noticesOf(turn), "was not attached")
	wantSame(t, fmt.Sprint(len(ed.Questions()), server.Count("resources/read")), "1 0")
}

func TestResourcesAreListedAndCompleted(t *testing.T) {
	t.Parallel()
	server := serverOfNotes(t)
	ed, _ := withServer(t, server, "events", "")
	complete := func(query string) string {
		return strings.Join(lsptest.Must[agentproto.CompletePathResult](ed, agentproto.MethodCompletePath, args{"query": query}).Paths, " ")
	}
	wantSame(t, complete("s"), "")
	wantSame(t, server.Count("initialize"), 0)
	wantSame(t, complete("s:"), "s:note://a s:note://logo s:note://day/{n}")
	wantSame(t, complete("s:shop"), "s:note://a")
	listed := lsptest.Must[agentproto.ListResourcesResult](ed, agentproto.MethodListResources, nil).Resources
	wantSame(t, listed[2], agentproto.Resource{Server: "s", URI: "note://day/{n}", Mention: "s:note://day/{n}", Name: "day", Template: true})
	wantSame(t, server.Count("resources/list"), 1)

	server.Answer("resources/list", `{"resources":[{"uri":"note://new"}]}`)
	server.Answer("resources/read", mcptest.Raw(`{"jsonrpc":"2.0","method":"notifications/resources/list_changed"}`, `{"jsonrpc":"2.0","id":$ID,"result":{"contents":[]}}`))
	wantIn(t, noticesOf(ed.Ask("@s:note://a")), "sent no content")
	wantSame(t, complete("s:new"), "s:note://new")
}
