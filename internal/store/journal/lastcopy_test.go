//go:build unix

package journal_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/text"
)

// runsObserved is a command whose changes are only observed, on every system.
func runsObserved(command string) llmtest.Step {
	return calls("shell_run", args{"command": command, "unsandboxed": true})
}

func TestUndoAsksAboutObservedChanges(t *testing.T) {
	d := withNumbers(t)
	earlier := d.turn(writes("earlier.txt", "x\n"))
	turn := d.turn(edits("a.txt", "one", "ONE"), runsObserved("echo made > made.txt"))
	changes := d.changes(which{})
	wantEqual(t, "observed", fmt.Sprint(changes[0].Observed, changes[1].Observed), "false true")
	d.Forget()
	d.Always(agentproto.Deny)

	wantIn(t, d.undo(which{}).Message, "Undid the changes to a.txt.", "Kept the observed changes to made.txt")

	wantIn(t, d.Questions()[0].Summary, "made.txt")
	d.WantDisk("made.txt", "made\n")
	d.WantDisk("a.txt", numbers)
	wantEqual(t, "the next turn undone", d.undo(which{}).TurnID, earlier.TurnID)
	d.Always(agentproto.Allow)
	d.undo(which{TurnID: turn.TurnID})
	d.WantDisk("made.txt", "(absent)")
}

func TestObservedChangesWithNoPlugin(t *testing.T) {
	d := withNumbers(t)
	d.turn(runsObserved("echo first > first.txt"))
	d.turn(runsObserved("echo second > second.txt"))
	d.Editor = lsptest.Start(t, lsptest.Config{Root: d.Root, Home: d.Home})

	// A client that shows no prompts is taken for a script.
	result := d.undo(which{})
	wantIn(t, result.Observed, "second.txt")
	wantIn(t, result.Notes, "second.txt", "only observed")
	d.WantDisk("second.txt", "(absent)")

	d.Open("a.txt")
	d.Pick("a.txt", text.Range{}, "Undo the last turn")
	d.Pick("a.txt", text.Range{}, "Deny")
	d.AwaitMessage("Kept the observed changes to first.txt")
	d.WantDisk("first.txt", "first\n")
}

func TestANewFileStaysIfItsOriginalHasNoCopy(t *testing.T) {
	t.Parallel()
	for _, steps := range [][]llmtest.Step{
		{runsObserved("tar czf x.tgz build && rm -r build")},
		{runsObserved("tar czf x.tgz build"), runsObserved("rm -r build")},
	} {
		d := sit(t, lsptest.Config{Files: files{".gitignore": "build/\n", "build/out": "built\n"}})
		d.git("init")
		d.turn(steps...)
		packed := d.Disk("x.tgz")

		result := d.undo(which{})

		d.wantConflicts(result, "x.tgz")
		wantIn(t, result.Message, "last copy of build")
		d.WantDisk("x.tgz", packed)
		d.undo(which{Force: true})
		d.WantDisk("x.tgz", "(absent)")
		d.redo(which{})
		d.WantDisk("x.tgz", packed)
	}
}

func TestANewFileStaysIfItsOriginalCannotReturn(t *testing.T) {
	for name, spoil := range map[string]func(desk, *lsptest.Turn){
		"its place is taken": func(d desk, _ *lsptest.Turn) { d.WriteDisk("a.txt", "mine\n") },
		"it was restored and removed again": func(d desk, _ *lsptest.Turn) {
			d.undo(which{URIs: []string{d.URI("a.txt")}})
			d.must(os.Remove(d.Path("a.txt")))
		},
		"its copy is damaged": func(d desk, turn *lsptest.Turn) { d.rewrite(d.stored(turn, ".data"), "three", "thrEe") },
	} {
		t.Run(name, func(t *testing.T) {
			d := withNumbers(t)
			spoil(d, d.turn(runs("tr a-z A-Z < a.txt > upper.txt && rm a.txt")))
			wantIn(t, d.undo(which{}).Message, "upper.txt: it may hold the last copy of a.txt")
			d.WantDisk("upper.txt", strings.ToUpper(numbers))
		})
	}
}

