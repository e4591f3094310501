package journal_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
	"agent-ls/internal/text"
)

// lines turns "a|b" into two lines.
func lines(s string) string { return strings.ReplaceAll(s, "|", "\n") + "\n" }

func (d desk) hunks() (hunks []agentproto.Hunk) {
	for _, change := range d.changes(which{}) {
		hunks = append(hunks, change.Hunks...)
	}
	return hunks
}

func isConflict(h agentproto.Hunk) bool { return h.Conflict }

func TestUndoAfterTheFileWasChangedAgain(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, before, agent, user string
		// undone is the text after an undo. forced is set if that leaves a conflict, and is the text after a forced one.
		undone, forced string
		// redone is the text after a redo, where that is not the user's.
		redone string
	}{
		{name: "quotes and spaces", before: "top|x = 0|end", agent: "top|x='a'+f( 1 )|end", user: `top|x = "a" + f(1)|end`, undone: "top|x = 0|end"},
		{
			name: "the whole file reindented", before: "if a:|  b|  c|d", agent: "if a:|  b|  new|  c|d", user: "if a:|    b|    new|    c|d",
			undone: "if a:|    b|    c|d",
		},
		{
			name: "a call wrapped", before: "top|end", agent: "top|f(one, two)|end", user: "top|f(|\tone,|\ttwo,|);|end", undone: "top|end",
		},
		{
			name: "blank lines added", before: "a||z", agent: "a||def f():| pass||z", user: "a|||def f():|    pass|||z", undone: "a||z",
		},
		{
			name: "joined with its neighbours", before: "top|f(|a,|b,|)|end", agent: "top|f(|a,|c,|)|end", user: "top|f(a, c)|end",
			undone: "top|f(|a,|b,|)|end", redone: "top|f(|a,|c,|)|end",
		},
		{
			name: "a deletion between reformatted lines", before: "x=1|gone|y=2", agent: "x=1|y=2", user: "x = 1||y = 2",
			undone: "x = 1|gone||y = 2",
		},
		{
			name: "one of five replaced lines", before: "top|a|b|c|d|e|end", agent: "top|A|B|C|D|E|end", user: "top|A|B|mine|D|E|end",
			undone: "top|a|b|mine|d|e|end", forced: "top|a|b|c|d|e|end",
		},
		{
			name: "one of five added lines", before: "top|end", agent: "top|A|B|C|D|E|end", user: "top|A|B|C|D|mine|end",
			undone: "top|mine|end", forced: "top|end",
		},
		{
			name: "one of five lines that replaced two", before: "top|total = 1|other|end", agent: "top|A|total = 20|C|D|E|end",
			user: "top|A|total = 30|C|D|E|end", undone: "top|total = 30|other|end", forced: "top|total = 1|other|end",
		},
		{
			name: "one line edited and the rest reformatted", before: "top|end", agent: "top|a=1|b=2|c=3|end", user: "top|a = 1|b = 7|c = 3|end",
			undone: "top|b = 7|end", forced: "top|end",
		},
		{name: "a line typed into the hunk", before: "top|end", agent: "top|A|B|C|end", user: "top|A|mine|B|C|end", undone: "top|mine|end"},
		{name: "a line deleted from the hunk", before: "top|end", agent: "top|A|B|C|end", user: "top|A|C|end", undone: "top|end"},
		{
			name: "most of the hunk rewritten", before: "top|end", agent: "top|if a {|b|}|end", user: "top|for x {|y|}|end",
			undone: "top|for x {|y|}|end", forced: "top|end",
		},
		{
			name: "a hunk that is itself about spaces", before: "top|x|end", agent: "top|  x|end", user: "top|    x|end",
			undone: "top|    x|end", forced: "top|x|end",
		},
	} {
		for _, eol := range []string{"\n", "\r\n"} {
			t.Run(fmt.Sprintf("%s %q", c.name, eol), func(t *testing.T) {
				spell := func(s string) string { return strings.ReplaceAll(lines(s), "\n", eol) }
				d := sit(t, lsptest.Config{Files: files{"a.txt": spell(c.before)}})
				d.turn(reads("a.txt"), writes("a.txt", spell(c.agent)))
				d.WriteDisk("a.txt", spell(c.user))
				wantEqual(t, "a hunk in review", len(d.hunks()) > 0, true)
				wantEqual(t, "a conflict in review", slices.ContainsFunc(d.hunks(), isConflict), c.forced != "")

				result := d.undo(which{})

				d.WantDisk("a.txt", spell(c.undone))
				wantEqual(t, "a conflict", len(result.Conflicts) > 0, c.forced != "")
				if c.forced != "" {
					d = d.at(d.Restart())
					d.wantConflicts(d.undo(which{HunkIDs: result.Conflicts[0].HunkIDs, Force: true}))
					d.WantDisk("a.txt", spell(c.forced))
				}
				d.wantConflicts(d.redo(which{}))
				d.WantDisk("a.txt", spell(cmp.Or(c.redone, c.user)))
				// The user's text does not become the agent's by being redone.
				wantEqual(t, "a conflict again", len(d.undo(which{}).Conflicts) > 0, c.forced != "")
			})
		}
	}
}

