//go:build unix

package journal_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/lsptest"
)

// The files in testdata were written by released versions, in a folder that is spelled /workspace
// there. Never change one: add a folder for a new version.
const goldenTurn, goldenTurn2 = "663720ab1e517z65rh-663720ab1e403imsk6", "6637b36a05b07vjap3-6637b36a0595duhru3"

func golden(t testing.TB, name string) (log, data string) {
	rawLog, errLog := os.ReadFile("testdata/" + name + ".jsonl")
	rawData, errData := os.ReadFile("testdata/" + name + ".data")
	if errLog != nil || errData != nil {
		t.Fatal(errLog, errData)
	}
	return string(rawLog), string(rawData)
}

// afterGoldenTurn is the workspace as that turn left it, with a journal.
func afterGoldenTurn(t testing.TB, log, data string) desk {
	d := sit(t, lsptest.Config{Files: files{
		"hunks.txt": "one\ntwo\n}\nfour\n}\nfive\nsix\n", "wide.txt": utf16File("é😀\r\nnew\r\n"), "open.txt": "edited\n",
		"lib/to.txt": "moved\n", "made/new.txt": "new\n",
	}})
	d.WriteDisk(filepath.Join(d.journalDir(), goldenTurn+".jsonl"), strings.ReplaceAll(log, `"/workspace/`, `"`+d.Root+"/"))
	d.WriteDisk(filepath.Join(d.journalDir(), goldenTurn+".data"), data)
	return d
}

func TestVersion1StillOpens(t *testing.T) {
	t.Parallel()
	log, data := golden(t, "v1/"+goldenTurn)
	d := afterGoldenTurn(t, log, data)
	var hunks string
	for _, hunk := range d.changes(which{})[0].Hunks {
		hunks += fmt.Sprintf("%s %q %q %v; ", hunk.ID, hunk.OldText, hunk.NewText, hunk.Kept)
	}
	wantEqual(t, "the hunks", hunks, `bd27560380ab-0 "three\n" "" false; 284a307bde6e-0 "" "six\n" true; `)
	d.wantConflicts(d.redo(which{}))
	d.WantDisk("hunks.txt", "ONE\ntwo\n}\nfour\n}\nfive\nsix\n")

	d.wantConflicts(d.undo(which{}))

	now := d.tree()
	plain := now["from.txt"].mode
	d.wantTree("after undo", tree{
		"hunks.txt": {plain, "one\ntwo\nthree\n}\nfour\n}\nfive\n"}, "wide.txt": {plain, utf16File("é😀\r\nold\r\n")},
		"open.txt": {plain, "typed\n"}, "from.txt": {plain, "moved\n"},
		"gone": {os.ModeDir | 0o755, ""}, "gone/empty": {os.ModeDir | 0o700, ""}, "gone/run.sh": {0o755, "echo\n"},
		"gone/blob": {0o644, "\x00\x01\x00\xff"}, "gone/link": {os.ModeSymlink | now["gone/link"].mode, "run.sh"},
	})
}

func TestVersion2StillOpens(t *testing.T) {
	t.Parallel()
	log, data := golden(t, "v2/"+goldenTurn2)
	d := sit(t, lsptest.Config{Files: files{
		"hunks.txt": lines("ONE|two|typed|three|four|FIVE"), "split.txt": lines("one|inserted|two|three|four|five"),
		"lib/to.txt": "moved\n", "last.txt": "built\n", "seen.txt": "seen\n",
	}})
	// Ids that no hash gives show that the hunks are read, and not worked out again.
	log = strings.NewReplacer(`"/workspace/`, `"`+d.Root+"/", "7fb22f07f55b", "stored").Replace(log)
	d.WriteDisk(filepath.Join(d.journalDir(), goldenTurn2+".jsonl"), log)
	d.WriteDisk(filepath.Join(d.journalDir(), goldenTurn2+".data"), data)
	var hunks string
	for _, hunk := range d.changes(which{})[0].Hunks {
		hunks += fmt.Sprintf("%s %q %q %v; ", hunk.ID, hunk.OldText, hunk.NewText, hunk.Kept)
	}
	wantEqual(t, "the hunks", hunks, `06d3c2caf402-0 "one\n" "ONE\n" true; stored-0 "five\n" "FIVE\n" false; `)
	d.wantConflicts(d.redo(which{}))
	d.WantDisk("split.txt", lines("ONE|inserted|TWO|THREE|mine|FIVE"))

	result := d.undo(which{})

	d.wantConflicts(result, "last.txt", "split.txt")
	wantIn(t, result.Observed, "seen.txt")
	plain := d.tree()["from.txt"].mode
	d.wantTree("after undo", tree{
		"hunks.txt": {plain, lines("one|two|typed|three|four|five")}, "split.txt": {plain, lines("one|inserted|two|three|mine|five")},
		"from.txt": {plain, "moved\n"}, "gone.txt": {0o644, "gone\n"}, "last.txt": {plain, "built\n"},
	})
}

// Whatever a journal holds, the server answers, only appends to it, and keeps what the user wrote.
func FuzzJournal(f *testing.F) {
	log, data := golden(f, "v1/"+goldenTurn)
	f.Add(log, data)
	log2, data2 := golden(f, "v2/"+goldenTurn2)
	f.Add(log2, data2)
	f.Add(strings.ReplaceAll(log2, `"end":4`, `"end":-4`), data2)
	f.Add(strings.ReplaceAll(log2, `"start":25`, `"start":1`), data2)
	f.Add(strings.ReplaceAll(log2, `"steps":[0,1]`, `"steps":[0,0,1,0]`), data2)
	f.Add(strings.ReplaceAll(log2, `-0/0.0-4`, `-0`), data2)
	f.Add(strings.ReplaceAll(log, "landed", "failed"), data[:40])
	f.Add(strings.ReplaceAll(log, `{"landed"`, `{"note":"n","failed"`)+`{"step":{"n":20,"path":{"bytes":"L/8="},"after":{"kind":"special"}}}`, data)
	for line := range strings.Lines(log) {
		f.Add(line, data)
	}
	f.Fuzz(func(t *testing.T, log, data string) {
		d := afterGoldenTurn(t, log, data)
		path := filepath.Join(d.journalDir(), goldenTurn+".jsonl")
		stored := d.Disk(path)
		d.WriteDisk("hunks.txt", d.Disk("hunks.txt")+"the user's line\n")
		for _, method := range []string{agentproto.MethodChanges, agentproto.MethodKeep, agentproto.MethodUndo, agentproto.MethodRedo} {
			if _, err := lsptest.Call[any](d.Editor, method, nil); err != nil {
				wantIn(t, err, "newer agent-ls")
			}
			wantIn(t, d.tree(), "the user's line")
		}
		wantEqual(t, "only appended", strings.HasPrefix(d.Disk(path), stored), true)
	})
}
