package tools

import (
	"context"
	"fmt"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

func fileEdit() *Tool {
	return &Tool{
		name:  "file_edit",
		title: "Edit file",
		description: "Replace passages of a file. Edits apply in order, all or none. " +
			"Each old_text must match exactly once, unless replace_all is set.",
		category: "filesystem",
		tags:     []string{"file", "write", "edit"},
		risk:     agentproto.RiskMedium,
		params: []param{
			requiredPath("path"),
			{name: "edits", kind: typeList, required: true, items: []param{
				{name: "old_text", kind: typeString, required: true, isText: true},
				{name: "new_text", kind: typeString, required: true, isText: true},
				{name: "replace_all", kind: typeBoolean},
			}},
		},
		available: func(*Env) bool { return true },
		prepare:   prepareEdit,
	}
}

func prepareEdit(_ context.Context, env *Env, a args, plan *Plan) error {
	plan.Summary = fmt.Sprintf("Edit '%s'", a.str("path"))
	p, err := env.resolveDocument(a.str("path"))
	if err != nil {
		return err
	}
	if err := plan.changes(env.Workspace, p); err != nil {
		return err
	}
	f, err := env.loadText(p)
	if err != nil {
		return err
	}
	var replacements []text.Replacement
	for i, edit := range a.list("edits") {
		if edit.str("old_text") == "" && f.text != "" {
			return fault(fmt.Sprintf("edits[%d].old_text", i), faultValue, "is empty; give the text to replace, or a neighbouring line to insert beside")
		}
		replacements = append(replacements, text.Replacement{Old: edit.str("old_text"), New: edit.str("new_text"), All: edit.flag("replace_all")})
	}
	edits, made, err := text.Replace(f.text, replacements)
	if err != nil {
		return mismatch(env, plan, p, err)
	}
	change, after, err := env.edit(f, edits)
	if err != nil {
		return err
	}
	message := fmt.Sprintf("Edited %s (%s)", p.Name, count(made, "replacement", "replacements"))
	if after == f.text {
		message = p.Name + " is unchanged: new_text equals old_text" + keepsLineEnds
	} else {
		plan.Changes = []workspace.Change{change}
	}
	result := success(message, "", map[string]any{"path": p.Name, "replacements": made})
	result.seen = env.afterEditing(f, after)
	plan.Run = reports(result)
	return nil
}

// mismatch quotes the file, so for a secret it has to pass the gate as a read would.
func mismatch(env *Env, plan *Plan, p workspace.Path, cause error) error {
	err := failed("%s: %v", p.Name, cause)
	switch {
	case env.isUnreadable(p):
		return failed("%s was not changed: an old_text does not match exactly once, and a rule forbids showing the file.", p.Name)
	case env.Workspace.IsSecret(p):
		plan.Warnings = append(plan.Warnings, "The edit does not match. Allowing it shows the model the nearest lines.")
		plan.Run = func(context.Context) (Result, error) { return Result{}, err }
		return nil
	}
	return err
}
