package agent

import (
	"cmp"
	"context"
	"slices"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/workspace"
	"agent-ls/tools"
)

// How often an edit is tried when the user keeps typing in its file just as it lands.
const editAttempts = 4

// execute carries out a call that has been admitted, and sets its result.
func (r *runner) execute(ctx context.Context, c *call) {
	for attempt := 1; c.result == nil; attempt++ {
		var result tools.Result
		var changes []workspace.Change
		err := catchPanic(func() (err error) {
			result, changes, err = r.runPlan(ctx, c)
			return err
		})
		if attempt < editAttempts && c.canBeReplanned(err) {
			r.prepare(ctx, c)
			r.admit(ctx, c)
			continue
		}
		if result.Next != nil {
			c.plan, c.asked = result.Next, false
			r.redact(&c.plan.Summary)
			r.admit(ctx, c)
			continue
		}
		c.result = &result
		if err != nil {
			c.fail(err)
		}
		r.reportChanges(c.result, changes)
	}
	// A step keeps its calls until it ends, and a plan holds two whole copies of each file that it changes.
	c.plan.Changes, c.plan.Run = nil, nil
	r.redactResult(c.result)
}

// canBeReplanned reports whether a call failed only because its file changed, and means the same in the new
// text. A call that the user was asked about is not tried again, as they approved the diff that they saw.
func (c *call) canBeReplanned(err error) bool {
	return workspace.CodeOf(err) == agentproto.CodeConflict && c.plan.Effects.IsOnly("file_edit") && !c.asked
}

// runPlan applies a plan's changes and then runs it. It returns what changed on the way, even beside an error.
func (r *runner) runPlan(ctx context.Context, c *call) (result tools.Result, changes []workspace.Change, err error) {
	if err := ctx.Err(); err != nil {
		return result, nil, err
	}
	formatting := r.format(ctx, c)
	newErrors := tools.WatchErrors(ctx, &c.env, c.plan.Changes)
	if len(c.plan.Changes) > 0 {
		changes, err = r.apply(ctx, c.plan.Changes)
		if err != nil && len(changes) > 0 && len(c.plan.Effects.Parts) > 0 {
			changes, err = r.takeBack(ctx, changes, err)
		}
		if err != nil {
			return result, changes, err
		}
		c.remarks = append(c.remarks, formatting...)
	}
	if c.plan.Effects.WaitsForSave && !c.asked {
		r.emit(warning(agentproto.NoticeUnsaved, "The command starts once you have saved the files that the agent edited."))
	}
	if c.plan.Command != nil {
		return r.runCommand(ctx, c)
	}
	result, err = c.plan.Run(ctx)
	addNote(&result, newErrors())
	return result, changes, err
}

// apply journals changes and makes them.
func (r *runner) apply(ctx context.Context, planned []workspace.Change) ([]workspace.Change, error) {
	editedRange, withinRange := r.withinEditRange(planned)
	defer r.recorder.Hold()()
	landed, err := r.agent.ws.Apply(ctx, planned, r.applyOptions())
	if err == nil && withinRange {
		r.editRange = &editedRange
	}
	return landed, err
}

func (r *runner) applyOptions() workspace.ApplyOptions {
	return workspace.ApplyOptions{Recorder: r.recorder, ThroughEditor: r.setup.settings.Edits.Unopened == "editor"}
}

// takeBack reverts what landed of a patch before it failed, even in a turn that was stopped. It returns the changes that remain.
func (r *runner) takeBack(ctx context.Context, landed []workspace.Change, cause error) ([]workspace.Change, error) {
	defer r.recorder.Hold()()
	remaining := r.agent.ws.Revert(context.WithoutCancel(ctx), landed, r.applyOptions())
	if len(remaining) > 0 {
		return remaining, workspace.Errorf(agentproto.CodeFailed, "%v Not all of that could be taken back, so read those files again.", cause)
	}
	return nil, workspace.Errorf(workspace.CodeOf(cause), "%v All of that was then taken back, so nothing is changed.", cause)
}

// reportChanges adds the changes to a result, and tells the front end of them.
func (r *runner) reportChanges(result *tools.Result, changes []workspace.Change) {
	if len(changes) == 0 {
		return
	}
	result.Changes = r.agent.ws.Describe(changes, false)
	r.agent.opts.FilesChanged(r.ref.Turn, urisOf(result.Changes))
	if unsaved := r.unsavedAmong(result.Changes); len(unsaved) > 0 && result.OK {
		addNote(result, "Still unsaved in the editor: "+namesOf(unsaved))
	}
}

// addNote adds a line to what the model is told.
func addNote(result *tools.Result, note string) {
	if note != "" {
		result.Content = cmp.Or(result.Content, result.Message) + "\n" + note
	}
}

// unsavedAmong returns the buffers in which these changes are still unsaved.
func (r *runner) unsavedAmong(changes []agentproto.Change) []workspace.UnsavedBuffer {
	return slices.DeleteFunc(r.agent.ws.Unsaved(), func(buffer workspace.UnsavedBuffer) bool {
		return !buffer.EditedByAgent || !slices.ContainsFunc(changes, func(c agentproto.Change) bool { return c.URI == buffer.URI })
	})
}

func namesOf(buffers []workspace.UnsavedBuffer) string {
	var names []string
	for _, buffer := range buffers {
		names = append(names, buffer.Path.Name)
	}
	return workspace.ListNames(names)
}

func urisOf(changes []agentproto.Change) []string {
	var uris []string
	for _, c := range changes {
		uris = append(uris, c.OldURI, c.URI)
	}
	return slices.DeleteFunc(uris, func(uri string) bool { return uri == "" })
}
