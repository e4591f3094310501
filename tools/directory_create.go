package tools

import (
	"context"
	"fmt"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/policy"
	"agent-ls/internal/workspace"
)

func directoryCreate() *Tool {
	return define(Tool{
		name:        "directory_create",
		title:       "Create directory",
		description: "Create a directory and its parents.",
		category:    "filesystem",
		tags:        []string{"directory", "write", "create"},
		action:      policy.CreateFolder,
	}, prepareCreateDirectory)
}

type createDirectoryArgs struct {
	Path string `json:"path"`
}

func prepareCreateDirectory(_ context.Context, env *Env, args createDirectoryArgs, plan *Plan) error {
	plan.Summary = fmt.Sprintf("Create directory '%s'", args.Path)
	ws := env.Workspace
	p, err := ws.Resolve(args.Path)
	if err != nil {
		return err
	}
	if err := plan.changes(ws, p); err != nil {
		return err
	}
	node, err := ws.Stat(p)
	if err != nil {
		return err
	}
	exists, message := node.Kind == workspace.Dir, "Directory already exists: "
	if !exists {
		if node.Kind != workspace.Absent {
			return workspace.Errorf(agentproto.CodeConflict, "A file already exists at %s. Choose another path.", p.Name)
		}
		plan.Changes, err = ws.Parents(p)
		plan.Changes = append(plan.Changes, workspace.Change{Path: p, After: workspace.Node{Kind: workspace.Dir, Mode: workspace.DefaultMode}})
		message = "Created directory: "
	}
	plan.Run = func(context.Context) (Result, error) {
		return success(message+p.Name, "", map[string]any{
			"path": p.Name, "created": !exists, "alreadyExisted": exists, "createdAt": timestamp(time.Now()),
		}), nil
	}
	return err
}
