package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/policy"
	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/search"
)

const maxMatches = 50

func fileSearch() *Tool {
	return define(Tool{
		name:        "file_search",
		title:       "Search files",
		description: "Search file contents.",
		category:    "filesystem",
		tags:        []string{"file", "search", "grep"},
		action:      policy.Search,
	}, prepareSearch)
}

type searchArgs struct {
	Pattern        string `json:"pattern" blank:"ok" jsonschema:"RE2, one line"`
	Path           string `json:"path,omitzero"`
	Glob           string `json:"glob,omitzero"`
	IgnoreCase     bool   `json:"ignore_case,omitzero"`
	Literal        bool   `json:"literal,omitzero"`
	Context        int    `json:"context,omitzero" max:"10"`
	IncludeIgnored bool   `json:"include_ignored,omitzero"`
	Offset         int    `json:"offset,omitzero"`
}

func prepareSearch(_ context.Context, env *Env, args searchArgs, plan *Plan) error {
	plan.Summary = fmt.Sprintf("Search for '%s'%s", args.Pattern, inPath(args.Path))
	if args.Pattern == "" {
		return fault("pattern", faultRequired, "is required")
	}
	trees, starts, err := env.trees(args.Path, plan)
	if err != nil {
		return err
	}
	isSecret := env.Workspace.SecretTest()
	for i, start := range starts {
		// A search of one named file is a read of it, so a secret is asked about and not skipped.
		node, _ := env.Workspace.Stat(start)
		named := node.Kind == workspace.File
		if named {
			plan.reads(env.Workspace, start)
		}
		isSkipped := func(name string) bool {
			return !named && isSecret(name) || env.Unreadable != nil && env.Unreadable(name)
		}
		trees[i].Secret = func(rel string) bool {
			name := nameBelow(start, rel)
			// The two differ where the search started at a link.
			return isSkipped(rel) || name != rel && isSkipped(name)
		}
	}
	query := search.Query{
		Pattern: args.Pattern, Glob: args.Glob, IgnoreCase: args.IgnoreCase, Literal: args.Literal,
		IncludeIgnored: args.IncludeIgnored, Context: args.Context, Offset: args.Offset, Limit: maxMatches,
	}
	plan.Run = func(ctx context.Context) (Result, error) {
		found, err := search.Search(ctx, trees, query)
		if err != nil {
			return Result{}, walkError(env, starts, err)
		}
		return showMatches(env, starts, query, found), nil
	}
	return nil
}

func inPath(name string) string {
	if name == "" {
		return ""
	}
	return " in '" + name + "'"
}

// walkError words the failure of a search or a listing for the model.
func walkError(env *Env, starts []workspace.Path, err error) error {
	if bad, ok := errors.AsType[*search.ArgumentError](err); ok {
		return fault(bad.Argument, faultValue, "cannot be used: %s", bad.Message)
	}
	start := starts[0]
	if _, refused := env.Workspace.Stat(start); refused != nil {
		return refused
	}
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, search.ErrNotDirectory):
		return workspace.Errorf(agentproto.CodeNotFound, "Not found: %s%s", start.Name, env.Workspace.Suggestion(start))
	case errors.Is(err, fs.ErrPermission), errors.Is(err, search.ErrNotRegular):
		return workspace.Errorf(agentproto.CodeAccessDenied, "Access denied: %s", start.Name)
	}
	return err
}

func showMatches(env *Env, starts []workspace.Path, query search.Query, found search.Result) Result {
	blocks := make([]string, len(found.Matches))
	for i := range found.Matches {
		blocks[i] = matchLines(starts, found.Matches, i, query.Context > 0)
	}
	blocks = fitLines(blocks, env.room(maxListingBytes))
	truncated := found.Truncated || len(blocks) < len(found.Matches)
	matches := []map[string]any{}
	for _, m := range found.Matches[:len(blocks)] {
		matches = append(matches, map[string]any{"path": nameBelow(starts[m.Tree], m.Path), "line": m.Line, "text": m.Text})
	}
	message := "Found " + count(len(matches), "match", "matches")
	switch {
	case truncated:
		message = fmt.Sprintf("Found %d+ matches (truncated)", len(matches))
		next := query.Offset + len(matches)
		blocks = append(blocks, fmt.Sprintf("[Truncated: there are more matches. Narrow the search, or use offset=%d to read on.]", next))
	case len(matches) == 0 && query.Offset > 0:
		message = fmt.Sprintf("No matches after offset %d", query.Offset)
		blocks = []string{message + "."}
	case len(matches) == 0:
		message, blocks = "No matches", []string{"No matches."}
	}
	noteSkipped := func(what string, files []search.File) {
		if len(files) > 0 {
			blocks = append(blocks, fmt.Sprintf("[Skipped %s: %s]", what, oneLine(workspace.ListNames(namesOf(starts, files)))))
		}
	}
	noteSkipped("secret files", found.SkippedSecrets)
	noteSkipped(fmt.Sprintf("what could not be read or is over %d folders deep", search.MaxDepth), found.Unreadable)
	if len(found.SkippedSecrets) > 0 {
		message += "; skipped " + count(len(found.SkippedSecrets), "secret file", "secret files")
	}
	return success(message, strings.Join(blocks, "\n"), map[string]any{"matches": matches, "wasTruncated": truncated})
}

// matchLines shows one match as grep does. It leaves out the lines of context that the previous or next match shows.
func matchLines(starts []workspace.Path, matches []search.Match, i int, withContext bool) string {
	m := matches[i]
	name := oneLine(nameBelow(starts[m.Tree], m.Path))
	neighbour := func(j int) (search.Match, bool) {
		if j < 0 || j >= len(matches) || matches[j].Tree != m.Tree || matches[j].Path != m.Path {
			return search.Match{}, false
		}
		return matches[j], true
	}
	shownThrough, before, after := 0, m.Before, m.After
	previous, hasPrevious := neighbour(i - 1)
	if hasPrevious {
		shownThrough = previous.Line + len(previous.After)
		before = slices.DeleteFunc(slices.Clone(before), func(l search.Line) bool { return l.Line <= shownThrough })
	}
	if next, ok := neighbour(i + 1); ok {
		after = slices.DeleteFunc(slices.Clone(after), func(l search.Line) bool { return l.Line >= next.Line })
	}
	var lines []string
	if withContext && i > 0 && (!hasPrevious || m.Line-len(before) > shownThrough+1) {
		lines = append(lines, "--")
	}
	for _, l := range slices.Concat(before, []search.Line{{Line: m.Line, Text: m.Text}}, after) {
		format := "%s-%d-%s"
		if l.Line == m.Line {
			format = "%s:%d:%s"
		}
		lines = append(lines, fmt.Sprintf(format, name, l.Line, l.Text))
	}
	return strings.Join(lines, "\n")
}

func namesOf(starts []workspace.Path, files []search.File) []string {
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = nameBelow(starts[f.Tree], f.Path)
	}
	return names
}
