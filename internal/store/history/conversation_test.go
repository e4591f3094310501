package history_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/sourcegraph/conc"
	"go.lsp.dev/jsonrpc2"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

// joined is a stream as JSON, with neighbouring deltas as one.
func joined(events []agentproto.Event) string {
	var merged []agentproto.Event
	for _, event := range events {
		if last := len(merged) - 1; last >= 0 && event.Text != "" && merged[last].Type == event.Type {
			merged[last].Text += event.Text
		} else {
			merged = append(merged, event)
		}
	}
	encoded, _ := json.Marshal(merged)
	return string(encoded)
}

func TestAConversationOutlivesTheProcess(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		d := withTodo(t, api)
		d.Always(agentproto.Allow)
		turn := d.say("", "swap <it> é😀", reads("todo.txt").Thinks("Look \"first\".").Calls("nonsense", "{oops"), swaps("milk", "tea"))
		d.say(turn.ConversationID, "thanks")
		before := d.lastRequest()
		d.model.Script(says("Again."))
		d = d.restart()

		wantIn(t, joined(d.events(turn.ConversationID)), strings.TrimSuffix(joined(turn.Events()), "]"))
		d.Chat(chat{ConversationID: turn.ConversationID, Message: "more"})

		after := d.lastRequest()
		wantEqual(t, "the prefix", fmt.Sprint(after.System, after.Messages[:len(before.Messages)]), fmt.Sprint(before.System, before.Messages))
		wantEqual(t, "signatures", strings.Count(string(after.Raw), `"signature"`) > 0, api == llmtest.Anthropic)
	})
}

// wantReason sends a request about a conversation that has to fail.
func (d desk) wantReason(method, id, reason string) error {
	d.t.Helper()
	_, err := lsptest.Call[any](d.Editor, method, args{"conversationId": id, "message": "hello"})
	failed, ok := errors.AsType[*jsonrpc2.Error](err)
	if !ok || failed.Code != -32803 {
		d.t.Fatalf("%s answered %v, want error -32803", method, err)
	}
	wantIn(d.t, string(failed.Data), `"reason":"`+reason+`"`, `"conversationId":"`+id+`"`)
	return err
}

var aboutAConversation = []string{agentproto.MethodGetConversation, agentproto.MethodChat, agentproto.MethodCompact, agentproto.MethodDeleteConversation}

func TestListAndDelete(t *testing.T) {
	d := withTodo(t, "")
	first, second := d.say("", "  first\n\tline").ConversationID, d.say("", strings.Repeat("é", 200)).ConversationID
	wantEqual(t, "titles", d.titles(), strings.Repeat("é", 80)+"|first line")
	d.say(first, "again")
	d.events(second)
	wantEqual(t, "the newest", d.list()[0].ConversationID, first)
	wantEqual(t, "another workspace's", sit(t, lsptest.Config{Home: d.Home}).titles(), "")

	lsptest.Must[any](d.Another(), agentproto.MethodDeleteConversation, args{"conversationId": second})

	wantEqual(t, "titles", d.titles(), "first line")
	for _, method := range aboutAConversation {
		_ = d.wantReason(method, second, "notFound")
		_ = d.wantReason(method, "../conversations/"+first, "notFound")
	}
	left, _ := filepath.Glob(filepath.Join(d.stateDir(), "conversations", second+"*"))
	wantEqual(t, "files left", len(left), 0)
}

func TestStateIsPrivateAndHoldsNoKey(t *testing.T) {
	d := withTodo(t, "")
	d.Always(agentproto.AllowAlways)
	d.WriteDisk("notes.txt", "key: "+llmtest.Key)
	d.model.Script(reads("notes.txt"), swaps("milk", "tea"), says("It is "+llmtest.Key))
	d.Ask(llmtest.Key + " is my key")
	err := filepath.Walk(d.stateDir(), func(path string, info fs.FileInfo, err error) error {
		if err == nil && (strings.Contains(d.Disk(path), llmtest.Key) || info.Mode()&0o077 != 0 && runtime.GOOS != "windows") {
			t.Errorf("%s (%v) holds the key or is open to others", path, info.Mode())
		}
		return err
	})
	wantEqual(t, "the walk", err, nil)
}

