package lsp_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

const tenLines = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\nten\n"

func startReviewing(t *testing.T, model *llmtest.Server) *lsptest.Editor {
	t.Parallel()
	ed := lsptest.Start(t, lsptest.Config{
		Model: model, Flags: agentproto.ClientFlags{Approve: true, Review: true}, Files: files{"a.txt": tenLines},
	})
	ed.Always(agentproto.Allow)
	return ed
}

// outline writes a review as "a.txt 1:TWO 8:NINE", with each hunk's line and new text.
func outline(review agentproto.Review) string {
	var words []string
	for _, file := range review.Files {
		words = append(words, file.Name)
		for _, h := range file.Hunks {
			words = append(words, fmt.Sprintf("%d:%s", h.Range.Start.Line, strings.TrimSpace(h.NewText)))
		}
	}
	return strings.Join(words, " ")
}

func wantReview(t *testing.T, ed *lsptest.Editor, want string) {
	t.Helper()
	if got := outline(lsptest.Must[agentproto.Review](ed, agentproto.MethodReview, nil)); got != want {
		t.Fatalf("the review is %q, want %q", got, want)
	}
}

func awaitReview(ed *lsptest.Editor, want string) {
	ed.Await("the review "+want, func() bool {
		sent := lsptest.All[agentproto.Review](ed, agentproto.MethodDidChangeReview)
		return len(sent) > 0 && outline(sent[len(sent)-1]) == want
	})
}

func at(ed *lsptest.Editor, name string, line int) args {
	return args{"uri": ed.URI(name), "range": lsptest.Lines(line, line)}
}

func revert(ed *lsptest.Editor, selection args) agentproto.RevertChangesResult {
	return lsptest.Must[agentproto.RevertChangesResult](ed, agentproto.MethodRevertChanges, selection)
}

func keep(ed *lsptest.Editor, selection args) bool {
	return lsptest.Must[agentproto.KeepChangesResult](ed, agentproto.MethodKeepChanges, selection).Found
}

func edits(pairs ...string) llmtest.Step { return calls("file_edit", swap("a.txt", pairs...)) }

func TestReviewOutlivesAnEditedMessageANewConversationAndAReload(t *testing.T) {
	ed := startReviewing(t, llmtest.Start(t,
		edits("two", "TWO"), says("."), says("Nothing."),
		edits("nine", "NINE").Calls("file_write", args{"path": "dir/new.txt", "content": "new\n"}), says(".")))
	first := ed.Ask("first")
	awaitReview(ed, "a.txt 1:TWO")
	ed.Chat(agentproto.ChatParams{Message: "other", ConversationID: first.ConversationID, ReplaceTurnID: first.TurnID})
	ed.Ask("second")
	ed = ed.Restart()
	wantReview(t, ed, "a.txt 1:TWO 8:NINE dir/new.txt 0:new")

	ed.Open("a.txt")
	ed.Replace("a.txt", "one\n", "zero\none\n")
	awaitReview(ed, "a.txt 2:TWO 9:NINE dir/new.txt 0:new")
	if base := lsptest.Must[agentproto.ReviewBaseResult](ed, agentproto.MethodReviewBase, args{"uri": ed.URI("a.txt")}); base.Text != "zero\n"+tenLines {
		t.Fatalf("the base is %q", base.Text)
	}

	if keep(ed, at(ed, "a.txt", 3)) || !keep(ed, at(ed, "a.txt", 2)) {
		t.Fatal("only line 2 has a hunk to keep")
	}
	wantIn(t, revert(ed, args{"dryRun": true}).Files, "Name:dir/new.txt Action:delete", "Name:a.txt Action:edit")
	wantReview(t, ed, "a.txt 9:NINE dir/new.txt 0:new")
	revert(ed, args{})
	awaitReview(ed, "")
	ed.WantBuffer("a.txt", "zero\n"+strings.Replace(tenLines, "two", "TWO", 1))

	// This is what the editor's own undo does to the revert.
	ed.Replace("a.txt", "nine", "NINE")
	awaitReview(ed, "a.txt 9:NINE")
}

func TestARewrittenHunkIsReviewedWithTheLaterOne(t *testing.T) {
	ed := startReviewing(t, llmtest.Start(t, edits("two", "alpha"), says("."), edits("alpha", "beta"), says("."), edits("alpha", "gamma"), says(".")))
	turn := ed.Ask("first").Then("second")
	wantReview(t, ed, "a.txt 1:beta")
	revert(ed, at(ed, "a.txt", 1))
	wantReview(t, ed, "a.txt 1:alpha")
	turn.Then("third")
	keep(ed, at(ed, "a.txt", 1))
	wantReview(t, ed, "")
}

