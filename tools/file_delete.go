package tools

import (
	"context"
	"fmt"

	"agent-ls/internal/policy"
	"agent-ls/internal/store/history"
	"agent-ls/internal/workspace"
)

// maxUndoableDelete is the most content that one delete keeps for undo.
const maxUndoableDelete = 128 << 20

func fileDelete() *Tool {
	return define(Tool{
		name:        "file_delete",
		title:       "Delete file",
		description: "Delete a file.",
		category:    "filesystem",
		tags:        []string{"file", "write", "delete"},
		action:      policy.Delete,
	}, prepareDelete)
}

type deleteArgs struct {
	Path string `json:"path"`
}

func prepareDelete(_ context.Context, env *Env, args deleteArgs, plan *Plan) error {
	plan.Summary = fmt.Sprintf("Delete '%s'", args.Path)
	ws := env.Workspace
	p, err := ws.ResolveLink(args.Path)
	if err != nil {
		return err
	}
	if err := plan.changes(ws, p); err != nil {
		return err
	}
	node, err := ws.LoadUpTo(p, maxUndoableDelete)
	if err == nil && node.Kind != workspace.Link {
		err = ws.RequireFile(p, node)
	}
	if err == nil && node.Kind == workspace.Link {
		err = ws.CheckRemovable(p, "delete")
	}
	if err != nil {
		return err
	}
	if !node.Loaded {
		plan.cannotBeUndone()
	}
	if node.Unsaved {
		plan.Warnings = append(plan.Warnings, "It has unsaved changes.")
	}
	plan.Changes = []workspace.Change{{Path: p, Before: node}}
	result := success("Deleted "+p.Name, "", map[string]any{"path": p.Name})
	if seen, known := env.Seen[p.Real]; known {
		result.seen = map[string]history.Seen{p.Real: {Sum: seen.Sum, Stale: true}}
	}
	plan.Run = reports(result)
	return ws.CheckEditorCan("delete", p)
}

func (p *Plan) cannotBeUndone() {
	p.Effects.Irreversible = true
	p.Summary += ", which cannot be undone"
	p.Warnings = append(p.Warnings, fmt.Sprintf("This cannot be undone: undo keeps at most %s of one delete.", formatSize(maxUndoableDelete)))
}
