package workspace

import (
	"context"
	"slices"
)

// Revert takes back changes that have just landed, newest first, for a call that must make all its changes or none.
// It stops at one that it cannot take back, as when the user has typed since, and returns those that remain.
func (w *Workspace) Revert(ctx context.Context, landed []Change, opts ApplyOptions) (remaining []Change) {
	for i, c := range slices.Backward(landed) {
		inverse := Change{Path: c.Path, Before: c.After, After: c.Before, Implied: c.Implied}
		if c.From != nil {
			inverse = Change{Path: *c.From, From: &c.Path, Before: Node{Kind: c.Before.Kind}}
		} else if c.Before.Kind != Absent && c.Before.Kind != Dir && !c.Before.Loaded {
			return landed[:i+1]
		}
		// Apply checks all its changes against the present files, so those that follow each other go one by one.
		if _, err := w.Apply(ctx, []Change{inverse}, opts); err != nil {
			return landed[:i+1]
		}
	}
	return nil
}
