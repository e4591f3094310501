package workspace

import (
	"strings"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
)

// Change takes one path from one state to another, or moves it.
type Change struct {
	Path Path
	// From is set for a move, whose Before is what moves.
	From          *Path
	Before, After Node
	// Edits, where known, lead from Before's text to After's.
	Edits []text.Edit
	// Implied marks a folder that is made or removed for its contents' sake, and not shown.
	Implied bool
	// Observed marks a change that was only seen to happen while a command ran, and so may be anyone's.
	Observed bool

	// knownDiff is set where Apply has computed the diff already.
	knownDiff *string
}

// Kind names the change as the protocol does.
func (c Change) Kind() string {
	switch {
	case c.From != nil:
		return agentproto.ChangeMove
	case c.Before.Kind == Absent:
		return agentproto.ChangeCreate
	case c.After.Kind == Absent:
		return agentproto.ChangeDelete
	}
	return agentproto.ChangeEdit
}

// Texts returns the text before and after, where both sides are text or absent.
func (c Change) Texts() (before, after string, ok bool) {
	before, beforeOK := textOrNothing(c.Before)
	after, afterOK := textOrNothing(c.After)
	return before, after, c.From == nil && beforeOK && afterOK
}

func textOrNothing(n Node) (string, bool) {
	content, _, err := n.Text()
	return content, n.Kind == Absent || n.Kind == File && n.Loaded && err == nil
}

// The most that Describe puts in one message.
const (
	maxShownChanges = 1000
	maxShownBytes   = 8 << 20
)

// Describe shows changes to a client. withTexts adds both whole texts, for a diff editor.
func (w *Workspace) Describe(changes []Change, withTexts bool) []agentproto.Change {
	shown := []agentproto.Change{}
	room := maxShownBytes
	for i, c := range changes {
		// The last change is always shown, as in the deletion of a folder it is the folder itself.
		if c.Implied || len(shown) >= maxShownChanges && i < len(changes)-1 {
			continue
		}
		view := agentproto.Change{URI: w.URI(c.Path.Real), Kind: c.Kind(), Directory: c.Before.Kind == Dir || c.After.Kind == Dir}
		c.Before, _ = c.Before.InMemory()
		c.After, _ = c.After.InMemory()
		before, after, isText := c.Texts()
		switch {
		case c.From != nil:
			view.OldURI = w.URI(c.From.Real)
			view.Diff = "rename from " + oneLine(c.From.Name) + "\nrename to " + oneLine(c.Path.Name) + "\n"
		case isText:
			view.Diff = c.diff(before, after)
		case c.Before.Kind == File || c.After.Kind == File:
			view.Diff = "Binary or large file " + oneLine(c.Path.Name) + " differs\n"
		}
		if len(view.Diff) > room {
			view.Diff = "The diff of " + oneLine(c.Path.Name) + " is too large to show\n"
		}
		room -= len(view.Diff)
		if withTexts && isText && len(before)+len(after) <= room {
			view.Before, view.After = &before, &after
			room -= len(before) + len(after)
		}
		shown = append(shown, view)
	}
	return shown
}

// diffAhead computes the diff of a large edit in the background, while Apply waits for the disk and the editor.
func (c *Change) diffAhead(group *conc.WaitGroup) {
	const worthwhileBytes = 256 << 10
	if c.Edits == nil || len(c.Before.Data) < worthwhileBytes {
		return
	}
	planned, diff := *c, new(string)
	c.knownDiff = diff
	group.Go(func() {
		before, after, _ := planned.Texts()
		*diff = planned.diff(before, after)
	})
}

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

// Parents returns the changes that make the missing folders above p, outermost first.
func (w *Workspace) Parents(p Path) ([]Change, error) {
	parent, ok := p.Parent()
	if !ok {
		return nil, nil
	}
	node, err := w.Stat(parent)
	switch {
	case err != nil || node.Kind == Dir:
		return nil, err
	case node.Kind != Absent:
		return nil, Errorf(agentproto.CodeConflict, "%s is a file, so it cannot hold %s. Choose another path.", parent.Name, p.Name)
	}
	above, err := w.Parents(parent)
	return append(above, Change{Path: parent, After: Node{Kind: Dir, Mode: DefaultMode}, Implied: true}), err
}
