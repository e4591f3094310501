package tools

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-ls/internal/policy"
	"agent-ls/internal/workspace"
)

func directoryDelete() *Tool {
	return define(Tool{
		name:        "directory_delete",
		title:       "Delete directory",
		description: "Delete a directory.",
		category:    "filesystem",
		tags:        []string{"directory", "write", "delete"},
		action:      policy.Delete,
	}, prepareDeleteDirectory)
}

type deleteDirectoryArgs struct {
	Path      string `json:"path"`
	Recursive bool   `json:"recursive,omitzero"`
}

func prepareDeleteDirectory(ctx context.Context, env *Env, args deleteDirectoryArgs, plan *Plan) error {
	ws, recursive := env.Workspace, args.Recursive
	plan.Summary = fmt.Sprintf("Delete directory '%s'", args.Path)
	if recursive {
		plan.Summary, plan.Effects.Action = plan.Summary+" (recursive)", policy.DeleteTree
	}
	p, node, err := removableDir(env, args.Path, plan)
	if err != nil {
		return err
	}
	var gone removal
	if node.Kind == workspace.Dir {
		if entries, _ := ws.Entries(p); !recursive && len(entries)+len(ws.OpenBelow(p)) > 0 {
			return failed("Directory is not empty: %s. Set recursive=true to delete with contents.", p.Name)
		}
		gone, err = planContents(ctx, ws, plan, p)
		if err != nil {
			return err
		}
	}
	plan.Changes = append(plan.Changes, workspace.Change{Path: p, Before: node})
	message := "Deleted directory: " + p.Name
	if gone.files+gone.directories > 0 {
		message += fmt.Sprintf(" (%d files, %d subdirectories)", gone.files, gone.directories)
	}
	if recursive {
		plan.Warnings = slices.Insert(plan.Warnings, 0, fmt.Sprintf("Deletes %d files and %d subdirectories.", gone.files, gone.directories))
	}
	plan.Run = func(context.Context) (Result, error) {
		return success(message, "", map[string]any{
			"path": p.Name, "wasRecursive": recursive, "filesDeleted": gone.files,
			"directoriesDeleted": gone.directories, "deletedAt": timestamp(time.Now()),
		}), nil
	}
	return nil
}

// removableDir finds a directory, or a link that stands for one, that may be deleted.
func removableDir(env *Env, name string, plan *Plan) (workspace.Path, workspace.Node, error) {
	ws := env.Workspace
	p, err := ws.ResolveLink(name)
	if err != nil {
		abs := filepath.Clean(name)
		if !filepath.IsAbs(abs) {
			abs = filepath.Join(ws.Folders()[0].Dir, abs)
		}
		if ws.HoldsFolder(abs) {
			err = &workspace.Error{Code: workspace.CodeOf(err), Message: workspace.ErrRoot("delete").Error()}
		}
		return p, workspace.Node{}, err
	}
	if err := ws.CheckRemovable(p, "delete"); err != nil {
		return p, workspace.Node{}, err
	}
	if err := plan.changes(ws, p); err != nil {
		return p, workspace.Node{}, err
	}
	node, err := ws.Stat(p)
	if err == nil && node.Kind != workspace.Link {
		err = env.requireDir(p)
	}
	if err == nil {
		err = ws.CheckEditorCan("delete", p)
	}
	return p, node, err
}

// removal counts what a delete removes below its folder.
type removal struct{ files, directories int }

// planContents plans the deletion of everything below a folder, and loads it so that undo can bring it back.
func planContents(ctx context.Context, ws *workspace.Workspace, plan *Plan, dir workspace.Path) (gone removal, err error) {
	room, undoable := int64(maxUndoableDelete), true
	planned := map[string]bool{}
	add := func(p workspace.Path, isDir bool) error {
		if planned[p.Real] {
			return nil
		}
		planned[p.Real] = true
		node, err := ws.LoadUpTo(p, room)
		if err != nil || node.Kind == workspace.Absent {
			return err
		}
		room -= int64(len(node.Data))
		if node.Kind == workspace.File && !node.Loaded {
			undoable = false
		}
		if strings.EqualFold(path.Base(p.Rel()), ".git") {
			plan.Warnings = append(plan.Warnings, "It deletes a git repository with its history: "+oneLine(p.Name))
		} else if node.Unsaved {
			plan.Warnings = append(plan.Warnings, oneLine(p.Name)+" has unsaved changes.")
		}
		// A nested .git may go with its folder, unlike any other change in a .git, because the warning above names it.
		plan.addEffect(ws, policy.Changes, p)
		if isDir {
			gone.directories++
		} else {
			gone.files++
		}
		plan.Changes = append(plan.Changes, workspace.Change{Path: p, Before: node, Implied: isDir})
		return nil
	}
	// Open documents go first, so that nothing is deleted yet if the editor refuses one. Some of them have no file.
	for _, open := range ws.OpenBelow(dir) {
		if err := add(open, false); err != nil {
			return gone, err
		}
	}
	err = walkBelow(ctx, ws, dir, add)
	if !undoable {
		plan.cannotBeUndone()
	}
	return gone, err
}
