package journal_test

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

// fillDisk makes the server's writes fail halfway, past that size of a file.
func (d desk) fillDisk(size uint64) {
	d.t.Helper()
	d.must(unix.Prlimit(d.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
}

func TestADiskThatFillsAtAnyPointLosesNothing(t *testing.T) {
	t.Parallel()
	d := sit(t, lsptest.Config{Binary: testenv.Binary(t), Files: files{"dir/a.txt": numbers, "dir/b.txt": strings.Repeat(numbers, 4)}})
	start, failures := d.tree(), 0
	for size := uint64(0); size < 1500; size += 23 {
		d.fillDisk(size)
		if result := d.Tool("directory_delete", args{"path": "dir", "recursive": true}); !result.OK {
			failures++
			wantIn(t, result.Message, "Nothing was changed", "free space")
			d.wantTree("after a failure", start)
		}
		d.undo(which{})
		d.wantTree("after an undo with the disk still full", start)
		d.fillDisk(unix.RLIM_INFINITY)
		d.undo(which{})
	}
	if failures == 0 || failures > 1500/23 {
		t.Fatalf("%d deletes failed; some must, and not all", failures)
	}
}

func TestAnUndoThatFindsTheDiskFullCanBeRepeated(t *testing.T) {
	t.Parallel()
	d := sit(t, lsptest.Config{Binary: testenv.Binary(t), Files: files{"large.txt": strings.Repeat(numbers, 1000), "small.txt": numbers}})
	start := d.tree()
	d.turn(deletes("large.txt"), deletes("small.txt"))
	d.fillDisk(100)
	result := d.undo(which{})
	d.wantConflicts(result, "large.txt")
	wantIn(t, result.Notes, "could not be updated")
	wantEqual(t, "the files", strings.Join(d.tree().names(isAny), " "), "small.txt")
	d.fillDisk(unix.RLIM_INFINITY)
	d.wantConflicts(d.undo(which{}))
	d.wantTree("after the second undo", start)
}

func TestANameThatIsNotUTF8ComesBack(t *testing.T) {
	t.Parallel()
	d := sit(t, lsptest.Config{Files: files{"dir/caf\xe9\n.txt": numbers}})
	d.must(os.Chmod(d.Path("dir"), 0o775|os.ModeSetgid|os.ModeSticky))
	start := d.tree()
	d.turn(deletesAll("dir"))
	d.wantConflicts(d.undo(which{}))
	d.wantTree("after undo", start)
}
