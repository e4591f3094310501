package tools

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"agent-ls/internal/policy"
	"agent-ls/internal/store/history"
	"agent-ls/internal/text"
	"agent-ls/internal/text/patch"
	"agent-ls/internal/workspace"
)

const maxPatchedFiles = 1000

func applyPatch() *Tool {
	return define(Tool{
		name:  "apply_patch",
		title: "Apply patch",
		description: "Add, update, move or delete files, all or none. Give 3 lines of context, in file order:\n" +
			"*** Begin Patch\n*** Add File: PATH\n+line\n*** Update File: PATH\n*** Move to: PATH (optional)\n" +
			"@@ an earlier line (optional)\n context\n-old\n+new\n*** Delete File: PATH\n*** End Patch",
		category:  "filesystem",
		tags:      []string{"file", "write", "edit"},
		action:    policy.Edit,
		available: always,
	}, preparePatch)
}

type patchArgs struct {
	Input string `json:"input"`
}

// preparePatch has the four file tools plan their parts of the patch, and joins their plans.
func preparePatch(ctx context.Context, env *Env, args patchArgs, plan *Plan) error {
	sections, err := patch.Parse(args.Input)
	if err != nil {
		return fault("input", faultValue, "is not a patch: %v", err)
	}
	if len(sections) > maxPatchedFiles {
		return fault("input", faultRange, "has more than the limit of %d files", maxPatchedFiles)
	}
	p := patcher{plan: plan, planned: map[string]workspace.Change{}}
	for _, section := range sections {
		first := len(p.parts)
		switch section.Kind {
		case patch.Add:
			planPart(ctx, env, &p, fileWrite(), prepareWrite, writeArgs{Path: section.Path, Content: section.Content})
		case patch.Delete:
			planPart(ctx, env, &p, fileDelete(), prepareDelete, deleteArgs{Path: section.Path})
		case patch.Update:
			if len(section.Chunks) > 0 {
				planPart(ctx, env, &p, fileEdit(), prepareUpdate, section)
			}
			if section.MoveTo != "" && section.MoveTo != section.Path {
				planPart(ctx, env, &p, fileMove(), prepareMove, moveArgs{From: section.Path, To: section.MoveTo})
			}
		}
		p.addChanges(p.parts[first:])
	}
	err = p.finish()
	if err == nil && env.Model != nil && !slices.ContainsFunc(p.parts, func(part *Plan) bool { return !part.changesNothing() }) {
		return failed("The patch changes nothing: the new text equals the old.")
	}
	return err
}

// patcher joins the plans of a patch's parts.
type patcher struct {
	plan  *Plan
	parts []*Plan
	// planned holds the changes so far, by each Path.Real that they touch.
	planned map[string]workspace.Change
	// err is the first failure. The later parts are planned all the same, so that a deny rule on any of them is seen.
	err error
}

func planPart[Args any](ctx context.Context, env *Env, p *patcher, tool *Tool, prepare func(context.Context, *Env, Args, *Plan) error, args Args) {
	part := &Plan{Effects: policy.Effects{Tool: tool.name, Action: tool.action}}
	p.err = cmp.Or(p.err, prepare(ctx, env, args, part))
	p.parts = append(p.parts, part)
	p.plan.Effects.AddPart(part.Effects)
	p.plan.Warnings = append(p.plan.Warnings, part.Warnings...)
	p.plan.Sensitive = append(p.plan.Sensitive, part.Sensitive...)
	for _, path := range part.Paths {
		if !slices.Contains(p.plan.Paths, path) {
			p.plan.Paths = append(p.plan.Paths, path)
		}
	}
}

// addChanges takes the changes of one section. Each was planned for the files as they are, so no two sections may share a file.
func (p *patcher) addChanges(parts []*Plan) {
	touched := map[string]workspace.Change{}
	for _, part := range parts {
		for _, change := range part.Changes {
			if change.Implied && p.planned[change.Path.Real].Implied {
				continue // Two new files have the same new folder.
			}
			if change.Before.Kind == workspace.Dir {
				p.err = cmp.Or(p.err, failed("A patch moves only files. Use file_move for a directory."))
			}
			for _, path := range []*workspace.Path{&change.Path, cmp.Or(change.From, &change.Path)} {
				if _, taken := p.planned[path.Real]; taken {
					p.err = cmp.Or(p.err, failed("The patch uses %s twice, so nothing was changed. Give each file one section.", path.Name))
				}
				touched[path.Real] = change
			}
			p.plan.Changes = append(p.plan.Changes, change)
		}
	}
	maps.Copy(p.planned, touched)
}

func (p *patcher) finish() error {
	if len(p.parts) == 0 {
		return fault("input", faultValue, "changes nothing")
	}
	var summaries []string
	for _, part := range p.parts {
		summaries = append(summaries, part.Summary)
	}
	p.plan.Summary, p.plan.line = strings.Join(summaries, "; "), p.parts[0].line
	p.plan.Run = p.run
	if p.err != nil || slices.ContainsFunc(p.parts, func(part *Plan) bool { return part.failsOnceAllowed }) {
		p.plan.Changes = nil
	}
	if p.err != nil && len(p.parts) > 1 {
		return withNote(p.err, "No part of the patch was applied.")
	}
	return p.err
}

// run gathers the parts' reports.
func (p *patcher) run(ctx context.Context) (Result, error) {
	var messages, names []string
	seen := map[string]history.Seen{}
	for _, part := range p.parts {
		result, err := part.Run(ctx)
		if err != nil {
			return Result{}, withNote(err, "No part of the patch was applied.")
		}
		if part.Effects.Action == policy.Move {
			// The model knows the moved file as it has just edited it.
			if edited, known := seen[part.Paths[0].Real]; known {
				result.seen[part.Paths[1].Real] = edited
			}
		}
		messages = append(messages, result.Message)
		maps.Copy(seen, result.seen)
	}
	for _, path := range p.plan.Paths {
		names = append(names, path.Name)
	}
	result := success(messages[0], "", map[string]any{"paths": names})
	if len(messages) > 1 {
		result = success("Patched "+workspace.ListNames(names), strings.Join(messages, "\n"), result.Data)
	}
	result.seen = seen
	return result, nil
}

func prepareUpdate(_ context.Context, env *Env, section patch.Section, plan *Plan) error {
	return planEdit(env, section.Path, plan, func(shown string) ([]text.Edit, int, error) {
		edits, err := patch.Edits(shown, section.Chunks)
		return edits, len(section.Chunks), err
	})
}
