package workspace

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
)

// Limits on what one message shows of a list of changes.
const (
	maxShownChanges = 1000
	maxShownBytes   = 8 << 20
	// A folder that was created or deleted with more files than this is shown as one row.
	maxUnfoldedFiles = 100
)

// Row is one line in a list of changes.
type Row struct {
	Change
	// Index is the change's place in the list that was given to Fold.
	Index int
	// Files is set if the row stands for a folder and the files in it, and is their number.
	Files int
	// More is set on the last row of a list that was cut short, and is the number of files left out.
	More int
}

// Fold returns the rows to show for some changes. A new .venv is one row, not one for each of its files.
func Fold(changes []Change) []Row {
	rows := foldFolders(changes)
	if len(rows) <= maxShownChanges {
		return rows
	}
	for _, leftOut := range rows[maxShownChanges:] {
		rows[maxShownChanges-1].More += max(leftOut.Files, 1)
	}
	return rows[:maxShownChanges]
}

// FoldedNames names changes for a message, such as "main.go" and ".venv/ (3000 files)".
func FoldedNames(changes []Change) (names []string) {
	for _, row := range foldFolders(changes) {
		if row.Files > 0 {
			names = append(names, fmt.Sprintf("%s/ (%d files)", row.Path.Name, row.Files))
		} else {
			names = append(names, row.Path.Name)
		}
	}
	return names
}

func foldFolders(changes []Change) (rows []Row) {
	folders := map[string]int{} // By path, the index of the change that created or deleted a folder.
	for i, c := range changes {
		if c.From == nil && (c.Before.Kind == Dir) != (c.After.Kind == Dir) {
			folders[c.Path.Real] = i
		}
	}
	// For each change, outermost is the index of the highest of those folders that holds it, or its own index.
	// files counts the files under each such index. A move, whose From is set, is never folded.
	outermost := make([]int, len(changes))
	files := make([]int, len(changes))
	for i, c := range changes {
		outermost[i] = i
		for dir := c.Path.Real; dir != filepath.Dir(dir) && c.From == nil; dir = filepath.Dir(dir) {
			if index, found := folders[dir]; found {
				outermost[i] = index
			}
		}
		if c.Before.Kind != Dir && c.After.Kind != Dir {
			files[outermost[i]]++
		}
	}
	for i, c := range changes {
		switch isFolded := files[outermost[i]] > maxUnfoldedFiles; {
		case isFolded && outermost[i] == i:
			rows = append(rows, Row{Change: c, Index: i, Files: files[i]})
		case !isFolded && !c.Implied:
			rows = append(rows, Row{Change: c, Index: i})
		}
	}
	return rows
}

// Describe shows changes to a client. withTexts adds both whole texts, for a diff editor.
func (w *Workspace) Describe(changes []Change, withTexts bool) []agentproto.Change {
	describer := w.NewDescriber(withTexts)
	shown := []agentproto.Change{}
	for _, row := range Fold(changes) {
		shown = append(shown, describer.Describe(row))
	}
	return shown
}

// Describer shows rows one at a time, so that only one file needs to be in memory. It keeps the
// diffs and texts of all its rows together under maxShownBytes.
type Describer struct {
	ws        *Workspace
	withTexts bool
	room      int
}

// NewDescriber returns a Describer for one message.
func (w *Workspace) NewDescriber(withTexts bool) *Describer {
	return &Describer{w, withTexts, maxShownBytes}
}

// Describe shows one row. Where there is no diff to show, its Diff holds a line that says why.
func (d *Describer) Describe(row Row) agentproto.Change {
	c, name := row.Change, oneLine(row.Path.Name)
	view := agentproto.Change{
		URI: d.ws.URI(c.Path.Real), Kind: c.Kind(), Directory: c.Before.Kind == Dir || c.After.Kind == Dir,
		Observed: c.Observed, Files: row.Files, More: row.More,
	}
	// Content may be in the undo journal instead of memory. If it cannot be read, it is shown like a binary file.
	c.Before, _ = c.Before.LoadContent()
	c.After, _ = c.After.LoadContent()
	before, after, isText := c.Texts()
	tooLarge := "The diff of " + name + " is too large to show\n"
	switch {
	case row.Files > 0:
		view.Diff = fmt.Sprintf("%s/: %d files\n", name, row.Files)
	case c.From != nil:
		view.OldURI = d.ws.URI(c.From.Real)
		view.Diff = "rename from " + oneLine(c.From.Name) + "\nrename to " + name + "\n"
	// A diff is at least as long as the difference in size, so this one need not be computed.
	case isText && max(len(before)-len(after), len(after)-len(before)) > d.room:
		view.Diff = tooLarge
	case isText && c.canDiff():
		view.Diff = c.diff(before, after)
	case c.Before.Kind == File || c.After.Kind == File:
		view.Diff = "Binary or large file " + name + " differs\n"
	}
	if isText && len(view.Diff) > d.room {
		view.Diff = tooLarge
	}
	d.room -= len(view.Diff)
	if row.More > 0 {
		view.Diff += fmt.Sprintf("%d more files are not shown\n", row.More)
	}
	if d.withTexts && isText && len(before)+len(after) <= d.room {
		view.Before, view.After = &before, &after
		d.room -= len(before) + len(after)
	}
	return view
}

// diffAhead starts the diff of a large edit in the background, while Apply writes the file or waits for the
// editor to take the edit. Nobody may read the diff until group has been waited for.
func (c *Change) diffAhead(group *conc.WaitGroup) {
	const worthwhileBytes = 256 << 10
	if c.Edits == nil || len(c.Before.Data) < worthwhileBytes || !c.canDiff() {
		return
	}
	planned, diff := *c, new(string)
	c.knownDiff = diff
	group.Go(func() {
		before, after, _ := planned.Texts()
		*diff = planned.diff(before, after)
	})
}

func (c Change) canDiff() bool { return c.Before.CanDiff() && c.After.CanDiff() }

func (c Change) diff(before, after string) string {
	if c.knownDiff != nil {
		return *c.knownDiff
	}
	name := strings.TrimPrefix(oneLine(c.Path.Name), "/")
	oldName, newName := "a/"+name, "b/"+name
	if c.Before.Kind == Absent {
		oldName = "/dev/null"
	} else if c.After.Kind == Absent {
		newName = "/dev/null"
	}
	edits := c.Edits
	if edits == nil {
		edits = text.Diff(before, after)
	}
	return text.Unified(oldName, newName, before, edits)
}

func oneLine(name string) string { return strings.ReplaceAll(name, "\n", `\n`) }
