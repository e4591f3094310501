package tools

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/policy"
	"agent-ls/internal/store/history"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

func codeRename() *Tool {
	return define(Tool{
		name:        "code_rename",
		title:       "Rename symbol",
		description: "Rename the symbol on a line, in every file.",
		category:    "code",
		tags:        []string{"code", "write", "symbol"},
		action:      policy.Edit,
		available:   canLookUp,
	}, prepareRename)
}

type renameArgs struct {
	Path    string `json:"path"`
	Line    int    `json:"line" min:"1"`
	Symbol  string `json:"symbol"`
	NewName string `json:"new_name"`
}

func prepareRename(ctx context.Context, env *Env, args renameArgs, plan *Plan) error {
	plan.Summary = fmt.Sprintf("Rename '%s' to '%s'", args.Symbol, args.NewName)
	uri, at, err := symbolOnLine{args.Path, args.Line, args.Symbol}.locate(env, plan)
	if err != nil {
		return err
	}
	files, outdated, err := askForRename(ctx, env, uri, at, args.NewName)
	// An ACP editor shows a buffer only when it is asked for that file, so the first answer may come from the saved text.
	// If the symbol's own file has changed, its position is wrong too, and asking again could rename something else.
	if len(outdated) > 0 && !slices.ContainsFunc(outdated, func(p workspace.Path) bool { return env.Workspace.URI(p.Real) == uri }) {
		files, outdated, err = askForRename(ctx, env, uri, at, args.NewName)
	}
	if err != nil {
		return err
	}
	if len(outdated) > 0 {
		return workspace.Errorf(agentproto.CodeConflict, "%s changed while the rename was computed. Try again.", outdated[0].Name)
	}
	result := success("", "", nil)
	result.seen = map[string]history.Seen{}
	var names []string
	for _, file := range files {
		p, err := resolveURI(env, file.URI)
		if err != nil {
			return err
		}
		if err := planFileEdit(ctx, env, plan, p, file, result.seen); err != nil {
			return err
		}
		names = append(names, p.Name)
	}
	if len(plan.Changes) == 0 {
		return failed("The language server found nothing to rename. It may still be starting; try again, or use %s.", env.Model.EditTool())
	}
	result.Message = fmt.Sprintf("Renamed %s to %s in %s", args.Symbol, args.NewName, workspace.ListNames(names))
	result.Data = map[string]any{"paths": names}
	plan.Run = reports(result)
	return nil
}

// askForRename returns a language server's edits. Their positions refer to the text that the server saw, so it also
// returns the files whose buffers now hold another.
func askForRename(ctx context.Context, env *Env, uri string, at text.Position, name string) ([]FileEdit, []workspace.Path, error) {
	textsWhenAsked := openTexts(env.Workspace)
	files, err := env.servers().Rename(ctx, uri, at, name)
	if err != nil {
		return nil, nil, errNoAnswer(ctx, err)
	}
	files = mergeByFile(files)
	textsNow := openTexts(env.Workspace)
	var outdated []workspace.Path
	for _, file := range files {
		p, err := resolveURI(env, file.URI)
		if err != nil {
			return nil, nil, err
		}
		node, _ := env.Workspace.Stat(p) // Planning the edit reports a file that cannot be read.
		if asked, wasOpen := textsWhenAsked[p.Real]; wasOpen && asked != textsNow[p.Real] || !wasOpen && node.Unsaved {
			outdated = append(outdated, p)
		}
	}
	return files, outdated, nil
}

// openTexts returns the text of each open document, by Path.Real.
func openTexts(ws *workspace.Workspace) map[string]string {
	texts := map[string]string{}
	for _, buffer := range ws.OpenBuffers() {
		texts[buffer.Real] = buffer.Text
	}
	return texts
}

func resolveURI(env *Env, uri string) (workspace.Path, error) {
	name, isFile := workspace.FilePath(uri)
	if !isFile {
		return workspace.Path{}, workspace.Errorf(agentproto.CodeOutsideWorkspace, "The rename would change %s, which is outside the workspace.", uri)
	}
	return env.Workspace.Resolve(name)
}

// mergeByFile gives each file one entry under its present name, with the edits before the moves.
func mergeByFile(files []FileEdit) []FileEdit {
	var edits, moves []FileEdit
	for _, file := range files {
		if file.NewURI != "" {
			moves = append(moves, file)
			continue
		}
		if i := slices.IndexFunc(moves, func(m FileEdit) bool { return m.NewURI == file.URI }); i >= 0 {
			file.URI = moves[i].URI
		}
		if i := slices.IndexFunc(edits, func(e FileEdit) bool { return e.URI == file.URI }); i >= 0 {
			edits[i].Edits = append(edits[i].Edits, file.Edits...)
		} else {
			edits = append(edits, file)
		}
	}
	return append(edits, moves...)
}

func planFileEdit(ctx context.Context, env *Env, plan *Plan, p workspace.Path, file FileEdit, seen map[string]history.Seen) error {
	if file.NewURI != "" {
		to, err := resolveURI(env, file.NewURI)
		if err != nil {
			return err
		}
		return planMove(ctx, env.Workspace, plan, p, to)
	}
	if err := plan.changes(env.Workspace, p); err != nil {
		return err
	}
	f, err := env.loadText(p)
	if err != nil {
		return err
	}
	rope, unit, eol := text.NewRope(f.text, false), env.Workspace.Unit(), text.EOL(f.text)
	var edits []text.Edit
	for _, e := range file.Edits {
		start, end := rope.Offset(e.Range.Start, unit), rope.Offset(e.Range.End, unit)
		edits = append(edits, text.Edit{Start: start, End: end, New: text.WithEOL(e.NewText, eol)})
	}
	slices.SortStableFunc(edits, func(a, b text.Edit) int { return a.Start - b.Start })
	for i, e := range edits {
		if e.End < e.Start || i > 0 && e.Start < edits[i-1].End {
			return failed("The language server's edits of %s overlap, so nothing was changed. Use %s.", p.Name, env.Model.EditTool())
		}
	}
	change, after, err := env.edit(f, edits)
	if err == nil && after != f.text {
		plan.Changes = append(plan.Changes, change)
		maps.Copy(seen, env.afterEditing(f, after))
	}
	return err
}
