package agent_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/jsonrpc2"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

func eventTypes(turn *lsptest.Turn) string {
	var types []string
	for _, event := range turn.Events() {
		types = append(types, event.Type)
	}
	return strings.Join(slices.Compact(types), " ")
}

func TestStreamOfATurn(t *testing.T) {
	inEachFormat(t, func(t *testing.T, api string) {
		ed, _ := scripted(t, lsptest.Config{API: api, Files: files{"a.txt": "one\n"}},
			says("Let me look. ").Thinks("hm").Calls("file.read", "{\n\"path\": \"a.txt\"\n}").WithUsage(llm.Usage{Input: 100, Cached: 40, Output: 10}),
			says("It says one.").WithUsage(llm.Usage{Input: 150, Cached: 100, Output: 5}))
		turn := ed.Ask("look")

		wantSame(t, eventTypes(turn), "start reasoning text usage toolCall toolResult text usage done")
		start, call := turn.AwaitEvent("start"), turn.AwaitEvent("toolCall")
		wantSame(t, [4]string{start.ConversationID, start.TurnID, start.Model, start.Message}, [4]string{turn.ConversationID, turn.TurnID, llmtest.ModelID, "look"})
		wantSame(t, fmt.Sprintf("%s %s %s %s", call.Tool, call.Arguments, call.Summary, call.Risk), `file_read {"path":"a.txt"} Read 'a.txt' safe`)
		wantSame(t, turn.AwaitEvent("toolResult").CallID, call.CallID)
		wantSame(t, turn.Text, "Let me look.\n\nIt says one.")
		wantSame(t, turn.StopReason, agentproto.StopEnd)
		wantSame(t, turn.Usage, agentproto.Usage{InputTokens: 250, CachedTokens: 140, OutputTokens: 15, ContextTokens: 155, ContextWindow: 200_000})
	})
}

func TestCallSummaries(t *testing.T) {
	t.Parallel()
	ed, _ := scripted(t, lsptest.Config{}, calls("directory_list", args{"path": "src"}).Calls("file.list", args{"path": "src", "recursive": true}).
		Calls("directory_list", args{"path": "abcd" + strings.Repeat("é", 27)}).Calls("directory_create", args{"path": "x"}))
	var summaries []string
	for _, call := range ed.Ask("go").Events("toolCall") {
		summaries = append(summaries, call.Summary)
	}
	wantSame(t, strings.Join(summaries, "|"), "List 'src'|List 'src' recursively|List '..."+strings.Repeat("é", 27)+"'|Create directory 'x'")
}

func TestSloppyCallsAreAnsweredAndTheTurnGoesOn(t *testing.T) {
	inEachFormat(t, func(t *testing.T, api string) {
		deep := strings.Repeat(`{"a":`, 9999) + "1" + strings.Repeat("}", 9999)
		ed, model := scripted(t, lsptest.Config{API: api, Files: files{"a.txt": "one\n"}},
			calls("read file!", nil).Calls("file_write", `{"path":"a.txt","content":"half`).Calls("file_read", "[1]").
				Calls("file_read", deep).Calls("file_read", `{"path":"\ud800"}`).Calls("directory_list", ""))
		turn := ed.Ask("go")
		wantSame(t, outcomes(turn), "FAILED INVALID_ARGUMENTS INVALID_ARGUMENTS INVALID_ARGUMENTS NOT_FOUND ok")
		wantSame(t, len(turn.Events("toolCall")), 6)
		wantIn(t, newestRequest(model).Results()[0].Text, "file_read")
		ed.WantDisk("a.txt", "one\n")
		wantSame(t, len(turn.Events("notice")), 0)
		turn.Then("again")
	})
}

func TestEditsOfOneFileInOneStepBothLand(t *testing.T) {
	t.Parallel()
	for _, acts := range lsptest.Personalities {
		ed, model := scripted(t, lsptest.Config{Acts: acts, Files: files{"a.txt": "p\nq\n"}},
			calls("file_edit", swap("a.txt", "p", "P")).Calls("file_edit", swap("a.txt", "q", "Q")).Calls("file_read", args{"path": "a.txt"}))
		ed.Open("a.txt")
		turn := ed.Chat(chatParams{Message: "go", Mode: agentproto.ModeAutoEdit})
		ed.WantBuffer("a.txt", "P\nQ\n")
		wantSame(t, newestRequest(model).Results()[2].Text, "1\tP\n2\tQ\n")
		wantSame(t, len(turn.Changes), 1)
		wantIn(t, turn.AwaitEvent("notice").Message, "unsaved: a.txt")
	}
}

