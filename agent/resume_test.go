package agent_test

import (
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

func replayOf(ed *lsptest.Editor, conversationID string) []agentproto.Event {
	return lsptest.Must[agentproto.GetConversationResult](ed, agentproto.MethodGetConversation, args{"conversationId": conversationID}).Events
}

func TestAFailedTurnGoesOnWithItsSteeringAndFeedback(t *testing.T) {
	for _, api := range llmtest.APIs() {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			model := llmtest.Start(t, calls("file_delete", args{"path": "a.txt"}), llmtest.Fails(401, "bad key"), says("Finished."))
			ed := lsptest.Start(t, lsptest.Config{Model: model, API: api, Flags: asking, Files: files{"a.txt": "a\n", "b.txt": "the bee\n"}})
			ed.Decide(func(q agentproto.Question) agentproto.Answer {
				_, _ = lsptest.Call[any](ed, agentproto.MethodSteer, agentproto.SteerParams{
					ConversationID: q.ConversationID, Message: "see this", Context: []agentproto.ContextItem{{URI: ed.URI("b.txt")}},
				})
				return agentproto.Answer{Decision: agentproto.Deny, Feedback: "rename it instead"}
			})
			failed := ed.Begin(agentproto.ChatParams{Message: "tidy up"})
			failure := failed.Failure()
			done := failed.AwaitEvent(agentproto.EventDone)
			if !done.CanResume || done.Interrupted || done.Reason != "auth" || done.Provider == "" || done.Provider != failure.Provider {
				t.Fatalf("%+v with %+v", done, failure)
			}
			wantIn(t, failed.AwaitEvent(agentproto.EventSteered).Attachments, "[b.txt]")

			resumed := ed.Chat(agentproto.ChatParams{ConversationID: failure.ConversationID, Resume: true})

			wantIn(t, resumed.AwaitEvent(agentproto.EventStart), "Resumed:true")
			wantIn(t, model.Requests()[2].Messages, "tidy up", "rename it instead", "see this", "the bee", "Go on from where it stopped")
			wantIn(t, replayOf(ed, failure.ConversationID), "tidy up", "see this", "Finished.")
		})
	}
}

func TestTheModelKnowsThePartialAnswerThatTheUserSaw(t *testing.T) {
	for _, api := range llmtest.APIs() {
		for _, byReload := range []bool{false, true} {
			t.Run(api, func(t *testing.T) {
				t.Parallel()
				model := llmtest.Start(t, says("Step one. ").Thinks("Hm.").HeldUntil(make(chan struct{})), says("Step two."))
				ed := lsptest.Start(t, lsptest.Config{Model: model, API: api})
				turn := ed.Begin(agentproto.ChatParams{Message: "list the steps", Mode: agentproto.ModePlan})
				id := turn.AwaitEvent(agentproto.EventStart).ConversationID
				seen := turn.AwaitEvent(agentproto.EventText).Text
				if byReload {
					ed = ed.Restart()
				} else {
					turn.Cancel()
				}
				events := replayOf(ed, id)
				if done := events[len(events)-1]; !done.CanResume || done.Interrupted != byReload {
					t.Fatalf("%+v", done)
				}

				resumed := ed.Chat(agentproto.ChatParams{ConversationID: id, Resume: true})

				sent := model.Requests()[1]
				if partial := sent.Messages[1]; partial.Role != llm.RoleAssistant || !strings.HasPrefix(partial.Text, strings.TrimSpace(seen)) {
					t.Fatalf("%+v", sent.Messages)
				}
				if sent.Contains("The user stopped") == byReload {
					t.Fatalf("the model was told %s", sent.Last().Text)
				}
				wantIn(t, resumed.AwaitEvent(agentproto.EventStart), "Mode:plan")
			})
		}
	}
}

