//go:build unix

package journal_test

import (
	"os"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

func TestUndoOfACommandUnderABufferThatWasNotReloaded(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"echo more >> a.txt", "rm a.txt", "mv a.txt b.txt", "chmod 700 a.txt", `printf '\0\0\1' > a.txt`} {
		for _, canSave := range []bool{false, true} {
			d := sit(t, lsptest.Config{Files: files{"a.txt": numbers}, Acts: lsptest.Helix, Flags: agentproto.ClientFlags{Save: canSave}})
			start := d.tree()
			d.Open("a.txt")
			d.turn(runs(command))
			d.wantConflicts(d.undo(which{}))
			d.wantTree("after undoing "+command, start)
			d.WantBuffer("a.txt", numbers)
		}
	}
}

func TestUndoOfAFolderThatBecameALink(t *testing.T) {
	t.Parallel()
	d := sit(t, lsptest.Config{Files: files{"old/a.txt": numbers, "old/sub/b.txt": "b\n"}})
	start := d.tree()
	d.turn(runs("mv old new && ln -s new old"))
	end := d.tree()
	d.wantConflicts(d.undo(which{}))
	d.wantTree("after undo", start)
	d.wantConflicts(d.redo(which{}))
	d.wantTree("after redo", end)
}

func TestUndoFollowsNoLinkThatWasPutInPlaceSince(t *testing.T) {
	t.Parallel()
	d := sit(t, lsptest.Config{Files: files{"dir/a.txt": numbers}})
	d.turn(deletes("dir/a.txt"))
	elsewhere := t.TempDir()
	d.must(os.Remove(d.Path("dir")))
	d.must(os.Symlink(elsewhere, d.Path("dir")))
	d.wantConflicts(d.undo(which{}), "dir/a.txt")
	d.WantDisk(elsewhere+"/a.txt", "(absent)")
}

func TestUndoInAFolderThatACommandMadeReadOnly(t *testing.T) {
	t.Parallel()
	d := sit(t, lsptest.Config{Files: files{"dir/a.txt": numbers, "sealed/b.txt": numbers}})
	d.must(os.Chmod(d.Path("sealed"), 0o555))
	t.Cleanup(func() { _, _ = os.Chmod(d.Path("sealed"), 0o755), os.Chmod(d.Path("dir"), 0o755) })
	start := d.tree()
	d.turn(runs("echo more >> dir/a.txt && chmod -R a-w dir && chmod u+w sealed && rm -r sealed"))
	d.wantConflicts(d.undo(which{}))
	d.wantTree("after undo", start)
}

func TestUndoAfterAKillInACommandSaysWhatItCannotKnow(t *testing.T) {
	t.Parallel()
	d := sit(t, lsptest.Config{Binary: testenv.Binary(t), Files: files{"a.txt": numbers}})
	earlier := d.turn(writes("earlier.txt", "x\n"))
	wantEqual(t, "the files of a turn that changed nothing", d.filesOf(d.turn(runs("true"))), 0)
	d.model.Script(runs("echo more >> a.txt; while echo written; do sleep 0.05; done"))
	d.Begin(agentproto.ChatParams{Message: "go"}).AwaitEvent(agentproto.EventToolOutput)
	wantEqual(t, "the changes shown meanwhile", len(d.changes(which{})), 1)
	d.must(d.Process.Kill())

	d = d.at(d.Restart())

	wantIn(t, d.undo(which{}).Notes, "killed while a command ran")
	wantEqual(t, "the next turn undone", d.undo(which{}).TurnID, earlier.TurnID)
}