func TestReplacingATurnOnlyAppends(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		d := withTodo(t, api)
		d.Always(agentproto.Allow)
		first := d.say("", "one")
		id := first.ConversationID
		second := d.say(id, "two", swaps("milk", "tea"))
		d.say(id, "three")
		stored := d.Disk(d.file(id))

		d.model.Script(says("re: 2"), says("re: 1"))
		d.Chat(chat{ConversationID: id, ReplaceTurnID: second.TurnID, Message: "2"})
		wantEqual(t, "the history", d.heard(), "one|re: one|2")
		d = d.restart()
		wantEqual(t, "the events", d.outline(id), "start one|text re: one|done end|start 2|text re: 2|done end")
		d.Chat(chat{ConversationID: id, ReplaceTurnID: first.TurnID, Message: "1"})
		d.say(id, "on")

		wantEqual(t, "the history", d.heard(), "1|re: 1|on")
		d.wantGrownFrom(d.file(id), stored)
		d.WantDisk("todo.txt", "tea\n")
		wantEqual(t, "an unknown turn", d.Begin(chat{ConversationID: id, ReplaceTurnID: id, Message: "x"}).Failure().Reason, "notFound")
	})
}

func TestKilledAtAQuestion(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		t.Parallel()
		d := sit(t, lsptest.Config{API: api, Binary: testenv.Binary(t), Files: files{"todo.txt": "milk\n"}})
		d.Handle(agentproto.MethodApprove, func(ctx context.Context, _ json.RawMessage) (any, error) { <-ctx.Done(); return nil, ctx.Err() })
		d.model.Script(swaps("milk", "tea").Thinks("Two calls.").Calls("file_read", args{"path": "todo.txt"}))
		id := d.Begin(chat{Message: "swap"}).AwaitEvent(agentproto.EventStart).ConversationID
		d.Await("the question", func() bool { return len(d.Questions()) > 0 })
		wantEqual(t, "the kill", d.Process.Kill(), nil)

		d = d.restart()
		wantIn(t, d.outline(id), "toolCall file_edit|toolResult|done cancelled")
		d.say(id, "go on")

		wantEqual(t, "results", len(d.lastRequest().Results()), 2)
		d.WantDisk("todo.txt", "milk\n")
	})
}

func TestTwoServersShareAWorkspace(t *testing.T) {
	d := withTodo(t, "")
	other, release := d.another(), make(chan struct{})
	id := d.say("", "one").ConversationID
	other.say(id, "two")
	d.model.Script(says("re: three").HeldUntil(release))
	running := d.Begin(chat{ConversationID: id, Message: "three"})
	running.AwaitEvent(agentproto.EventText)

	for _, server := range []desk{d, other} {
		for _, method := range aboutAConversation[1:] {
			_ = server.wantReason(method, id, "busy")
		}
		wantEqual(t, "the last event so far", strings.HasSuffix(server.outline(id), "|start three"), true)
	}
	close(release)
	running.Wait()
	other.say(id, "four")
	wantEqual(t, "the history", d.heard(), "one|re: one|two|re: two|three|re: three|four")
}

func TestTwoServersRacingForAConversation(t *testing.T) {
	d := withTodo(t, llmtest.Anthropic)
	id := d.say("", "first").ConversationID
	d.model.Handle(func(llmtest.Request) llmtest.Step { return says("ok") })
	var racers conc.WaitGroup
	for _, server := range []desk{d, d.another(), d.another()} {
		racers.Go(func() {
			for done := 0; done < 10; {
				if turn := server.Begin(chat{ConversationID: id, Message: "mine"}).Wait(); turn.Err == nil {
					done++
				} else if turn.Failure().Reason != "busy" {
					t.Error(turn.Err)
					return
				}
			}
		})
	}
	racers.Wait()
	wantEqual(t, "the events", d.outline(id), "start first|text re: first|done end"+strings.Repeat("|start mine|text ok|done end", 30))
}

func TestAConversationGoesOnWithAnyProvider(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		t.Parallel()
		model, providers := llmtest.Start(t), args{}
		for _, name := range llmtest.APIs() {
			providers[name] = model.Settings(name)["providers"].(args)["test"]
		}
		d := sit(t, lsptest.Config{Model: model, Files: files{"todo.txt": "milk\n"}, Settings: args{"providers": providers, "model": api + "/scripted"}})
		id := ""
		for i, next := range append(append([]string{api}, llmtest.APIs()...), api) {
			odd := "functions.file_read:0/" + strings.Repeat("long", 30)
			model.Script(reads("todo.txt").Thinks("Signed.").WithID("call_0").Calls("no.such tool", "{oops").WithID(odd), says("Seen."))
			image := agentproto.ContextItem{Image: pixel, MediaType: "image/png"}
			id = d.Chat(chat{ConversationID: id, Model: next + "/scripted", Message: "look", Context: []agentproto.ContextItem{image}}).ConversationID

			request := d.lastRequest()
			wantEqual(t, "the format", request.API, next)
			wantEqual(t, "results", len(request.Results()), 2*(i+1))
			wantEqual(t, "images", strings.Count(string(request.Raw), pixel), i+1)
			d = d.restart()
		}
	})
}
