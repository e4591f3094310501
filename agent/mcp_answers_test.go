package agent_test

import (
	"net/http"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/mcptest"
)

func overEachTransport(t *testing.T, test func(t *testing.T, transport string)) {
	t.Parallel()
	for _, transport := range mcptest.Transports() {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			test(t, transport)
		})
	}
}

// withServer starts an editor whose MCP server "s" may be called unasked.
func withServer(t *testing.T, server *mcptest.Server, transport, api string, steps ...llmtest.Step) (*lsptest.Editor, *llmtest.Server) {
	return scripted(t, lsptest.Config{API: api, Settings: args{
		"mcp": args{"s": server.Settings(transport)}, "approval": args{"allow": []string{"mcp_*"}},
	}}, steps...)
}

func problemsOf(ed *lsptest.Editor) string {
	return strings.Join(lsptest.Must[agentproto.Status](ed, agentproto.MethodStatus, args{"checkMcp": true}).Problems, "\n")
}

func TestModelGetsAllThatAnMCPAnswerSays(t *testing.T) {
	const hello = `{"type":"text","text":"hello"}`
	cases := []struct{ answer, want string }{
		{`{"content":[` + hello + `],"structuredContent":{"id":9007199254740993}}`, "hello\n" + `{"id":9007199254740993}`},
		{`{"content":[{"type":"text","text":"{\"b\": 2.0,\n \"a\": \"\\u00e9\"}"}],"structuredContent":{"a":"é","b":2}}`, "{\"b\": 2.0,\n \"a\": \"\\u00e9\"}"},
		{`{"content":[{"type":"text","text":"Got {\"a\": 1}."}],"structuredContent":{"a":1}}`, `Got {"a": 1}.`},
		{`{"content":[{"type":"text","text":"{\"a\":1}"}],"structuredContent":{"a":1,"b":2}}`, `{"a":1}` + "\n" + `{"a":1,"b":2}`},
		{`{"content":[` + hello + `],"structuredContent":{"result":"hello"}}`, "hello"},
		{`{"content":[` + hello + `,{"type":"text","text":"3"}],"structuredContent":{"result":["hello",3]}}`, "hello\n3"},
		{`{"content":[` + hello + `],"structuredContent":null}`, "hello"},
		{`{"structuredContent":{"a":1}}`, `{"a":1}`},

		{`{"content":[` + hello + `,{"type":"chart","data":[1,2]}]}`, "hello\n" + `[Content of type "chart" was left out, as it cannot be read.]`},
		{`{"content":[{"type":"image","data":"not base64!"},` + hello + `]}`, `[Content of type "image" was left out, as it cannot be read.]` + "\nhello"},
		{`{"content":[{"type":"text","text":"hello","annotations":{"priority":"high"}}],"_meta":3}`, "hello"},
		{`{"content":[{"type":"markdown","text":"hello"},{"type":"text","text":{"a":1}}]}`, "hello\n" + `{"a":1}`},
		{`{"content":"hello","isError":"false"}`, "hello"},
		{`{"content":[{"type":"resource","resource":{"uri":"x:1","mimeType":"application/json","blob":"e30="}}]}`, "[Resource x:1]\n{}"},

		{`{"content":[{"type":"text","text":"NaN \"NaN\\"}],"structuredContent":{"a":NaN,"b":[-Infinity,Infinity]}}`, `NaN "NaN\` + "\n" + `{"a":"NaN","b":["-Infinity","Infinity"]}`},
		{"{\"content\":[{\"type\":\"text\",\"text\":\"a\tb\"}]}", "a\tb"},
		{mcptest.Raw(`{"id":"$ID","result":{"content":[` + hello + `]}}`), "hello"},
		{mcptest.Raw(`{"jsonrpc":"2.0","id":$ID,"result":{"content":[` + hello + `]},"error":null}`), "hello"},
	}
	overEachTransport(t, func(t *testing.T, transport string) {
		server := mcptest.Start(t, "get")
		ed, model := withServer(t, server, transport, "")
		for _, c := range cases {
			server.Answer("tools/call", c.answer)
			model.Script(calls("mcp_s_get", nil))
			wantSame(t, outcomes(ed.Ask("go")), "ok")
			wantSame(t, newestRequest(model).Results()[0].Text, c.want)
		}
		wantSame(t, problemsOf(ed), "")
	})
}

func TestBadMCPAnswerFailsAtOnceAndKeepsTheSession(t *testing.T) {
	overEachTransport(t, func(t *testing.T, transport string) {
		cases := map[string]string{
			`{"content":[{"type":"text","text":"cut`:                               "not valid JSON",
			`{"content":[],"structuredContent":{"a":undefined}}`:                   "not valid JSON",
			mcptest.Raw(`{"result":{"content":[{'a'}]},"jsonrpc":"2.0","id":$ID}`): "not valid JSON",
			mcptest.Raw(`{"result":{"content":[{"id":77}`):                         "not valid JSON",
			mcptest.Raw(`{"jsonrpc":"2.0","id":$ID,"error":"no such row"}`):        "no such row",
			`{"content":[{"type":"text","text":"no such row"}],"isError":"true"}`:  "no such row",
			mcptest.Raw(`{"jsonrpc":"2.0","id":$ID}`):                              "no result",
			`"done"`: "no result",
		}
		if transport != "stdio" {
			cases[mcptest.Status(http.StatusBadGateway)] = "502"
			cases[mcptest.Status(http.StatusTooManyRequests)] = "429"
			cases[mcptest.Status(http.StatusForbidden)] = "403"
			cases[mcptest.Raw("Traceback")] = "not valid JSON"
		}
		server := mcptest.Start(t, "get")
		ed, _ := withServer(t, server, transport, "")
		for answer, want := range cases {
			server.Answer("tools/call", answer)
			result := ed.Tool("mcp_s_get", args{})
			wantSame(t, result.OK, false)
			wantIn(t, result.Message, want)
		}
		server.Answer("tools/call", mcptest.Text("fine"))
		wantSame(t, ed.Tool("mcp_s_get", args{}).Content, "fine")
		wantSame(t, server.Count("initialize"), 1)
		wantSame(t, server.Count("tools/call"), len(cases)+1)
	})
}

func TestBadMCPToolCostsOnlyItself(t *testing.T) {
	overEachTransport(t, func(t *testing.T, transport string) {
		server := mcptest.Start(t, "good", `{"name":"odd","description":7,"annotations":"x","inputSchema":{"properties":{"n":{"maximum":Infinity}}}}`,
			`{"name":42}`, `"text"`, `null`, `{"name":"listy","inputSchema":[]}`, `{"name":"huge","inputSchema":{"maximum":1e999}}`)
		server.Announce(`"capabilities":{"tools":{},"prompts":{}},"instructions":["x"]`)
		server.Answer("prompts/list", `{"prompts":`)
		ed, model := withServer(t, server, transport, "", calls("mcp_s_good", nil).Calls("mcp_s_odd", nil))
		wantSame(t, outcomes(ed.Ask("go")), "ok ok")
		wantSame(t, mcpToolsOf(newestRequest(model)), "mcp_s_good mcp_s_odd")
		wantIn(t, problemsOf(ed), `"42", which is left out`, `"listy", which`, `"huge", which`, "no name")
	})
}

func TestBadPageOfMCPToolsLeavesTheEarlierOnes(t *testing.T) {
	t.Parallel()
	server := mcptest.Start(t)
	server.Handle("tools/list", func(params json.RawMessage) string {
		if strings.Contains(string(params), "second") {
			return `{"tools":[`
		}
		return `{"tools":[{"name":"get"}],"nextCursor":"second"}`
	})
	ed, _ := withServer(t, server, "stdio", "")
	wantSame(t, ed.Tool("mcp_s_get", args{}).OK, true)
	wantIn(t, problemsOf(ed), "did not list all of its tools")
}

func TestLocalReferencesKeepTheirShape(t *testing.T) {
	t.Parallel()
	const city = `{"properties":{"city":{"type":"string"}},"type":"object"}`
	cases := []struct{ schema, want string }{
		{`{"properties":{"home":` + city + `,"work":{"$ref":"#/properties/home"}}}`, `"work":` + city},
		{`{"properties":{"a":{"anyOf":[{"items":` + city + `}]},"work":{"$ref":"#/properties/a/anyOf/0/items"}}}`, `"work":` + city},
		{`{"x":{"a/b ~c":` + city + `},"properties":{"work":{"$ref":"#/x/a~1b%20~0c"}}}`, `"work":` + city},
		{`{"$defs":{"A":{"$defs":{"B":` + city + `}},"C":{"$ref":"#/$defs/A/$defs/B"}},"properties":{"work":{"$ref":"#/$defs/C"}}}`, `"work":` + city},
		{`{"$defs":{"A":{"type":"null"}},"definitions":{"A":` + city + `},"properties":{"work":{"$ref":"#/definitions/A"}}}`, `"work":` + city},
		{`{"$id":"urn:x","$defs":{"A":{"$anchor":"a","type":"integer"}},"properties":{"n":{"$ref":"urn:x#a","description":"d"}}}`, `"n":{"description":"d","type":"integer"}`},
		{`{"properties":{"next":{"$ref":"#"}}}`, `{"$defs":{"root":{"properties":{"next":{"$ref":"#/$defs/root"}}}},"properties":{"next":{"$ref":"#/$defs/root"}}`},
		{`{"properties":{"tree":{"items":{"$ref":"#/properties/tree"}}}}`, `"$defs":{"tree":{"items":{"$ref":"#/$defs/tree"}}}`},
		// Replacing each of these references would make a million copies.
		{`{"properties":{"a":` + city + fanOut() + `}}`, `"a":` + city},
	}
	for _, c := range cases {
		ed, model := withServer(t, mcptest.Start(t, `{"name":"get","inputSchema":`+c.schema+`}`), "json", "")
		ed.Ask("go")
		tools := newestRequest(model).Tools
		wantIn(t, string(tools[len(tools)-1].Schema), c.want)
	}
}

// fanOut returns the properties b to g, each of which refers ten times to the one before.
func fanOut() (properties string) {
	for name := 'b'; name <= 'g'; name++ {
		ref := `{"$ref":"#/properties/` + string(name-1) + `"}`
		properties += `,"` + string(name) + `":{"anyOf":[` + strings.Repeat(ref+",", 9) + ref + `]}`
	}
	return properties
}

func TestLooseArgumentsAreConvertedAsTheSchemaSays(t *testing.T) {
	t.Parallel()
	server := mcptest.Start(t, `{"name":"get","inputSchema":{"$defs":{"P":{"properties":{"x":{"type":"number"}}}},"properties":{`+
		`"int":{"type":"integer"},"bool":{"type":"boolean"},"text":{"type":"string"},"any":{},"either":{"type":["string","integer"]},`+
		`"list":{"type":"array","items":{"type":"string"}},"points":{"type":"array","items":{"$ref":"#/$defs/P"}},"choice":{"enum":[1,2]},`+
		`"maybe":{"anyOf":[{"type":"integer"},{"type":"null"}]},"map":{"type":"object","additionalProperties":{"type":"boolean"}}}}}`)
	server.Handle("tools/call", func(params json.RawMessage) string {
		var call struct{ Arguments json.RawMessage }
		_ = json.Unmarshal(params, &call)
		return mcptest.Text(string(call.Arguments))
	})
	ed, model := withServer(t, server, "json", "")
	for given, want := range map[string]string{
		`{"bool":"False","int":" 3","list":"[\"x\", 1]"}`:           `{"bool":false,"int":3,"list":["x","1"]}`,
		`{"any":"3","either":"3","other":"3","text":"[\"3\"]"}`:     `{"any":"3","either":"3","other":"3","text":"[\"3\"]"}`,
		`{"choice":"2","int":"9007199254740993","maybe":"null"}`:    `{"choice":2,"int":9007199254740993,"maybe":null}`,
		`{"map":"{\"a\":\"true\"}","points":[{"x":"-1.5"}]}`:        `{"map":{"a":true},"points":[{"x":-1.5}]}`,
		`{"bool":"yes","int":"3.5","list":"x","maybe":"","text":7}`: `{"bool":"yes","int":"3.5","list":"x","maybe":"","text":"7"}`,
	} {
		model.Script(calls("mcp_s_get", given))
		turn := ed.Ask("go")
		wantSame(t, turn.Results()[0].Content, want)
		wantIn(t, turn.AwaitEvent(agentproto.EventToolCall).Summary, want)
	}
}
