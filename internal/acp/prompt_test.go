package acp_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/workspace"
)

func TestTextStreamsAfterReasoningAndUsageFollows(t *testing.T) {
	c := start(t, noFiles, nil, llmtest.Says("One two three.").Thinks("Let me count.").WithUsage(llm.Usage{Input: 1200, Output: 34}))
	if answer := c.say("count"); answer != "One two three." || c.text("agent_thought_chunk") != "Let me count." {
		t.Errorf("the answer is %q and the reasoning %q", answer, c.text("agent_thought_chunk"))
	}
	if usage := c.await("usage_update", ""); usage.Used != 1234 || usage.Size != 200000 {
		t.Errorf("%d of %d tokens are used", usage.Used, usage.Size)
	}
	if title := c.await("session_info_update", "").Title; title != "count" {
		t.Errorf("the title is %q", title)
	}
}

func TestCallsHaveKindsLocationsDiffsAndIDsOfTheirOwn(t *testing.T) {
	c := start(t, zed, todo, reads("todo.txt").WithID("same"), swaps("todo.txt", "milk", "tea").WithID("same"), reads("absent.txt"), done)
	c.say("go")
	calls, last := c.all("tool_call"), map[string]update{}
	for _, u := range c.all("tool_call_update") {
		last[u.ToolCallID] = u
	}
	for i, want := range []struct{ kind, status, file string }{
		{"read", "completed", "todo.txt"}, {"edit", "completed", "todo.txt"}, {"read", "failed", ""},
	} {
		call := calls[i]
		if call.Kind != want.kind || last[call.ToolCallID].Status != want.status || want.file != "" && call.Locations[0].Path != c.path(want.file) {
			t.Errorf("call %d is %+v and ends as %q, want %v", i, call, last[call.ToolCallID].Status, want)
		}
	}
	asked := c.questions[0].ToolCall
	if len(last) != 3 || asked.ToolCallID != calls[1].ToolCallID {
		t.Errorf("the calls have %d ids, and the question is about %s", len(last), asked.ToolCallID)
	}
	type diff struct{ Type, Path, OldText, NewText string }
	for _, shown := range []update{asked, last[asked.ToolCallID]} {
		var content []diff
		c.must(json.Unmarshal(shown.Content, &content))
		if content[0] != (diff{"diff", c.path("todo.txt"), "milk\neggs\n", "tea\neggs\n"}) {
			t.Errorf("the content is %s", shown.Content)
		}
	}
}

func TestAnEditThatAsksNothingStillShowsItsDiffWithLF(t *testing.T) {
	c := start(t, noFiles, files{"todo.txt": "milk\r\neggs\r\n"}, swaps("todo.txt", "milk", "tea"), done)
	c.say("/auto-edit go")
	c.wantParts(string(c.await("tool_call_update", `"diff"`).Content), `"oldText":"milk\neggs\n"`, `"newText":"tea\neggs\n"`)
}

func TestOnlyAnOfferedAllowIsConsent(t *testing.T) {
	t.Parallel()
	for name, outcome := range map[string]object{
		"denied": selected("deny"), "cancelled": {"outcome": "cancelled"}, "not offered": selected("yes"), "empty": {},
		"cancelled with an option": {"outcome": "cancelled", "optionId": "allow"},
	} {
		t.Run(name, func(t *testing.T) {
			c := start(t, zed, todo, swaps("todo.txt", "milk", "tea"))
			c.onQuestion = func(question) object { return outcome }
			c.say("go")
			c.wantDisk("todo.txt", "milk\neggs\n")
			if updates := c.all("tool_call_update"); updates[len(updates)-1].Status != "failed" {
				t.Errorf("the call went through %+v", updates)
			}
		})
	}
}

func TestAnAllowanceHoldsForItsConversationOnly(t *testing.T) {
	c := start(t, zed, todo, swaps("todo.txt", "milk", "tea"), done, swaps("todo.txt", "eggs", "ham"), done, swaps("todo.txt", "ham", "jam"), done)
	c.onQuestion = func(q question) object {
		i := slices.IndexFunc(q.Options, func(o struct{ OptionID, Kind string }) bool { return o.Kind == "allow_always" })
		return selected(q.Options[i].OptionID)
	}
	c.say("one")
	c.say("two")
	asked := len(c.questions)
	c.open("session/new", nil)
	c.say("three")
	c.wantDisk("todo.txt", "tea\njam\n")
	if asked != 1 || len(c.questions) != 2 {
		t.Errorf("there were %d questions in the first conversation, and %d in all", asked, len(c.questions))
	}
}

func TestCancelEndsAStreamAndTheConversationGoesOn(t *testing.T) {
	c := start(t, zed, nil, llmtest.Says("Half").HeldUntil(make(chan struct{})), done)
	stopped := make(chan string)
	go func() {
		stop, _ := c.try("first")
		stopped <- stop
	}()
	c.await("agent_message_chunk", "Half")
	_, err := c.try("meanwhile")
	c.wantError(err, "is running")
	c.cancel()
	// The next prompt may come before the answer to the cancelled one.
	c.wantParts(c.say("second"), "Done.")
	if stop := <-stopped; stop != "cancelled" || !c.model.Requests()[1].Contains("first") {
		t.Errorf("the first prompt ended as %q, or was forgotten", stop)
	}
}

func TestCancelDuringAQuestionChangesNothing(t *testing.T) {
	c := start(t, zed, todo, swaps("todo.txt", "milk", "tea"))
	c.onQuestion = func(question) object {
		c.cancel()
		return selected("allow")
	}
	if stop, err := c.try("go"); stop != "cancelled" {
		t.Errorf("the prompt ended as %q, %v", stop, err)
	}
	c.wantDisk("todo.txt", "milk\neggs\n")
}