func TestRevertAnywayAcrossTurns(t *testing.T) {
	ed := startReviewing(t, llmtest.Start(t, edits("two", "TWO"), says("."), edits("nine", "NINE"), says(".")))
	ed.Ask("first").Then("second")
	ed.WriteDisk("a.txt", strings.NewReplacer("two", "mine", "nine", "also mine").Replace(tenLines))
	var ids []string
	for _, conflict := range revert(ed, args{"uri": ed.URI("a.txt")}).Conflicts {
		ids = append(ids, conflict.HunkIDs...)
	}
	wantIn(t, ed.Disk("a.txt"), "\nmine", "also mine")
	revert(ed, args{"hunkIds": ids, "force": true})
	ed.WantDisk("a.txt", tenLines)
}

func TestOnlyAReviewingClientsTurnsAreUnderReview(t *testing.T) {
	ed := startReviewing(t, llmtest.Start(t))
	script := lsptest.Start(t, lsptest.Config{Root: ed.Root, Home: ed.Home, Flags: asking})
	script.Always(agentproto.Allow)
	moved := script.Tool("file_move", args{"from": "a.txt", "to": "b.txt"})
	wantReview(t, ed, "")
	wantIn(t, lsptest.Must[agentproto.Review](ed, agentproto.MethodReview, args{"addTurnId": moved.TurnID}).Files, "Name:b.txt Kind:move")
	revert(ed, args{"uri": ed.URI("b.txt")})
	ed.WantDisk("a.txt", tenLines)
}

func TestRevertingAHunkLetsTheTurnGoOn(t *testing.T) {
	for _, method := range []string{agentproto.MethodRevertChanges, agentproto.MethodUndo} {
		t.Run(method, func(t *testing.T) {
			release := make(chan struct{})
			model := llmtest.Start(t, edits("two", "TWO", "nine", "NINE"), edits("three", "THREE").HeldUntil(release), says("Done."))
			ed := startReviewing(t, model)
			turn := ed.Begin(agentproto.ChatParams{Message: "shout"})
			awaitReview(ed, "a.txt 1:TWO 8:NINE")
			if _, err := model.Await(t.Context(), 2); err != nil {
				t.Fatal(err)
			}
			hunk := lsptest.Must[agentproto.Review](ed, agentproto.MethodReview, nil).Files[0].Hunks[0]
			lsptest.Must[any](ed, method, args{"hunkIds": []string{hunk.ID}, "keepRunning": true})
			close(release)

			wantIn(t, turn.Wait().Text, "Done.")
			wantIn(t, model.Requests()[2].Last().Text, "The user undid", "a.txt")
			wantReview(t, ed, "a.txt 2:THREE 8:NINE")
			wantNotIn(t, lsptest.Must[agentproto.UndoResult](ed, agentproto.MethodUndo, args{}).Message, "not in the files", "stays")
			ed.WantDisk("a.txt", tenLines)
			lsptest.Must[any](ed, agentproto.MethodRedo, args{"hunkIds": []string{hunk.ID}})
			wantIn(t, ed.Disk("a.txt"), "TWO\nthree")
		})
	}
}

func TestAStepWaitsForARevertThatTheUserAlreadySees(t *testing.T) {
	release := make(chan struct{})
	model := llmtest.Start(t, edits("two", "TWO"), llmtest.Calls("directory_list", args{"path": "."}).HeldUntil(release), says("Done."))
	ed := startReviewing(t, model)
	ed.Open("a.txt")
	turn := ed.Begin(agentproto.ChatParams{Message: "shout"})
	if _, err := model.Await(t.Context(), 2); err != nil {
		t.Fatal(err)
	}
	answer := make(chan struct{})
	ed.Handle("workspace/applyEdit", func(_ context.Context, params json.RawMessage) (any, error) {
		result, err := ed.ApplyEdit(params)
		close(release)
		<-answer
		return result, err
	})
	go func() { _, _ = lsptest.Call[any](ed, agentproto.MethodRevertChanges, args{}) }() // The model's request shows its effect.
	ed.Await("the listing", func() bool { return len(turn.Results()) == 2 })
	close(answer)
	turn.Wait()
	wantIn(t, model.Requests()[2].Last().Text, "The user undid", "a.txt")
}

func TestAnEditAfterKeepingANewFileIsStillReviewed(t *testing.T) {
	release := make(chan struct{})
	ed := startReviewing(t, llmtest.Start(t,
		calls("file_write", args{"path": "b.txt", "content": "new\n"}), calls("file_edit", swap("b.txt", "new", "newer")).HeldUntil(release), says(".")))
	turn := ed.Begin(agentproto.ChatParams{Message: "write"})
	awaitReview(ed, "b.txt 0:new")
	keep(ed, args{})
	close(release)
	turn.Wait()
	wantReview(t, ed, "b.txt 0:newer")
}

