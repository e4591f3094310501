package tools

import (
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"agent-ls/internal/policy"
	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/search"
)

const maxEntries = 1000

func directoryList() *Tool {
	return define(Tool{
		name:        "directory_list",
		title:       "List directory",
		description: "List a directory.",
		category:    "filesystem",
		tags:        []string{"directory", "read", "list"},
		action:      policy.Search,
	}, prepareList)
}

type listArgs struct {
	Path          string `json:"path,omitzero" default:"\".\""`
	Recursive     bool   `json:"recursive,omitzero"`
	MaxDepth      int    `json:"max_depth,omitzero" min:"1" max:"10" default:"3"`
	IncludeHidden bool   `json:"include_hidden,omitzero"`
	IncludeSize   bool   `json:"include_size,omitzero" default:"true" offer:"no"`
	SortBy        string `json:"sort_by,omitzero" enum:"name,size,modified" default:"\"name\""`
}

func prepareList(_ context.Context, env *Env, args listArgs, plan *Plan) error {
	shown := []rune(args.Path)
	if len(shown) > 30 {
		shown = append([]rune("..."), shown[len(shown)-27:]...)
	}
	plan.Summary = fmt.Sprintf("List '%s'", string(shown))
	options := search.ListOptions{Depth: 1, Limit: maxEntries, IncludeHidden: args.IncludeHidden, Sort: search.Sort(args.SortBy)}
	if args.Recursive {
		plan.Summary, options.Depth = plan.Summary+" recursively", args.MaxDepth
	}
	trees, starts, err := env.trees(args.Path, plan)
	if err != nil {
		return err
	}
	plan.Run = func(ctx context.Context) (Result, error) {
		for {
			entries, truncated, err := search.List(ctx, trees[0], options)
			if err != nil {
				if notDir := env.requireDir(starts[0]); notDir != nil {
					return Result{}, notDir
				}
				return Result{}, walkError(env, starts, err)
			}
			lines := entryLines(starts[0], entries, args.IncludeSize)
			// Where the lines do not fit, list again with a lower limit. That drops the deepest entries, not the last ones.
			options.Limit = len(fitLines(lines, env.room(maxListingBytes)))
			if options.Limit == len(lines) {
				return showEntries(starts[0], entries, lines, truncated), nil
			}
		}
	}
	return nil
}

func entryLines(dir workspace.Path, entries []search.Entry, withSize bool) []string {
	lines := make([]string, len(entries))
	for i, e := range entries {
		name := oneLine(nameBelow(dir, e.Path))
		switch {
		case e.Type == search.TypeDirectory:
			lines[i] = "📁 " + name
		case e.Type == search.TypeSymlink:
			lines[i] = "🔗 " + name
		case withSize && e.Size > 0:
			lines[i] = "📄 " + name + " (" + formatSize(e.Size) + ")"
		default:
			lines[i] = "📄 " + name
		}
	}
	return lines
}

type listedEntry struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Size     int64  `json:"size"`
	Modified string `json:"modified"`
}

func showEntries(dir workspace.Path, entries []search.Entry, lines []string, truncated bool) Result {
	listed := make([]listedEntry, len(entries))
	directories, size := 0, int64(0)
	for i, e := range entries {
		listed[i] = listedEntry{nameBelow(dir, e.Path), string(e.Type), e.Size, timestamp(e.Modified)}
		size += e.Size
		if e.Type == search.TypeDirectory {
			directories++
		}
	}
	message := fmt.Sprintf("Found %d items in %s", len(entries), dir.Name)
	if truncated {
		message = fmt.Sprintf("Found %d+ items in %s (truncated)", len(entries), dir.Name)
		lines = append(lines, fmt.Sprintf("[Truncated at %d entries. List a subdirectory, or use file_find, to see more.]", len(entries)))
	} else if len(entries) == 0 {
		lines = []string{"(empty directory)"}
	}
	return success(message, strings.Join(lines, "\n"), map[string]any{
		"path": path.Clean(dir.Name), "entries": listed, "totalEntries": len(entries), "fileCount": len(entries) - directories,
		"directoryCount": directories, "totalSize": size, "formattedTotalSize": formatSize(size), "wasTruncated": truncated,
	})
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
