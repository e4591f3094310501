package tools_test

import (
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

// withModel is an editor whose user allows every call, and the model that it talks to.
type withModel struct {
	*lsptest.Editor
	model *llmtest.Server
}

func startWithModel(t *testing.T, config lsptest.Config) withModel {
	t.Helper()
	config.Model = llmtest.Start(t)
	return withModel{startWith(t, config), config.Model}
}

// modelCalls has the model make one call in a new conversation, and returns what the model is told.
func (w withModel) modelCalls(tool string, arguments any) llm.Result {
	w.model.Script(llmtest.Calls(tool, arguments), llmtest.Says("Done."))
	w.Chat(agentproto.ChatParams{Message: "go"})
	return w.lastRequest().Results()[0]
}

func (w withModel) lastRequest() llmtest.Request {
	requests := w.model.Requests()
	return requests[len(requests)-1]
}

func TestTheModelsReadsHaveLineNumbers(t *testing.T) {
	t.Parallel()
	ed := startWithModel(t, lsptest.Config{Files: files{"a": "one\n\nthree\r\nfour", "ended": "one\n", "empty": ""}})
	for want, arguments := range map[string]args{
		"1\tone\n2\t\n3\tthree\r\n4\tfour":                                             {"path": "a"},
		"2\t\n3\tthree\r\n[Lines 2-3 of 4.]\n[More follows. Use offset=4 to read on.]": {"path": "a", "offset": 2, "limit": 2},
		"4\tfour\n[Lines 4-4 of 4.]":                                                   {"path": "a", "offset": 4},
		"1\tone\n[Lines 1-1 of 4.]\n[More follows. Use offset=2 to read on.]":          {"path": "a", "offset": 0, "limit": 1},
		"1\tone\n":                   {"path": "ended", "limit": 1},
		"Read empty, which is empty": {"path": "empty"},
	} {
		wantEqual(t, ed.modelCalls("file_read", arguments).Text, want)
	}
	wantNotIn(t, string(ed.lastRequest().Raw), "line_numbers")
}

func TestAProgramsReadsArePlainUnlessItAsks(t *testing.T) {
	t.Parallel()
	ed := start(t, files{"a": "one\ntwo\nthree\n"})
	plain := ed.Tool("file_read", args{"path": "a", "limit": 2})
	wantEqual(t, plain.Content, "one\ntwo\n")
	wantEqual(t, plain.Message, "Read a (lines 1-2 of 3)")
	wantData(t, plain, args{"totalLines": 3})
	wantEqual(t, ed.Tool("file_read", args{"path": "a", "limit": 2, "line_numbers": true}).Content, "1\tone\n2\ttwo\n[Lines 1-2 of 3.]\n[More follows. Use offset=3 to read on.]")
}

func TestACutReadSaysHowManyLinesThereAre(t *testing.T) {
	t.Parallel()
	line := strings.Repeat("x", 40_000) + "\n"
	ed := start(t, files{"a": strings.Repeat(line, 200) + "end", "long": strings.Repeat("x", 200_000) + "\nend\n"})
	read := ed.Tool("file_read", args{"path": "a", "offset": 9, "line_numbers": true})
	wantEqual(t, read.Content, "9\t"+line+"10\t"+line+"[Lines 9-10 of 201.]\n[Truncated after line 10. Use offset=11 to read on.]")
	wantIn(t, ed.Tool("file_read", args{"path": "long", "line_numbers": true}).Content, "1\txxx", "[Lines 1-1 of 2.]\n[Truncated within line 1")
}
