package workspace

import "context"

type undoGroupKey struct{}

// WithUndoGroup marks the edits that are made under a context as one step of the editor's own undo.
func WithUndoGroup(ctx context.Context, group string) context.Context {
	return context.WithValue(ctx, undoGroupKey{}, group)
}

// UndoGroup returns what WithUndoGroup has set, or "".
func UndoGroup(ctx context.Context) string {
	group, _ := ctx.Value(undoGroupKey{}).(string)
	return group
}
