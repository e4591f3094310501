package journal_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

const numbers = "one\ntwo\nthree\nfour\nfive\n"

func withNumbers(t *testing.T) desk {
	t.Parallel()
	return sit(t, lsptest.Config{Files: files{"a.txt": numbers, "b.txt": numbers}})
}

func TestEmptyResultsHaveTheirLists(t *testing.T) {
	d := withNumbers(t)
	for method, want := range map[string]string{
		"agent/undo": `{"restored":[],"conflicts":[]}`, "agent/redo": `{"restored":[],"conflicts":[]}`, "agent/changes": `{"changes":[]}`,
	} {
		wantEqual(t, method, string(lsptest.Must[json.RawMessage](d.Editor, method, args{})), want)
	}
	_, err := lsptest.Call[any](d.Editor, agentproto.MethodUndo, which{TurnID: "../x"})
	wantIn(t, err, "no turn")
	wantIn(t, d.undo(which{TurnID: d.turn().TurnID}).Notes, "changed no file")
}

func TestHunksAreLocatedKeptAndUndoneAlone(t *testing.T) {
	d := withNumbers(t)
	d.turn(edits("a.txt", "one", "ONE", "five", "FIVE"))
	d.Open("a.txt")
	d.Replace("a.txt", "three\n", "three\nmine\n")

	change := d.changes(which{})[0]
	first, last := change.Hunks[0], change.Hunks[1]
	wantEqual(t, "before", *change.Before, numbers)
	wantEqual(t, "the hunk", fmt.Sprint(last.Range, last.OldText, last.NewText), "{{5 0} {6 0}}five\nFIVE\n")

	lsptest.Must[any](d.Editor, agentproto.MethodKeep, which{HunkIDs: []string{last.ID}})
	d.undo(which{HunkIDs: []string{first.ID}})
	d.WantBuffer("a.txt", "one\ntwo\nthree\nmine\nfour\nFIVE\n")
	d.WantDisk("a.txt", "ONE\ntwo\nthree\nfour\nFIVE\n")
	d.Save("a.txt")

	d = d.at(d.Restart())
	last.Kept = true
	if left := d.changes(which{})[0].Hunks; !slices.Equal(left, []agentproto.Hunk{last}) {
		t.Fatalf("after a restart the hunks are %+v", left)
	}
	d.undo(which{})
	d.redo(which{HunkIDs: []string{first.ID}})
	d.WantDisk("a.txt", "ONE\ntwo\nthree\nmine\nfour\nfive\n")
}

func TestUndoByFile(t *testing.T) {
	d := withNumbers(t)
	turn := d.turn(edits("a.txt", "one", "ONE"), writes("new/deep/c.txt", "c\n"), edits("b.txt", "two", "TWO"), moves("b.txt", "d.txt"))

	result := d.undo(which{URIs: []string{d.URI("new/deep/c.txt"), d.URI("d.txt")}})

	wantEqual(t, "the tree", fmt.Sprint(d.tree().names(isAny)), "[a.txt b.txt]")
	d.WantDisk("b.txt", numbers)
	wantEqual(t, "the changes left", len(d.changes(which{TurnID: turn.TurnID})), 1)
	told := lsptest.All[agentproto.DidChangeFilesParams](d.Editor, agentproto.MethodDidChangeFiles)
	wantEqual(t, "the notification", fmt.Sprint(told[len(told)-1]), fmt.Sprint(agentproto.DidChangeFilesParams{TurnID: turn.TurnID, URIs: result.Restored}))
}

func TestWithNoTurnNamedUndoWalksBackAndRedoRetraces(t *testing.T) {
	d := withNumbers(t)
	first := d.turn(edits("a.txt", "one", "ONE"))
	second := d.turn(edits("a.txt", "five", "FIVE"))
	d.turn()
	called := d.Tool("file_delete", args{"path": "b.txt"})

	wantEqual(t, "the conversation's turn", d.undo(which{ConversationID: first.ConversationID}).TurnID, first.TurnID)
	d.WantDisk("a.txt", "one\ntwo\nthree\nfour\nFIVE\n")
	for _, want := range []string{called.TurnID, second.TurnID, ""} {
		wantEqual(t, "undone", d.undo(which{}).TurnID, want)
	}
	for _, want := range []string{second.TurnID, called.TurnID, first.TurnID, ""} {
		wantEqual(t, "redone", d.redo(which{}).TurnID, want)
	}
}

