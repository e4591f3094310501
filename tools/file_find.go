package tools

import (
	"context"
	"fmt"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/policy"
	"agent-ls/internal/workspace/search"
)

const maxFound = 1000

func fileFind() *Tool {
	return define(Tool{
		name:        "file_find",
		title:       "Find files",
		description: "Find files by name.",
		category:    "filesystem",
		tags:        []string{"file", "search", "glob"},
		action:      policy.Search,
	}, prepareFind)
}

type findArgs struct {
	Glob           string `json:"glob" jsonschema:"With no /, at any depth"`
	Path           string `json:"path,omitzero"`
	IncludeIgnored bool   `json:"include_ignored,omitzero"`
}

func prepareFind(_ context.Context, env *Env, args findArgs, plan *Plan) error {
	plan.Summary = fmt.Sprintf("Find '%s'%s", args.Glob, inPath(args.Path))
	trees, starts, err := env.trees(args.Path, plan)
	plan.Run = func(ctx context.Context) (Result, error) {
		files, truncated, err := search.Find(ctx, trees, args.Glob, args.IncludeIgnored, maxFound)
		if err != nil {
			return Result{}, walkError(env, starts, err)
		}
		paths := namesOf(starts, files)
		lines := make([]string, len(paths))
		for i, path := range paths {
			lines[i] = oneLine(path)
		}
		lines = fitLines(lines, env.room(maxListingBytes))
		paths = paths[:len(lines)]
		truncated = truncated || len(paths) < len(files)
		message, content := "Found "+count(len(paths), "file", "files"), strings.Join(lines, "\n")
		if truncated {
			message = fmt.Sprintf("Found %d+ files (truncated)", len(paths))
			content += "\n[Truncated: there are more files. Narrow the glob or the path.]"
		} else if len(paths) == 0 {
			message, content = "No files found", "No files found."
		}
		return success(message, content, map[string]any{"paths": paths, "wasTruncated": truncated}), nil
	}
	return err
}

// FoundPaths returns the paths in a result of file_find.
func FoundPaths(result agentproto.ToolResult) []string {
	paths, _ := result.Data["paths"].([]string)
	return paths
}