func TestRedoOfAMoveKeepsTheFileIfItsNewNameCannotBeMade(t *testing.T) {
	for name, story := range map[string]func(desk){
		"the user removed it": func(d desk) {
			d.must(os.Remove(d.Path("moved.txt")))
			d.undo(which{})
		},
		"the user emptied it": func(d desk) {
			d.WriteDisk("moved.txt", "")
			d.undo(which{})
		},
		"its place is taken": func(d desk) {
			d.undo(which{})
			d.WriteDisk("moved.txt", "mine\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := withNumbers(t)
			d.turn(runs("cat a.txt > moved.txt && rm a.txt"))
			story(d)
			wantIn(t, d.redo(which{}).Message, "redo cannot make moved.txt again")
			d.WantDisk("a.txt", numbers)
		})
	}
}

func TestAFileTooLargeToLoadIsUndoneAndRedone(t *testing.T) {
	d := withNumbers(t)
	const size = 65 << 20
	d.must(os.Truncate(d.Path("a.txt"), size))
	d.turn(deletes("a.txt"))
	d.wantConflicts(d.undo(which{}))
	info, err := os.Stat(d.Path("a.txt"))
	d.must(err)
	wantEqual(t, "the size", info.Size(), size)
	d.wantConflicts(d.redo(which{}))
	d.WantDisk("a.txt", "(absent)")
}

func TestANestedRepositoryReturnsAndIsNotRemovedOnceUsed(t *testing.T) {
	t.Parallel()
	d := sit(t, lsptest.Config{Files: files{"inner/a.txt": numbers}})
	d.git("-C inner init --template=;-C inner add -A;-C inner commit -m first")
	start := d.tree()
	d.turn(deletesAll("inner"))
	d.wantConflicts(d.undo(which{}))
	d.wantTree("after undo", start)

	d.git("-C inner commit --allow-empty -m second")
	wantIn(t, d.redo(which{}).Message, "repository was used since")
	d.git("-C inner fsck --strict;-C inner show HEAD~:a.txt")
}

func TestALargeNewFolderIsOneLineWithItsTrueCount(t *testing.T) {
	d := withNumbers(t)
	start := d.tree()
	turn := d.turn(runs("for d in a b c; do mkdir -p .venv/$d; for i in $(seq 1000); do echo $i > .venv/$d/$i; done; done; echo more >> a.txt"))
	for _, changes := range [][]agentproto.Change{turn.Results()[0].Changes, d.changes(which{})} {
		wantEqual(t, "the rows", len(changes), 2)
		wantEqual(t, "the folder's row", changes[0].Diff, ".venv/: 3000 files\n")
		wantEqual(t, "the files", agentproto.CountFiles(changes), 3001)
	}
	d.WriteDisk(".venv/a/mine", "mine\n")
	wantIn(t, d.undo(which{}).Message, "Undid the changes to .venv/ (3000 files), a.txt. Left the folder .venv, which")
	for _, name := range []string{".venv/a/mine", ".venv/a", ".venv"} {
		d.must(os.Remove(d.Path(name)))
	}
	d.wantTree("after undo", start)
}

func TestAResultThatWasTooLargeToCopyIsCopiedByUndo(t *testing.T) {
	d := withNumbers(t)
	turn := d.turn(runs("echo made > made.txt"))
	// This is how the journal records a result past record.MaxResultBytes.
	log := d.stored(turn, ".jsonl")
	d.WriteDisk(log, regexp.MustCompile(`"data":{[^}]*}`).ReplaceAllString(d.Disk(log), `"size":5`))
	for range 2 {
		d.wantConflicts(d.undo(which{}))
		d.WantDisk("made.txt", "(absent)")
		d.wantConflicts(d.redo(which{}))
		d.WantDisk("made.txt", "made\n")
	}
}

func TestUndoSaysWhenOnlyTheBufferOfAMovedFileIsRestored(t *testing.T) {
	d := withNumbers(t)
	d.turn(edits("a.txt", "one", "ONE"))
	d.Open("a.txt")
	d.Append("a.txt", "mine\n")
	d.must(os.Rename(d.Path("a.txt"), d.Path("moved.txt")))
	wantIn(t, d.undo(which{}).Message, "a.txt is restored in the editor only")
	d.WantBuffer("a.txt", numbers+"mine\n")
}