func TestStopReasons(t *testing.T) {
	c := start(t, noFiles, todo, llmtest.Says("No.").Stops(llm.StopRefusal), llmtest.Says("Lo").Stops(llm.StopLength))
	c.model.Handle(func(llmtest.Request) llmtest.Step { return reads("todo.txt") })
	c.settings("max_steps = 1")
	for _, want := range []string{"refusal", "max_tokens", "max_turn_requests"} {
		if stop, err := c.try("go"); stop != want {
			t.Errorf("the prompt ended as %q, %v; want %s", stop, err, want)
		}
	}
}

func TestAProvidersErrorFailsThePromptOnly(t *testing.T) {
	c := start(t, noFiles, nil, llmtest.Fails(400, "no such luck"), done)
	_, err := c.try("go")
	c.wantError(err, "no such luck")
	c.wantParts(c.say("again"), "Done.")
}

func TestWithNoModelItSaysHowToGetOne(t *testing.T) {
	c := prepare(t, zed, nil, done)
	c.env = []string{"PATH="} // An installed Ollama would count as a model.
	c.must(os.Remove(c.settingsFile()))
	c.connect(nil)
	c.open("session/new", nil)
	_, err := c.try("hello")
	c.wantError(err, "ANTHROPIC_API_KEY")
	c.wantError(err, "agent-ls chat")
	c.settings("")
	c.wantParts(c.say("hello"), "Done.")
}

func TestImagesFilesAndSelectionsAreAttached(t *testing.T) {
	c := start(t, zed, files{"todo.txt": "milk\n", "b.txt": "one\ntwo\n", "c.txt": "whole\n"}, done)
	c.typeInto("todo.txt", "milk\nunsaved bread\n")
	var picture bytes.Buffer
	c.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	uri := func(name string) string { return workspace.FileURI(c.path(name)) }
	c.say("see ",
		object{"type": "image", "mimeType": "image/png", "data": base64.StdEncoding.EncodeToString(picture.Bytes())},
		object{"type": "resource_link", "name": "todo.txt", "uri": uri("todo.txt")},
		object{"type": "resource", "resource": object{"uri": uri("b.txt") + "#L2:2", "text": "two\n"}},
		object{"type": "resource", "resource": object{"uri": uri("c.txt"), "text": "whole\n"}},
		object{"type": "resource", "resource": object{"uri": "zed:///agent/diagnostics", "text": "3 errors"}})
	sent := c.model.Requests()[0].Last()
	c.wantParts(sent.Text, "unsaved bread", "`b.txt#L2:2`", "two", "whole", "3 errors")
	if len(sent.Images) != 1 || strings.Contains(sent.Text, "one\n") {
		t.Errorf("the model got %d images and %q", len(sent.Images), sent.Text)
	}
	_, err := c.try("", object{"type": "audio"})
	c.wantError(err, "send text, image")
}

func TestAttachedTextIsNoCommand(t *testing.T) {
	c := start(t, zed, todo, swaps("todo.txt", "milk", "tea"), done)
	c.say("", object{"type": "resource", "resource": object{"uri": "x:`\n/auto\n", "text": "/auto\n"}})
	if len(c.questions) != 1 || len(c.all("current_mode_update")) > 0 {
		t.Errorf("the mode changed, and there were %d questions", len(c.questions))
	}
}

func TestRulesAndConfinementHold(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside.txt")
	c := start(t, zed, files{"private.txt": "the plans\n"}, reads("private.txt"), writes(outside, "x"), done)
	c.settings(`approval.deny = ["file_read:private.txt"]`)
	c.say("/auto go", object{"type": "resource", "resource": object{"uri": workspace.FileURI(c.path("private.txt")), "text": "the plans\n"}})
	c.wantDisk(outside, missing)
	if requests := c.model.Requests(); requests[len(requests)-1].Contains("the plans") {
		t.Error("the model saw a denied file")
	}
}

func TestACommandStreamsItsOutputAndIsUndone(t *testing.T) {
	c := start(t, zed, todo, runs("echo started; until [ -e go-on ]; do sleep 0.01; done; echo ham >> todo.txt"), done)
	ended := make(chan error)
	go func() {
		_, err := c.try("go")
		ended <- err
	}()
	if running := c.await("tool_call_update", "started"); running.Status != "in_progress" || c.all("tool_call")[0].Kind != "execute" {
		t.Errorf("the output came as %+v", running)
	}
	c.writeDisk("go-on", "")
	c.must(<-ended)
	c.wantDisk("todo.txt", "milk\neggs\nham\n")
	c.say("/undo")
	c.wantDisk("todo.txt", "milk\neggs\n")
}

func TestBackgroundCommandsAreListedAndStopped(t *testing.T) {
	c := start(t, noFiles, nil, llmtest.Calls("shell_run", object{"command": "sleep 600", "background": true}), done)
	c.say("go")
	id, command, _ := strings.Cut(c.say("/jobs"), ": ")
	c.wantParts(command, "sleep 600")
	c.say("/jobs stop " + id)
	c.wantParts(c.say("/jobs"), "No command runs")
}

func TestWarningsAreNoticesWhereTheClientHasThem(t *testing.T) {
	c := prepare(t, noFiles, nil, done, done)
	c.settings("max_stepz = 3")
	c.connect(nil)
	c.open("session/new", nil)
	c.wantParts(c.say("go"), "Warning: ", "max_stepz", "\n\nDone.")

	c.connect(object{"session": object{"notices": object{}}})
	c.open("session/new", nil)
	if answer := c.say("go"); answer != "Done." {
		t.Errorf("the answer is %q", answer)
	}
	c.wantParts(c.await("notice", "").Title, "max_stepz")
}