func TestUndosAtOnceEachTakeATurn(t *testing.T) {
	d := withNumbers(t)
	start := d.tree()
	var undos conc.WaitGroup
	for _, word := range strings.Fields(numbers) {
		d.turn(edits("a.txt", word, strings.ToUpper(word)))
	}
	for range strings.Fields(numbers) {
		undos.Go(func() {
			if _, err := lsptest.Call[any](d.Editor, agentproto.MethodUndo, nil); err != nil {
				t.Error(err)
			}
		})
	}
	undos.Wait()
	d.wantTree("after five undos", start)
}

func TestConflictsKeepTheUsersText(t *testing.T) {
	d := withNumbers(t)
	earlier := d.turn(writes("earlier.txt", "x\n"))
	d.turn(edits("a.txt", "one", "ONE", "five", "FIVE"), writes("dir/made.txt", "made\n"), writes("other/made.txt", "made\n"), deletes("b.txt"))
	mine := files{"a.txt": "ONE, mine\ntwo\nthree\nfour\nFIVE\n", "dir/made.txt": "made\nmine\n", "other/mine.txt": "mine\n", "b.txt": "mine\n"}
	for name, content := range mine {
		d.WriteDisk(name, content)
	}

	d.wantConflicts(d.undo(which{}), "b.txt", "dir/made.txt", "a.txt")

	mine["a.txt"], mine["other/made.txt"] = "ONE, mine\ntwo\nthree\nfour\nfive\n", "(absent)"
	for name, content := range mine {
		d.WantDisk(name, content)
	}
	wantEqual(t, "the turn past the known conflicts", d.undo(which{}).TurnID, earlier.TurnID)
	d.WriteDisk("a.txt", "ONE\ntwo\nthree\nfour\nfive\n")
	d.undo(which{})
	d.WantDisk("a.txt", numbers)
}

func TestAnEditIsFollowedThroughALaterMove(t *testing.T) {
	d := withNumbers(t)
	turn := d.turn(edits("a.txt", "one", "ONE"))
	d.turn(moves("a.txt", "lib/c.txt"))
	d.wantConflicts(d.undo(which{TurnID: turn.TurnID}))
	d.WantDisk("lib/c.txt", numbers)
}

func TestAnEditThatWasNeverSavedLeavesNothingToUndo(t *testing.T) {
	d := withNumbers(t)
	d.Open("a.txt")
	d.turn(edits("a.txt", "one\n", "one\nextra\n"))
	d.Close("a.txt")
	d.wantConflicts(d.undo(which{}))
	d.WantDisk("a.txt", numbers)
}

func TestUnsavedTextComesBackWithADeletedFile(t *testing.T) {
	t.Parallel()
	d := sit(t, lsptest.Config{Files: files{"a.txt": "\ufeffone\r\n"}})
	d.Open("a.txt")
	d.Append("a.txt", "mine\r\n")
	d.turn(deletes("a.txt"))
	d.undo(which{})
	d.WantDisk("a.txt", "\ufeffone\r\nmine\r\n")
}

func TestTheModelIsToldOnceWhatWasUndone(t *testing.T) {
	d := withNumbers(t)
	turn := d.turn(edits("a.txt", "one", "ONE"), edits("b.txt", "one", "ONE"))
	told := func() string {
		d.model.Script(says("Noted."))
		d.Chat(agentproto.ChatParams{ConversationID: turn.ConversationID, Message: "next"})
		requests := d.model.Requests()
		return requests[len(requests)-1].Last().Text
	}
	d.undo(which{URIs: []string{d.URI("b.txt")}})
	d = d.at(d.Restart())
	wantIn(t, told(), "undone, in: b.txt.")
	wantEqual(t, "the message after", told(), "next")
	d.redo(which{})
	wantIn(t, told(), "redone, in: b.txt.")
}

