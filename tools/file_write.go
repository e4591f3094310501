package tools

import (
	"context"
	"fmt"
	"os"
	"strings"

	"agent-ls/internal/policy"
	"agent-ls/internal/store/history"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

func fileWrite() *Tool {
	return define(Tool{
		name:        "file_write",
		title:       "Write file",
		description: "Create a file, or replace one that you have read. Makes parent directories.",
		category:    "filesystem",
		tags:        []string{"file", "write", "create"},
		action:      policy.Edit,
	}, prepareWrite)
}

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content" blank:"ok"`
}

func prepareWrite(_ context.Context, env *Env, args writeArgs, plan *Plan) error {
	plan.Summary = fmt.Sprintf("Write '%s'", args.Path)
	ws := env.Workspace
	p, err := ws.Resolve(args.Path)
	if err != nil {
		return err
	}
	if endsInSlash(args.Path) {
		return fault("path", faultValue, "names a directory; add the file's name, or use directory_create")
	}
	if err := plan.changes(ws, p); err != nil {
		return err
	}
	content, err := env.contentToWrite(p, args.Content)
	if err != nil {
		return err
	}
	node, err := ws.Stat(p)
	if err != nil {
		return err
	}
	change, message := workspace.Change{Path: p, After: workspace.NewFile(content)}, "Created "+p.Name
	if node.Kind == workspace.Absent {
		plan.Changes, err = ws.Parents(p)
	} else {
		change, err = overwrite(env, p, content)
		message = "Replaced " + p.Name
	}
	if err != nil {
		return err
	}
	if change.Before.Same(change.After) {
		message = p.Name + " already has that content" + lineEndsAside(change.After.Size != int64(len(content)))
	} else {
		plan.Changes = append(plan.Changes, change)
	}
	result := success(message, "", map[string]any{"path": p.Name, "size": change.After.Size, "created": node.Kind == workspace.Absent})
	result.seen = map[string]history.Seen{p.Real: {Sum: SumOf(content), Whole: true}}
	plan.Run = reports(result)
	return nil
}

// lineEndsAside explains why a text that may differ in its line ends counts as the same.
func lineEndsAside(mayDiffer bool) string {
	if !mayDiffer {
		return ""
	}
	return " (line ends aside, which only a command can change)"
}

func endsInSlash(name string) bool { return name != "" && os.IsPathSeparator(name[len(name)-1]) }

func overwrite(env *Env, p workspace.Path, content string) (workspace.Change, error) {
	f, err := env.loadText(p)
	if err == nil {
		err = env.checkOverwrite(f)
	}
	if err != nil {
		return workspace.Change{}, err
	}
	change, _, err := env.edit(f, editsKeepingLineEnds(f.text, strings.TrimPrefix(content, "\uFEFF")))
	return change, err
}

// editsKeepingLineEnds leaves each unchanged line its own end, and gives new lines the prevailing one.
func editsKeepingLineEnds(before, after string) []text.Edit {
	body := strings.TrimPrefix(before, "\uFEFF")
	if !strings.Contains(body, "\n") {
		return text.Narrow(before, []text.Edit{{Start: len(before) - len(body), End: len(before), New: after}})
	}
	plain, eol := text.WithEOL(body, "\n"), text.EOL(body)
	edits := text.Diff(plain, text.WithEOL(after, "\n"))
	// The edits are in the text with LF alone. advance turns an offset in that text into one in the file.
	plainAt, at := 0, len(before)-len(body)
	advance := func(to int) int {
		for ; plainAt < to; plainAt, at = plainAt+1, at+1 {
			if plain[plainAt] == '\n' && before[at] == '\r' {
				at++
			}
		}
		return at
	}
	for i, e := range edits {
		edits[i] = text.Edit{Start: advance(e.Start), End: advance(e.End), New: text.WithEOL(e.New, eol)}
	}
	return text.Narrow(before, edits)
}