func TestThePiecesOfAnEditedHunkAreReviewedAlone(t *testing.T) {
	d := withNumbers(t)
	d.turn(reads("a.txt"), writes("a.txt", strings.ToUpper(numbers)))
	d.WriteDisk("a.txt", lines("ONE|TWO|mine|FOUR|FIVE"))
	pieces := d.hunks()
	wantEqual(t, "the pieces", fmt.Sprint(len(pieces), pieces[0].Conflict, pieces[1].Conflict, pieces[2].Conflict), "3 false true false")

	lsptest.Must[any](d.Editor, agentproto.MethodKeep, which{HunkIDs: []string{pieces[0].ID}})
	d.wantConflicts(d.undo(which{HunkIDs: []string{pieces[2].ID}}))

	d.WantDisk("a.txt", lines("ONE|TWO|mine|four|five"))
	pieces[0].Kept = true
	wantEqual(t, "the pieces left", fmt.Sprint(d.hunks()), fmt.Sprint(pieces[:2]))
	wantIn(t, d.undo(which{URIs: []string{d.URI("a.txt")}}).Message, "some of the changes to a.txt", "line 3 stays")
}

func TestANewFileThatWasOnlyReformattedIsRemoved(t *testing.T) {
	d := withNumbers(t)
	d.turn(writes("new.py", "x='a'\n"))
	d.WriteDisk("new.py", "x = \"a\"\n")
	d.wantConflicts(d.undo(which{}))
	d.WantDisk("new.py", "(absent)")
	d.redo(which{})
	d.WantDisk("new.py", "x = \"a\"\n")
}

func TestForceOverridesWholeFilesAndRedoGivesThemBack(t *testing.T) {
	d := withNumbers(t)
	start := d.tree()
	d.turn(writes("dir/made.txt", "made\n"), deletes("b.txt"))
	d.WriteDisk("dir/made.txt", "mine\n")
	d.WriteDisk("b.txt", "mine too\n")
	mine := d.tree()
	wantEqual(t, "canForce", d.undo(which{}).Conflicts[0].CanForce, true)

	d.wantConflicts(d.undo(which{Force: true}))

	d.wantTree("after the forced undo", start)
	d = d.at(d.Restart())
	d.wantConflicts(d.redo(which{}))
	d.wantTree("after redo", mine)
}

func TestRevertAnywayIsACodeAction(t *testing.T) {
	d := withNumbers(t)
	d.turn(edits("a.txt", "one", "ONE"))
	d.Open("a.txt")
	d.Replace("a.txt", "ONE", "mine")
	d.Pick("a.txt", text.Range{}, "Undo the last turn")
	d.AwaitMessage("use the code action Revert anyway")
	d.Pick("a.txt", text.Range{}, "Revert anyway")
	d.AwaitMessage("Undid the changes to a.txt")
	d.WantBuffer("a.txt", numbers)
}

