package workspace

import (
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
