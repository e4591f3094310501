package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/policy"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

func fileEdit() *Tool {
	return define(Tool{
		name:        "file_edit",
		title:       "Edit file",
		description: "Replace text, in order, all or none. Each old_text must match once, unless replace_all.",
		category:    "filesystem",
		tags:        []string{"file", "write", "edit"},
		action:      policy.Edit,
		available:   always,
	}, prepareEdit)
}

type editArgs struct {
	Path  string `json:"path"`
	Edits []struct {
		OldText    string `json:"old_text" blank:"ok"`
		NewText    string `json:"new_text" blank:"ok"`
		ReplaceAll bool   `json:"replace_all,omitzero"`
	} `json:"edits"`
}

func prepareEdit(_ context.Context, env *Env, args editArgs, plan *Plan) error {
	differsInLineEnds := false
	err := planEdit(env, args.Path, plan, func(shown string) ([]text.Edit, int, error) {
		var replacements []text.Replacement
		for i, edit := range args.Edits {
			if edit.OldText == "" && shown != "" {
				return nil, 0, fault(fmt.Sprintf("edits[%d].old_text", i), faultValue,
					"is empty; give the text to replace, or a neighbouring line to insert beside")
			}
			differsInLineEnds = differsInLineEnds || strings.Count(edit.OldText, "\r") != strings.Count(edit.NewText, "\r")
			replacements = append(replacements, text.Replacement{Old: edit.OldText, New: edit.NewText, All: edit.ReplaceAll})
		}
		return text.Replace(shown, replacements)
	})
	if err == nil && env.Model != nil && plan.changesNothing() {
		return failed("%s was not changed: the new text equals the old%s. Send the text that you want instead as new_text.",
			plan.Paths[0].Name, lineEndsAside(differsInLineEnds))
	}
	return err
}

// changesNothing reports whether a planned edit would leave its file as it is.
func (p *Plan) changesNothing() bool { return len(p.Changes) == 0 && !p.failsOnceAllowed }

// planEdit plans the edits that find places in a file's text. find also says how many replacements they make.
func planEdit(env *Env, name string, plan *Plan, find func(shown string) ([]text.Edit, int, error)) error {
	plan.Summary = fmt.Sprintf("Edit '%s'", name)
	p, err := env.resolveDocument(name)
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
	made := 0
	edits, err := env.findEdits(f, func(shown string) (edits []text.Edit, err error) {
		edits, made, err = find(shown)
		return edits, err
	})
	if _, isFault := errors.AsType[faults](err); isFault {
		return err
	} else if err != nil {
		return mismatch(env, plan, p, err)
	}
	change, after, err := env.edit(f, edits)
	if err != nil {
		return err
	}
	message := fmt.Sprintf("Edited %s (%s)", p.Name, count(made, "replacement", "replacements"))
	if after == f.text {
		message = p.Name + " is unchanged: the new text equals the old" + lineEndsAside(strings.Contains(f.text, "\n"))
	} else {
		plan.Changes = []workspace.Change{change}
		plan.line = 1 + strings.Count(f.text[:edits[0].Start], "\n")
	}
	result := success(message, "", map[string]any{"path": p.Name, "replacements": made})
	result.seen = env.afterEditing(f, after)
	plan.Run = reports(result)
	return nil
}

// mismatch reports text to replace that was not found exactly once. The report quotes the nearest lines of the
// file. So for a secret it is held back until the plan runs, which is after the user has been asked.
func mismatch(env *Env, plan *Plan, p workspace.Path, cause error) error {
	err := cause
	if !isWorded(cause) {
		err = &workspace.Error{
			Code: agentproto.CodeFailed, Message: fmt.Sprintf("%s: %v", p.Name, cause),
			Summary: "The text to replace does not occur exactly once in " + p.Name,
		}
	}
	switch {
	case env.isUnreadable(p):
		return failed("%s was not changed: the text to replace does not match exactly once, and a rule forbids showing the file.", p.Name)
	case env.Workspace.IsSecret(p):
		plan.Warnings = append(plan.Warnings, "The edit does not match. Allowing it shows the model the nearest lines.")
		plan.failsOnceAllowed = true
		plan.Run = func(context.Context) (Result, error) { return Result{}, err }
		return nil
	}
	return err
}