func TestATurnsDiffHoldsOnlyItsOwnChanges(t *testing.T) {
	ed := startReviewing(t, llmtest.Start(t, edits("two", "TWO"), says("."), edits("nine", "NINE"), says(".")))
	ed.Open("a.txt")
	first := ed.Ask("first")
	ed.Append("a.txt", "typed\n")
	first.Then("second")
	change := lsptest.Must[agentproto.ChangesResult](ed, agentproto.MethodChanges, args{"turnId": first.TurnID, "withAfter": true}).Changes[0]
	if *change.Before != tenLines || *change.After != strings.Replace(tenLines, "two", "TWO", 1) {
		t.Fatalf("from %q to %q", *change.Before, *change.After)
	}
}

func TestRewindTakesBackMessagesAndFiles(t *testing.T) {
	model := llmtest.Start(t,
		edits("one", "ONE"), says("."),
		edits("two", "alpha").Calls("file_write", args{"path": "b.txt", "content": "b\n"}), says("."),
		edits("alpha", "beta"), says("."), says("Afresh."))
	ed := startReviewing(t, model)
	first := ed.Ask("first")
	second := ed.Chat(agentproto.ChatParams{
		Message: "second", ConversationID: first.ConversationID, Context: []agentproto.ContextItem{{Label: "log", Text: "x"}},
	})
	second.Then("third")
	params := args{"conversationId": first.ConversationID, "turnId": second.TurnID, "dryRun": true}

	plan := lsptest.Must[agentproto.RewindResult](ed, agentproto.MethodRewind, params)
	wantIn(t, plan, "Conflicts:[]", "Name:a.txt Action:edit", "Name:b.txt Action:delete", "Turns:2", "Draft:second", "Attachments:[log]")
	wantIn(t, ed.Disk("a.txt"), "beta")
	params["dryRun"] = false
	wantIn(t, lsptest.Must[agentproto.RewindResult](ed, agentproto.MethodRewind, params).Files, fmt.Sprintf("%+v", plan.Files))
	ed.WantDisk("a.txt", strings.Replace(tenLines, "one", "ONE", 1))
	wantReview(t, ed, "a.txt 0:ONE")

	ed = ed.Restart()
	replay := lsptest.Must[agentproto.GetConversationResult](ed, agentproto.MethodGetConversation, params)
	wantIn(t, replay, "Message:first")
	wantNotIn(t, replay, "Message:second", "Message:third")
	ed.Chat(agentproto.ChatParams{Message: "fourth", ConversationID: first.ConversationID})
	if last := model.Requests()[6]; last.Contains("alpha") || !last.Contains("ONE") {
		t.Fatalf("the model got %+v", last.Messages)
	}

	params["turnId"] = first.TurnID
	lsptest.Must[any](ed, agentproto.MethodRewind, params)
	ed.WantDisk("a.txt", tenLines)
	wantIn(t, lsptest.Must[agentproto.GetConversationResult](ed, agentproto.MethodGetConversation, params), "Events:[]")
}

func TestAnInlineEditIsOneUndoGroupAndHasItsRemark(t *testing.T) {
	ed := startReviewing(t, llmtest.Start(t, says("On it.").Calls("file_edit", swap("a.txt", "two", "TWO")), edits("three", "THREE"), says("Mind the case.")))
	ed.Open("a.txt")
	turn := ed.Chat(agentproto.ChatParams{Message: "shout", EditRange: &agentproto.Location{URI: ed.URI("a.txt"), Range: lsptest.Lines(1, 3)}})
	wantIn(t, lsptest.All[struct{ UndoGroup string }](ed, "workspace/applyEdit"), fmt.Sprintf("[{UndoGroup:%s} {UndoGroup:%[1]s}]", turn.TurnID))
	if turn.Remark != "Mind the case." {
		t.Fatalf("the remark is %q", turn.Remark)
	}
}

func TestAnInlineEditsRemarkIsShownWithNoPlugin(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("There is much to say. ", 10) + "The end."
	model := llmtest.Start(t, edits("two", "TWO"), says("Callers must\nchange too."), edits("TWO", "Two"), says(long))
	ed := lsptest.Start(t, lsptest.Config{Model: model, Acts: lsptest.Helix, Files: files{"a.txt": tenLines}})
	ed.Open("a.txt")
	ed.Pick("a.txt", lsptest.Lines(1, 3), "Refactor")
	wantIn(t, ed.AwaitMessage("Callers must change too."), "changed a.txt")
	ed.Pick("a.txt", lsptest.Lines(1, 3), "Refactor")
	ed.Await("a chat", func() bool { return len(lsptest.All[any](ed, "window/showDocument")) > 0 })
	shown := lsptest.All[struct{ URI string }](ed, "window/showDocument")[0].URI
	wantIn(t, ed.Disk(strings.TrimPrefix(shown, ed.URI(".")+"/")), "The end.")
}