func TestCancelAtAQuestion(t *testing.T) {
	inEachFormat(t, func(t *testing.T, api string) {
		ed, model := scripted(t, lsptest.Config{API: api}, calls("file_write", writing("a", "")).Calls("file_write", writing("b", "")).Thinks("hm"))
		withdrawn := leaveUnanswered(ed)
		turn := ed.Begin(chatParams{Message: "go"})
		ed.Await("the question", func() bool { return len(ed.Questions()) > 0 })
		id := turn.AwaitEvent("start").ConversationID
		wantSame(t, ed.Begin(chatParams{Message: "too", ConversationID: id}).Failure(), agentproto.Failure{Reason: "busy", ConversationID: id})
		turn.Cancel()
		<-withdrawn
		wantSame(t, turn.AwaitEvent("done").StopReason, agentproto.StopCancelled)
		wantSame(t, ed.Disk("a")+ed.Disk("b"), "(absent)(absent)")

		turn.Then("go on")
		wantSame(t, len(newestRequest(model).Results()), 2)
		wantIn(t, newestRequest(model).Last().Text, "stopped")
		ed.Restart().Chat(chatParams{Message: "and after a restart", ConversationID: id})
		wantSame(t, len(newestRequest(model).Results()), 2)
	})
}

func TestCancelWhileTheModelSpeaks(t *testing.T) {
	inEachFormat(t, func(t *testing.T, api string) {
		ed, _ := scripted(t, lsptest.Config{API: api}, says("I will").Calls("directory_create", args{"path": "x"}).HeldUntil(make(chan struct{})))
		turn := ed.Begin(chatParams{Message: "go", WorkDoneToken: []byte("7")})
		turn.AwaitEvent("text")
		ed.Notify("window/workDoneProgress/cancel", args{"token": 7})
		failed, _ := errors.AsType[*jsonrpc2.Error](turn.Wait().Err)
		wantSame(t, failed.Code, -32800)
		wantSame(t, eventTypes(turn), "start text done")
		progress := lsptest.All[struct{ Value struct{ Kind string } }](ed, "$/progress")
		wantSame(t, progress[0].Value.Kind+" "+progress[len(progress)-1].Value.Kind, "begin end")
		wantSame(t, turn.Then("go on").Text, "Done.")
	})
}

func TestConversationGoesOnAfterEachFailure(t *testing.T) {
	inEachFormat(t, func(t *testing.T, api string) {
		ed, model := scripted(t, lsptest.Config{API: api})
		first := ed.Ask("hi")
		for reason, step := range map[string]llmtest.Step{
			"auth": llmtest.Fails(http.StatusUnauthorized, "bad key "+llmtest.Key), "quota": llmtest.Fails(http.StatusPaymentRequired, "no credit"),
			"notFound": llmtest.Fails(http.StatusNotFound, "no such model"), "provider": llmtest.Fails(http.StatusBadRequest, "strange"),
		} {
			model.Script(calls("directory_list", nil).Thinks("hm"), step)
			turn := ed.Begin(chatParams{Message: "fail", ConversationID: first.ConversationID})
			wantSame(t, turn.Failure(), agentproto.Failure{Reason: reason, ConversationID: first.ConversationID, Provider: "test"})
			wantSame(t, turn.AwaitEvent("done").StopReason, agentproto.StopError)
			wantNotIn(t, turn.Err.Error(), llmtest.Key)
			wantSame(t, first.Then("go on").Text, "Done.")
		}
	})
}

func TestStreamThatBreaksOffIsRetried(t *testing.T) {
	inEachFormat(t, func(t *testing.T, api string) {
		ed, _ := scripted(t, lsptest.Config{API: api}, says("First try").Calls("directory_create", args{"path": "x"}).CutAt(1<<20))
		turn := ed.Ask("go")
		wantSame(t, eventTypes(turn), "start text reset notice text usage done")
		wantSame(t, turn.Text, "Done.")
	})
}

