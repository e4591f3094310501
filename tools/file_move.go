package tools

import (
	"context"
	"fmt"
	"path"
	"strings"

	"agent-ls/internal/policy"
	"agent-ls/internal/store/history"
	"agent-ls/internal/workspace"
)

func fileMove() *Tool {
	return define(Tool{
		name:        "file_move",
		title:       "Move file",
		description: "Move a file or directory. Never overwrites.",
		category:    "filesystem",
		tags:        []string{"file", "write", "move"},
		action:      policy.Move,
	}, prepareMove)
}

type moveArgs struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func prepareMove(ctx context.Context, env *Env, args moveArgs, plan *Plan) error {
	plan.Summary = fmt.Sprintf("Move '%s' to '%s'", args.From, args.To)
	from, err := env.Workspace.ResolveLink(args.From)
	if err != nil {
		return err
	}
	to, err := env.Workspace.ResolveLink(args.To)
	if err != nil {
		return err
	}
	if source, _ := env.Workspace.Stat(from); source.Kind == workspace.File && endsInSlash(args.To) {
		return fault("to", faultValue, "names a directory; give the file's whole new path, such as %s", to.Child(path.Base(from.Name)).Name)
	}
	result := success(fmt.Sprintf("Moved %s to %s", from.Name, to.Name), "", map[string]any{"from": from.Name, "to": to.Name})
	if seen, known := env.Seen[from.Real]; known {
		result.seen = map[string]history.Seen{to.Real: seen, from.Real: {Sum: seen.Sum, Stale: true}}
	}
	plan.Run = reports(result)
	return planMove(ctx, env.Workspace, plan, from, to)
}

func planMove(ctx context.Context, ws *workspace.Workspace, plan *Plan, from, to workspace.Path) error {
	for _, err := range []error{plan.declare(ws, policy.Moves, from), plan.declare(ws, policy.Moves, to), ws.CheckRemovable(from, "move")} {
		if err != nil {
			return err
		}
	}
	node, err := ws.LoadUpTo(from, maxLoadedForRead)
	switch {
	case err != nil:
		return err
	case node.Kind == workspace.Absent:
		return ws.RequireFile(from, node)
	case from.Real != to.Real && workspace.Within(from.Real, to.Real) && node.Kind == workspace.Dir:
		return failed("%s cannot be moved into itself. Choose a place outside it.", from.Name)
	case node.Kind == workspace.Dir:
		err = declareMovedContents(ctx, ws, plan, from, to)
	}
	parents, errParents := ws.Parents(to)
	for _, err := range []error{err, ws.CheckVacant(from, to), errParents, ws.CheckEditorCan("move", from)} {
		if err != nil {
			return err
		}
	}
	plan.Changes = append(append(plan.Changes, parents...), workspace.Change{Path: to, From: &from, Before: node})
	return nil
}

// declareMovedContents declares each path inside a folder under its old and its new name. Otherwise moving the folder
// could take a file out from under a deny rule or a secret's glob, or put one in a protected place, with no question.
func declareMovedContents(ctx context.Context, ws *workspace.Workspace, plan *Plan, from, to workspace.Path) error {
	declare := func(p workspace.Path, _ bool) error {
		if !workspace.IsInGit(p.Rel()) {
			plan.addEffect(ws, policy.Moves, p)
			plan.addEffect(ws, policy.Moves, to.Child(strings.TrimPrefix(p.Rel(), from.Rel()+"/")))
		}
		return nil
	}
	for _, open := range ws.OpenBelow(from) {
		if node, _ := ws.Stat(open); node.Unsaved && node.Modified.IsZero() {
			_ = declare(open, false) // It has no file yet, so the walk would miss it.
		}
	}
	return walkBelow(ctx, ws, from, declare)
}

// walkBelow visits all that a directory holds on disk, contents before their directory. It follows no link.
func walkBelow(ctx context.Context, ws *workspace.Workspace, dir workspace.Path, visit func(p workspace.Path, isDir bool) error) error {
	entries, err := ws.Entries(dir)
	for _, entry := range entries {
		child := dir.Child(entry.Name())
		err = ctx.Err()
		if err == nil && entry.IsDir() {
			err = walkBelow(ctx, ws, child, visit)
		}
		if err == nil {
			err = visit(child, entry.IsDir())
		}
		if err != nil {
			break
		}
	}
	return err
}
