package journal_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/lsptest"
)

func (d desk) rewrite(path, old, replacement string) string {
	d.t.Helper()
	wantIn(d.t, d.Disk(path), old)
	d.WriteDisk(path, strings.Replace(d.Disk(path), old, replacement, 1))
	return d.Disk(path)
}

func TestNothingChangesWhereTheJournalCannotBeWritten(t *testing.T) {
	d := withNumbers(t)
	d.WriteDisk(d.journalDir(), "a file in the folder's place")
	wantIn(t, d.Tool("file_edit", swap("a.txt", "one", "ONE")).Message, "Nothing was changed", "undo journal")
	d.WantDisk("a.txt", numbers)
}

func TestDamageCostsOnlyItsFile(t *testing.T) {
	t.Parallel()
	for _, damage := range [][3]string{
		{".data", "three", "thrEe"}, {".jsonl", `"step":{`, `"step"#{`},
		{".jsonl", `"before"`, `"befoXe"`}, {".jsonl", `"kind":"file"`, `"kind":"fiXe"`},
	} {
		d := sit(t, lsptest.Config{Files: files{"a.txt": numbers, "b.txt": "b\n"}})
		turn := d.turn(edits("a.txt", "one", "ONE"), edits("b.txt", "b", "B"))
		damaged := d.rewrite(d.stored(turn, damage[0]), damage[1], damage[2])

		wantIn(t, d.undo(which{}), "damaged")

		d.WantDisk("a.txt", strings.Replace(numbers, "one", "ONE", 1))
		d.WantDisk("b.txt", "b\n")
		wantIn(t, d.Disk(d.stored(turn, damage[0])), damaged)
	}
}

func (d desk) age(turn *lsptest.Turn, days int) {
	for _, extension := range []string{".jsonl", ".data", ".lock"} {
		d.must(os.Chtimes(d.stored(turn, extension), time.Time{}, time.Now().AddDate(0, 0, -days)))
	}
}

// prune starts a server, which prunes after its first turn that changes a file.
func (d desk) prune() {
	other := d.at(d.Another())
	other.turn(writes("pruning.txt", time.Now().String()))
	other.Stop()
}

func (d desk) filesOf(turn *lsptest.Turn) int {
	found, _ := filepath.Glob(d.stored(turn, ".*"))
	return len(found)
}

func TestANewerJournalIsLeftAlone(t *testing.T) {
	d := withNumbers(t)
	turn := d.turn(edits("a.txt", "one", "ONE"))
	newer := d.rewrite(d.stored(turn, ".jsonl"), `"version":2`, `"version":3`)
	for _, method := range []string{agentproto.MethodUndo, agentproto.MethodChanges, agentproto.MethodKeep} {
		_, err := lsptest.Call[any](d.Editor, method, nil)
		wantIn(t, err, "newer agent-ls", "Upgrade")
	}
	d.age(turn, 31)
	d.prune()
	d.WantDisk(d.stored(turn, ".jsonl"), newer)
}

func TestPruningByAgeCoversEveryWorkspace(t *testing.T) {
	d := withNumbers(t)
	old, crashed, recent := d.turn(edits("a.txt", "one", "ONE")), d.turn(edits("a.txt", "two", "TWO")), d.turn(edits("b.txt", "one", "ONE"))
	d.age(old, 31)
	d.age(crashed, 31)
	d.age(recent, 29)
	d.must(os.Remove(d.stored(crashed, ".jsonl")))

	sit(t, lsptest.Config{Home: d.Home}).prune()

	wantEqual(t, "the old turns' files", d.filesOf(old)+d.filesOf(crashed), 0)
	wantIn(t, d.undo(which{TurnID: old.TurnID}).Notes, "30 days")
	d.undo(which{})
	d.WantDisk("b.txt", numbers)
}

func TestPruningBySizeTakesTheOldest(t *testing.T) {
	d := withNumbers(t)
	older, newer := d.turn(edits("a.txt", "one", "ONE")), d.turn(edits("b.txt", "one", "ONE"))
	d.must(os.Truncate(d.stored(older, ".data"), 600<<20))
	d.must(os.Truncate(d.stored(newer, ".data"), 600<<20))
	d.prune()
	wantEqual(t, "the older turn's files", d.filesOf(older), 0)
	d.undo(which{TurnID: newer.TurnID})
	d.WantDisk("b.txt", numbers)
}