func TestRequestsThatCannotStart(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{})
	wantSame(t, ed.Begin(chatParams{Message: "hi", ConversationID: "../x"}).Failure().Reason, "notFound")
	wantSame(t, ed.Begin(chatParams{Message: "hi", Model: "nobody/x"}).Failure().Reason, "noModel")
	for part, params := range map[string]chatParams{
		"message":   {Message: " "},
		"mode":      {Message: "hi", Mode: "yolo"},
		"mediaType": {Message: "hi", Context: []agentproto.ContextItem{{Image: "AAAA", MediaType: "text/html"}}},
		"base64":    {Message: "hi", Context: []agentproto.ContextItem{{Image: "?", MediaType: "image/png"}}},
		"no uri":    {Message: "hi", Context: []agentproto.ContextItem{{}}},
	} {
		failed, _ := errors.AsType[*jsonrpc2.Error](ed.Begin(params).Wait().Err)
		wantSame(t, failed.Code, jsonrpc2.InvalidParams)
		wantIn(t, failed.Message, part)
	}
	wantSame(t, len(model.Requests()), 0)

	bare := lsptest.Start(t, lsptest.Config{Flags: asking, Environ: []string{"PATH="}})
	turn := bare.Begin(chatParams{Message: "hi"})
	wantSame(t, turn.Failure().Reason, "noModel")
	wantIn(t, turn.Err.Error(), "ANTHROPIC_API_KEY")
	wantSame(t, bare.Tool("directory_list", nil).OK, true)
}

func TestStopReasons(t *testing.T) {
	inEachFormat(t, func(t *testing.T, api string) {
		again := calls("file_search", args{"pattern": "x"})
		ed, model := scripted(t, lsptest.Config{API: api, Settings: args{"max_steps": 5, "approval": args{"auto": "high"}}})
		first := ed.Ask("hi")
		var wandering []llmtest.Step
		for i := range 5 {
			wandering = append(wandering, calls("file_search", args{"pattern": fmt.Sprint(i)}))
		}
		for _, c := range []struct {
			stop  agentproto.StopReason
			steps []llmtest.Step
			told  string
		}{
			{agentproto.StopLength, thrice(calls("file_write", `{"path":"a.txt","content":"half`).Stops(llm.StopLength)), "cut off"},
			{agentproto.StopLength, thrice(says("So").Thinks("hm").Calls("file_write", writing("a.txt", "")).Stops(llm.StopLength)), "cut off"},
			{agentproto.StopRefusal, []llmtest.Step{says("No").Stops(llm.StopRefusal)}, "next"},
			{agentproto.StopLoop, []llmtest.Step{again, again, again, again}, "same call"},
			{agentproto.StopStepLimit, wandering, "max_steps"},
			{agentproto.StopEnd, []llmtest.Step{says("")}, "next"},
		} {
			model.Script(c.steps...)
			wantSame(t, first.Then("go").StopReason, c.stop)
			wantSame(t, model.Pending(), 0)
			first.Then("next")
			wantIn(t, newestRequest(model).Last().Text, c.told)
		}
		ed.WantDisk("a.txt", "(absent)")
	})
}

func TestEmptyReplyIsPointedOut(t *testing.T) {
	t.Parallel()
	ed, _ := scripted(t, lsptest.Config{}, says(""))
	wantIn(t, fmt.Sprint(ed.Ask("hi").Events("notice")), "empty reply")
}

func TestAReplyThatTheServerDroppedIsAskedForAgain(t *testing.T) {
	inEachFormat(t, func(t *testing.T, api string) {
		dropped := says("").WithUsage(llm.Usage{Input: 100, Output: 37})
		ed, model := scripted(t, lsptest.Config{API: api}, dropped, calls("directory_list", args{}), dropped, says("Done."))
		turn := ed.Ask("go")
		wantSame(t, turn.Text, "Done.")
		wantIn(t, newestRequest(model).Last().Text, "arrived empty")

		model.Script(dropped, dropped, dropped)
		wantIn(t, fmt.Sprint(turn.Then("again").Events("notice")), "may be unfinished")
		wantSame(t, model.Pending(), 0)
	})
}

func TestALoopIsSeenWhateverTheOrderOfArguments(t *testing.T) {
	t.Parallel()
	one, other := calls("file_read", `{"path":"a","limit":1}`), calls("file_read", `{"limit": 1, "path": "a"}`)
	ed, _ := scripted(t, lsptest.Config{}, one, other, one, other)
	wantSame(t, ed.Ask("go").StopReason, agentproto.StopLoop)
}

func TestSteeringJoinsTheRunningTurn(t *testing.T) {
	inEachFormat(t, func(t *testing.T, api string) {
		ed, model := scripted(t, lsptest.Config{API: api})
		first := ed.Ask("hi")
		steer := func() bool {
			return lsptest.Must[agentproto.SteerResult](ed, agentproto.MethodSteer, args{"conversationId": first.ConversationID, "message": "use tabs"}).Accepted
		}
		for _, step := range []llmtest.Step{says("So").Calls("directory_list", nil), says("All done."), says("So").Stops(llm.StopLength)} {
			release := make(chan struct{})
			model.Script(step.HeldUntil(release))
			turn := ed.Begin(chatParams{Message: "go", ConversationID: first.ConversationID})
			turn.AwaitEvent("text")
			wantSame(t, steer(), true)
			close(release)
			wantSame(t, turn.Wait().AwaitEvent("steered").Message, "use tabs")
			wantSame(t, steer(), false)
			wantIn(t, newestRequest(model).Last().Text, "use tabs")
		}
	})
}