func TestTheEditorsOwnUndoBringsARevertedHunkBack(t *testing.T) {
	for _, replacement := range []string{"TWO\n", "", "two\nmore\n"} {
		t.Run(replacement, func(t *testing.T) {
			d := withNumbers(t)
			d.turn(writes("earlier.txt", "x\n"))
			d.Open("a.txt")
			turn := d.turn(edits("a.txt", "two\n", replacement))
			hunks, edited := d.hunks(), d.Buffer("a.txt")
			d.undo(which{HunkIDs: []string{hunks[0].ID}})
			wantEqual(t, "the changes left", len(d.changes(which{TurnID: turn.TurnID})), 0)

			d.Replace("a.txt", numbers, edited)

			wantEqual(t, "the hunks", fmt.Sprint(d.hunks()), fmt.Sprint(hunks))
			wantEqual(t, "the turn undone", d.undo(which{}).TurnID, turn.TurnID)
			d.WantBuffer("a.txt", numbers)
		})
	}
}

func TestAnotherTurnsTextDoesNotBringAHunkBack(t *testing.T) {
	d := withNumbers(t)
	d.turn(edits("a.txt", "two\n", "two\nextra\n"))
	d.turn(edits("a.txt", "extra\n", ""))
	d.undo(which{})
	d.undo(which{})
	wantEqual(t, "the turn undone", d.undo(which{}).TurnID, "")
	d.WantDisk("a.txt", numbers)
}

func TestARestoredBufferNeedsSavingOnlyIfTheFileHasTheAgentsText(t *testing.T) {
	d := withNumbers(t)
	d.Open("a.txt")
	d.Open("b.txt")
	d.Append("b.txt", "mine\n")
	d.turn(edits("a.txt", "one", "ONE"), edits("b.txt", "one", "ONE"))
	d.Save("a.txt")

	result := d.undo(which{})

	wantEqual(t, "unsaved", fmt.Sprint(result.Unsaved), fmt.Sprint([]string{d.URI("a.txt")}))
	wantIn(t, result.Message, "a.txt needs saving")
}

func TestUndoWhileTheChangesAreAwaySaysSoAndWorksOnceTheyAreBack(t *testing.T) {
	t.Parallel()
	for away, back := range map[string]string{
		"stash -u": "stash pop",
		"stash":    "stash pop",
		"switch -c side;add -A;commit -m x;switch -": "switch side",
	} {
		d := sit(t, lsptest.Config{Files: files{"a.txt": numbers, "b.txt": "b\n", "c.txt": "c\n"}})
		d.git("init;add -A;commit -m first")
		start := d.tree()
		turn := d.turn(edits("a.txt", "one", "ONE"), deletes("b.txt"), writes("new/d.txt", "d\n"))
		d.git(away)

		wantIn(t, d.undo(which{}).Message, "a.txt, b.txt", "stashed or on another branch")

		d.git(back)
		result := d.undo(which{})
		d.wantConflicts(result)
		wantEqual(t, "the turn", result.TurnID, turn.TurnID)
		isGits := func(name string, _ node) bool { return strings.HasPrefix(name, ".git") }
		now := d.tree()
		maps.DeleteFunc(now, isGits)
		maps.DeleteFunc(start, isGits)
		wantEqual(t, "the files after git "+away, fmt.Sprint(now), fmt.Sprint(start))
	}
}

// git runs git commands, separated by semicolons, as the user.
func (d desk) git(commands string) {
	d.t.Helper()
	for command := range strings.SplitSeq(commands, ";") {
		git := exec.Command(testenv.Program(d.t, "git"), strings.Fields("-c user.name=t -c user.email=t@example.com "+command)...)
		git.Dir, git.Env = d.Root, []string{"HOME=" + d.Home, "PATH=" + os.Getenv("PATH")}
		if output, err := git.CombinedOutput(); err != nil {
			d.t.Fatalf("git %s: %v: %s", command, err, output)
		}
	}
}