func TestUndoingARunningTurnStopsIt(t *testing.T) {
	d := withNumbers(t)
	d.model.Script(edits("a.txt", "one", "ONE"), says("Still at it").HeldUntil(make(chan struct{})))
	turn := d.Begin(agentproto.ChatParams{Message: "go"})
	turn.AwaitEvent(agentproto.EventText)

	_, err := lsptest.Call[any](d.Another(), agentproto.MethodUndo, nil)
	wantIn(t, err, "another window")
	d.WantDisk("a.txt", strings.Replace(numbers, "one", "ONE", 1))

	d.undo(which{})
	wantEqual(t, "the end", turn.AwaitEvent(agentproto.EventDone).StopReason, agentproto.StopCancelled)
	d.WantDisk("a.txt", numbers)
}

func TestARefusedChangeIsReportedByFileAndTheRestUndone(t *testing.T) {
	t.Parallel()
	d := sit(t, lsptest.Config{Files: files{"dir/a.txt": "a\n", "dir/b.txt": "b\n", "dir/c.txt": "c\n"}})
	start, refused := d.tree(), false
	d.Open("dir/a.txt")
	d.Open("dir/b.txt")
	d.Handle("workspace/applyEdit", func(_ context.Context, params json.RawMessage) (any, error) {
		if refused {
			return args{"applied": false, "failureReason": "Buffer is read-only"}, nil
		}
		refused = true
		return d.ApplyEdit(params)
	})

	result := d.Tool("directory_delete", args{"path": "dir", "recursive": true})

	wantIn(t, result.Message, "did not apply", "Buffer is read-only", "Changed before that: dir/", "Not changed: dir/c.txt")
	wantEqual(t, "the changes", len(d.changes(which{TurnID: result.TurnID})), 1)
	d.wantConflicts(d.undo(which{}))
	d.wantTree("after undo", start)
}

func TestARefusedUndoIsAConflictAndCanBeRepeated(t *testing.T) {
	d := withNumbers(t)
	d.Open("a.txt")
	d.turn(edits("a.txt", "one", "ONE"), edits("b.txt", "one", "ONE"))
	d.Handle("workspace/applyEdit", func(context.Context, json.RawMessage) (any, error) { return args{"applied": false}, nil })
	d.wantConflicts(d.undo(which{}), "a.txt")
	d.WantDisk("b.txt", numbers)
	d.Handle("workspace/applyEdit", nil)
	d.wantConflicts(d.undo(which{}))
	d.WantBuffer("a.txt", numbers)
}

func TestADeleteTooLargeSaysSo(t *testing.T) {
	d := withNumbers(t)
	d.WriteDisk("dir/small.txt", "small\n")
	d.WriteDisk("dir/huge", "")
	d.must(os.Truncate(d.Path("dir/huge"), 128<<20+1))

	d.turn(deletesAll("dir"))

	wantIn(t, d.Questions()[0].Detail, "cannot be undone", "128 MB")
	d.wantConflicts(d.undo(which{}), "dir/huge")
	d.WantDisk("dir/small.txt", "small\n")
	d.WantDisk("dir/huge", "(absent)")
}

func TestGitIsLeftAloneAndIgnoredFilesComeBack(t *testing.T) {
	d := withNumbers(t)
	d.WriteDisk(".gitignore", "*.log\n")
	d.WriteDisk("run.log", "ignored\n")
	for _, arguments := range [][]string{{"init", "-q"}, {"add", "b.txt"}} {
		git := exec.Command(testenv.Program(t, "git"), arguments...)
		git.Dir, git.Env = d.Root, []string{"HOME=" + d.Home}
		d.must(git.Run())
	}
	start := d.tree()
	d.turn(edits("a.txt", "one", "ONE"), deletes("run.log"))
	d.undo(which{})
	d.wantTree("after undo", start)
}
