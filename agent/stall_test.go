package agent_test

import (
	"fmt"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

func thrice(step llmtest.Step) []llmtest.Step { return []llmtest.Step{step, step, step} }

// finishes is a Chat Completions reply with the given members in its only choice.
func finishes(choice string) llmtest.Step {
	return llmtest.Raw(200, `data: {"choices":[{`+choice+"}]}\n\ndata: [DONE]\n\n").WithHeader("Content-Type", "text/event-stream")
}

const (
	deleteAsJSON = `{"name": "file_delete", "arguments": {"path": "a.txt"}}`
	deleteAsText = "<tool_call>\n" + deleteAsJSON + "\n</tool_call>"
)

func TestAReplyThatDoesNothingIsAskedForAgainAndThenFails(t *testing.T) {
	t.Parallel()
	stopsForNoCall := llmtest.Raw(200, `data: {"type":"message_delta","delta":{"stop_reason":"tool_use"}}`+"\n\n"+
		`data: {"type":"message_stop"}`+"\n\n").WithHeader("Content-Type", "text/event-stream")
	type stall struct {
		api  string
		step llmtest.Step
		told string
	}
	stalls := []stall{
		{llmtest.Anthropic, says(""), "arrived empty"},
		{llmtest.Responses, says(" \n"), "arrived empty"},
		{llmtest.Anthropic, says("").Thinks("hm"), "only reasoning"},
		{llmtest.Chat, says("<think>" + deleteAsText + "</think>"), "only reasoning"},
		{llmtest.Anthropic, stopsForNoCall, "did not arrive"},
		{llmtest.Chat, finishes(`"delta":{"content":"Let me look."},"finish_reason":"tool_calls"`), "did not arrive"},
		{llmtest.Chat, finishes(`"finish_reason":"function_call_filter: MALFORMED_FUNCTION_CALL"`), "malformed"},
		{llmtest.Chat, finishes(`"finish_reason":"error","native_finish_reason":"MALFORMED_FUNCTION_CALL"`), "malformed"},
	}
	for _, text := range []string{
		"I will delete it. " + deleteAsText,
		"First this.\n" + deleteAsText + "\nIt is gone now.",
		`<tool_call>{"name": "python3 test.py", "arguments": {"file_name": "a.txt"}}</tool_call>`,
		`<tool_call>{"name": "file_delete", "arguments": {"path": "a.t`,
		"<tool_call>file_delete\n<arg_key>path</arg_key><arg_value>a.txt</arg_value></tool_call>",
		`<function_calls><invoke name="file_delete"><parameter name="path">a.txt</parameter></invoke></function_calls>`,
		`[TOOL_CALLS]file_delete[ARGS]{"path": "a.txt"}`,
		"<|python_tag|>" + deleteAsJSON,
		"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>file_delete<｜tool▁sep｜>{}",
		deleteAsJSON, "Deleting.\n" + deleteAsJSON, "```json\n" + deleteAsJSON + "\n```",
		`[file_delete(path="a.txt")]`, "<file_delete>\n<path>a.txt</path>\n</file_delete>",
	} {
		stalls = append(stalls, stall{llmtest.Chat, says(text), "shell_run"})
	}
	for i, c := range stalls {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			look := calls("directory_list", nil)
			ed, model := scripted(t, lsptest.Config{API: c.api, Files: files{"a.txt": "one\n"}}, look, c.step, c.step, look, c.step)
			ed.Always(agentproto.Allow)
			first := ed.Ask("go")
			wantIn(t, first.Text, "Done.")
			wantIn(t, newestRequest(model).Last().Text, c.told)

			model.Script(look, c.step, c.step, c.step)
			turn := ed.Begin(chatParams{Message: "again", ConversationID: first.ConversationID})
			wantSame(t, turn.Failure().Reason, "provider")
			wantIn(t, turn.Err.Error(), "may be unfinished")
			wantSame(t, first.Then("next").Text, "Done.")
			ed.WantDisk("a.txt", "one\n")
		})
	}
}

func TestAReplyOfTaggedCallsGoesThroughTheGate(t *testing.T) {
	inEachFormat(t, func(t *testing.T, api string) {
		write := "<function=file_write>\n<parameter=path>\nb.txt\n</parameter>\n<parameter=content>\n  two\n\n</parameter>\n</function>"
		ed, model := scripted(t, lsptest.Config{API: api, Files: files{"a.txt": "one\n"}}, says(deleteAsText))
		first := ed.Ask("go")
		wantSame(t, first.StopReason, agentproto.StopDenied)
		ed.WantDisk("a.txt", "one\n")

		ed.Always(agentproto.Allow)
		model.Script(says("<tool_call>\n" + write + "\n</tool_call>\n" + deleteAsText))
		turn := first.Then("do")
		wantSame(t, outcomes(turn)+" "+turn.Text, "ok ok Done.")
		wantSame(t, ed.Disk("a.txt")+ed.Disk("b.txt"), "(absent)  two\n")
	})
}

func TestAQuotedCallNeverRuns(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{Files: files{"a.txt": "one\n", "doc.md": deleteAsText}})
	ed.Always(agentproto.Allow)
	inline := "<tool_call>" + deleteAsJSON + "</tool_call>"
	for _, answer := range []string{
		"Like so:\n```xml\n" + deleteAsText + "\n```", "```\n" + deleteAsText + "\n```", "`" + inline + "`", "> " + inline,
		"So:\n\n    " + inline, "Qwen writes " + inline + " to delete.", "For example:\n" + deleteAsText + "\nThat is all.",
		"I removed the <tool_call>", `{"name": "Ann", "arguments": {}}`, "The call is:\n```json\n" + deleteAsJSON + "\n```",
	} {
		model.Script(says(answer))
		turn := ed.Ask("explain")
		wantSame(t, turn.Text, answer)
		wantSame(t, len(turn.Events("toolCall", "notice")), 0)
	}
	model.Script(calls("file_read", args{"path": "doc.md"}), says(deleteAsText))
	wantSame(t, outcomes(ed.Ask("print doc.md")), "ok")
	ed.WantDisk("a.txt", "one\n")
}

func TestTheTurnGoesOnAfterACutOff(t *testing.T) {
	inEachFormat(t, func(t *testing.T, api string) {
		half := calls("file_write", `{"path":"a.txt","content":"half`).Stops(llm.StopLength)
		ed, model := scripted(t, lsptest.Config{API: api}, half, says("An ans").Stops(llm.StopLength), says("wer."))
		turn := ed.Ask("go")
		wantSame(t, string(turn.StopReason)+" "+turn.Text, "end An answer.")
		wantIn(t, newestRequest(model).Last().Text, "cut off")

		model.Script(half, llmtest.Fails(400, "strange"))
		turn = turn.Then("again")
		wantSame(t, turn.StopReason, agentproto.StopLength)
		wantIn(t, fmt.Sprint(turn.Events("notice")), "strange", "server's own")
		ed.WantDisk("a.txt", "(absent)")
	})
}