func TestResendingUsesWhatWasAttachedThen(t *testing.T) {
	t.Parallel()
	const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
	model := llmtest.Start(t, says("1"), says("2"), says("3"))
	ed := lsptest.Start(t, lsptest.Config{Model: model, Files: files{"a.txt": "head\nchosen\n", "b.txt": "mentioned\n"}})
	selection := agentproto.ContextItem{URI: ed.URI("a.txt"), Range: new(lsptest.Lines(1, 2))}
	turn := ed.Chat(agentproto.ChatParams{Message: "look at @b.txt", Context: []agentproto.ContextItem{selection, {Image: pixel, MediaType: "image/png"}}})
	ed.WriteDisk("a.txt", "head\nintruder\nchosen\n")
	ed = ed.Restart()

	again := agentproto.ChatParams{Message: "look closer", ConversationID: turn.ConversationID, ReplaceTurnID: turn.TurnID, ReuseContext: true}
	turn = ed.Chat(again)
	wantIn(t, turn.AwaitEvent(agentproto.EventStart).Attachments, "[a.txt:2 image]")
	wantIn(t, model.Requests()[1].Messages, "chosen", pixel, "look closer")
	wantNotIn(t, model.Requests()[1].Messages, "intruder", "mentioned", "look at")

	again.ReplaceTurnID, again.Context = turn.TurnID, []agentproto.ContextItem{selection}
	ed.Chat(again)
	wantIn(t, model.Requests()[2].Messages, "intruder", pixel)
	wantNotIn(t, model.Requests()[2].Messages, "chosen")
}

func TestTakingUpATurnNeedsOne(t *testing.T) {
	t.Parallel()
	ed := lsptest.Start(t, lsptest.Config{Model: llmtest.Start(t)})
	wantIn(t, ed.Begin(agentproto.ChatParams{Resume: true}).Wait().Err, "needs a conversationId")
	wantIn(t, ed.Begin(agentproto.ChatParams{Message: "hi", ReuseContext: true}).Wait().Err, "needs a replaceTurnId")
}

func TestAnAllowanceForAConversationOutlivesTheServer(t *testing.T) {
	t.Parallel()
	write := func(name string) llmtest.Step { return calls("file_write", args{"path": name, "content": "x\n"}) }
	ed := lsptest.Start(t, lsptest.Config{Model: llmtest.Start(t, write("a"), says("."), write("b"), says("."), write("c")), Flags: asking})
	ed.Always(agentproto.AllowConversation)
	id := ed.Ask("write a").ConversationID
	ed = ed.Restart()
	ed.Chat(agentproto.ChatParams{Message: "write b", ConversationID: id})
	ed.WantDisk("b", "x\n")
	if other := ed.Ask("write c"); other.StopReason != agentproto.StopDenied {
		t.Fatalf("another conversation ended with %s", other.StopReason)
	}
}

func TestAQuestionOffersAutoUntilAModeIsRemembered(t *testing.T) {
	t.Parallel()
	write := func(name string) llmtest.Step { return calls("file_write", args{"path": name, "content": "x\n"}) }
	ed := lsptest.Start(t, lsptest.Config{Model: llmtest.Start(t, write(".env"), write("a"), says("."), write("b")), Flags: asking})
	ed.Ask("write a secret")
	ed.Decide(func(q agentproto.Question) agentproto.Answer {
		_, _ = lsptest.Call[any](ed, agentproto.MethodSetMode, args{"conversationId": q.ConversationID, "mode": "auto", "remember": true})
		return agentproto.Answer{Decision: agentproto.Allow}
	})
	ed.Ask("write a")
	if asked := ed.Questions(); asked[0].OffersAuto || !asked[1].OffersAuto {
		t.Fatalf("auto would run only the second of %+v", asked)
	}

	ed = ed.Restart()
	wantIn(t, lsptest.Must[agentproto.Status](ed, agentproto.MethodStatus, nil), " Mode:agent", "RememberedMode:auto")
	ed.Ask("a turn that names no mode still asks")
	wantIn(t, ed.Questions(), "OffersAuto:false")
	elsewhere := lsptest.Start(t, lsptest.Config{Home: ed.Home})
	wantNotIn(t, lsptest.Must[agentproto.Status](elsewhere, agentproto.MethodStatus, nil), "RememberedMode:auto")
}

func TestSeveralConversationsWorkAtOnce(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	model := llmtest.Start(t, says("Slow. ").HeldUntil(release), calls("file_write", args{"path": "a", "content": "x\n"}), says("Quick."))
	ed := lsptest.Start(t, lsptest.Config{Model: model, Flags: asking})
	ed.Always(agentproto.Allow)
	slow := ed.Begin(agentproto.ChatParams{Message: "slow"})
	slow.AwaitEvent(agentproto.EventText)
	wantIn(t, ed.Ask("quick").Text, "Quick.")
	for _, row := range lsptest.Must[agentproto.ListConversationsResult](ed, agentproto.MethodListConversations, nil).Conversations {
		if row.Running != (row.Title == "slow") {
			t.Fatalf("%+v", row)
		}
	}
	close(release)
	wantIn(t, slow.Wait().ChatResult, "Slow.", "StopReason:end")
}