func TestOneStepTakesAQuarterOfTheWindow(t *testing.T) {
	t.Parallel()
	const window = 32_000
	big := strings.Repeat("a line of text\n", 5000)
	read := func(path string) args { return args{"path": path} }
	ed, model := scripted(t, lsptest.Config{Files: files{"a": big, "b": big, "d/c": big, "d/AGENTS.md": big}})
	model.SetModels(llmtest.Model{ID: "scripted", ContextWindow: window})
	for _, step := range []llmtest.Step{calls("file_read", read("d/c")), calls("file_read", read("a")).Calls("file_read", read("b")).Calls("file_search", args{"pattern": "line", "context": 10})} {
		model.Script(step)
		ed.Ask("go")
		size := 0
		for _, result := range newestRequest(model).Results() {
			size += len(result.Text)
			wantIn(t, result.Text, "offset=")
		}
		wantSame(t, size > window/4 && size <= window/4*3, true)
	}
	ed.Chat(chatParams{Message: "see @a and @b", Context: []agentproto.ContextItem{{Text: big, Label: "log"}}})
	attached := newestRequest(model).Last().Text
	wantSame(t, strings.Count(attached, "[Truncated"), 3)
	wantSame(t, len(attached) <= window, true)
}

func TestWriteNeedsToKnowAllOfTheFile(t *testing.T) {
	t.Parallel()
	part := func(offset, limit int) args { return args{"path": "a.txt", "offset": offset, "limit": limit} }
	write, whole := calls("file_write", writing("a.txt", "new\n")), calls("file_read", part(1, 9))
	for name, c := range map[string]struct {
		before      []llmtest.Step
		userChanges bool
		want        string
	}{
		"unread":              {nil, false, "CONFLICT"},
		"read":                {[]llmtest.Step{whole}, false, "ok"},
		"read in part":        {[]llmtest.Step{calls("file_read", part(1, 2))}, false, "CONFLICT"},
		"read at the end":     {[]llmtest.Step{calls("file_read", part(2, 9))}, false, "CONFLICT"},
		"read in two steps":   {[]llmtest.Step{calls("file_read", part(1, 2)), calls("file_read", part(3, 9))}, false, "ok"},
		"read side by side":   {[]llmtest.Step{calls("file_read", part(1, 2)).Calls("file_read", part(3, 9))}, false, "ok"},
		"read, then edited":   {[]llmtest.Step{whole, calls("file_edit", swap("a.txt", "1", "0"))}, false, "ok"},
		"changed by the user": {[]llmtest.Step{whole}, true, "CONFLICT"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ed, model := scripted(t, lsptest.Config{Files: files{"a.txt": "1\n2\n3\n"}, Settings: args{"approval": args{"auto": "medium"}}}, c.before...)
			first := ed.Ask("look")
			if c.userChanges {
				ed.Append("a.txt", "typed\n")
			}
			model.Script(write)
			wantSame(t, outcomes(first.Then("write")), c.want)
			wantSame(t, newestRequest(model).Contains("changed since you saw them: a.txt"), c.userChanges)
		})
	}
}

func TestNamesThatAreNoTextBreakNothing(t *testing.T) {
	inEachFormat(t, func(t *testing.T, api string) {
		ed, _ := scripted(t, lsptest.Config{API: api, Files: files{"d/a.txt": "", ".git/HEAD": "ref: refs/heads/caf\xE9"}},
			calls("directory_list", args{"path": "d"}).Calls("file_find", args{"glob": "*"}).Calls("file_search", args{"pattern": "pin"}).
				Calls("file_read", args{"path": "d/cafe.txt"}).Calls("directory_delete", args{"path": "d", "recursive": true}))
		if err := os.WriteFile(ed.Path("d/caf\xE9.txt"), []byte("pin \xFF\n"), 0o644); err != nil {
			t.Skip(err)
		}
		ed.Always(agentproto.Allow)
		wantSame(t, ed.Tool("directory_list", args{"path": "d"}).OK, true)
		turn := ed.Ask("see @d")
		wantSame(t, outcomes(turn), "ok ok ok NOT_FOUND ok")
		wantNotIn(t, fmt.Sprint(turn.Events("notice")), "stored")
		turn.Then("again")
		lsptest.Must[any](ed.Restart(), agentproto.MethodUndo, nil)
		ed.WantDisk("d/caf\xE9.txt", "pin \xFF\n")
	})
}
