package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/panics"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/store"
	"agent-ls/internal/store/journal"
	"agent-ls/internal/workspace"
	"agent-ls/tools"
)

// How often an edit that needed no question is planned again when the user types just as it lands.
const editAttempts = 4

// runner takes calls through the gate and the journal, for a turn or for a client.
type runner struct {
	agent     *Agent
	setup     *setup
	ref       journal.Ref
	recorder  *journal.Recorder
	registry  tools.Registry
	env       tools.Env
	mode      agentproto.Mode
	editRange *workspace.Span
	ask       Asker
	emit      func(agentproto.Event)
}

// call is one tool call on its way. It is over once it has a result.
type call struct {
	llm.Call
	env    tools.Env
	plan   *tools.Plan
	result *tools.Result
	output *deltas

	asked, deniedByUser bool
	feedback            string
}

func (c *call) fail(err error) {
	if errors.Is(err, context.Canceled) {
		err = errors.New("Cancelled by the user before it finished.")
	}
	result := tools.Failure(err)
	c.result = &result
}

func (a *Agent) newRunner(current *setup, ref journal.Ref, ask Asker, emit func(agentproto.Event)) *runner {
	r := &runner{agent: a, setup: current, ref: ref, recorder: current.journal.Record(ref), ask: ask, emit: emit}
	r.env = tools.Env{Workspace: a.ws, Language: a.opts.Language, Unreadable: unreadableBy(a.ws, current.settings.Approval.Deny)}
	r.env.Shell = &tools.Shell{
		Settings: current.settings.Shell, Tracker: a.tracker, Turn: a.commandTurn,
		Environ: func() []string { return a.environWithoutKeys(current.catalog) },
	}
	return r
}

func (r *runner) close() {
	if r.recorder.Close(); r.recorder.Used() {
		r.agent.pruneNowAndThen(r.setup.state)
	}
}

func newRegistry(ctx context.Context, current *setup, startMCP bool) tools.Registry {
	if startMCP {
		return tools.NewRegistry(current.pool, current.pool.Tools(ctx))
	}
	return tools.NewRegistry(current.pool, current.pool.Started())
}

// Tools describes every tool, those of MCP servers once they have started.
func (a *Agent) Tools(ctx context.Context) []agentproto.Tool {
	return newRegistry(ctx, a.current(), true).List(&tools.Env{Workspace: a.ws, Language: a.opts.Language})
}

// CallTool runs one call outside any conversation. It fails only with ctx's error.
func (a *Agent) CallTool(ctx context.Context, name, arguments string, ask Asker) (agentproto.ToolResult, error) {
	current := a.current()
	if current.settings.Broken != "" {
		return tools.Failure(errors.New(current.settings.Broken)).ToolResult, nil
	}
	ref := journal.Ref{Turn: store.NewID()}
	ctx, _, unregister := a.register(ctx, ref.Turn, "")
	defer unregister()
	r := a.newRunner(current, ref, ask, func(agentproto.Event) {})
	defer r.close()
	r.registry = newRegistry(ctx, current, strings.HasPrefix(tools.CanonicalName(name), "mcp_"))
	c := r.prepare(ctx, llm.Call{ID: ref.Turn, Name: name, Arguments: arguments}, 0)
	r.admit(ctx, c)
	r.execute(ctx, c)
	if len(c.result.Changes) > 0 {
		c.result.TurnID = ref.Turn
	} else if !c.result.OK && ctx.Err() != nil {
		return agentproto.ToolResult{}, ctx.Err()
	}
	return c.result.ToolResult, nil
}

func (r *runner) prepare(ctx context.Context, requested llm.Call, room int) *call {
	output := r.newDeltas(r.emit)
	c := &call{Call: requested, env: r.env, output: output, plan: &tools.Plan{Tool: requested.Name, Summary: requested.Name, Risk: agentproto.RiskSafe}}
	c.env.MaxContentBytes = room
	c.env.Output = func(text string) {
		output.add(agentproto.Event{Type: agentproto.EventToolOutput, CallID: requested.ID, Text: text})
	}
	err := guarded(func() (err error) {
		c.plan, err = r.registry.Prepare(ctx, &c.env, c.Name, c.Arguments)
		return err
	})
	c.plan.Summary = r.setup.catalog.Redact(c.plan.Summary)
	// A rule comes before any error, which could tell of what the rule hides.
	if err = cmp.Or(r.checkDenyRules(c.plan), err); err != nil {
		c.fail(err)
	}
	return c
}

// guarded confines a tool's panic to its call.
func guarded(work func() error) (err error) {
	if p := panics.Try(func() { err = work() }); p != nil {
		slog.Error("panic in a tool", "value", p.Value, "stack", string(p.Stack))
		return fmt.Errorf("The tool failed through a bug in agent-ls: %v. Try another way.", p.Value)
	}
	return err
}

// execute carries out a call that the gate admitted.
func (r *runner) execute(ctx context.Context, c *call) {
	for attempt := 1; c.result == nil; attempt++ {
		var result tools.Result
		var changes []workspace.Change
		err := guarded(func() (err error) {
			result, changes, err = r.carryOut(ctx, c)
			return err
		})
		if workspace.CodeOf(err) == agentproto.CodeConflict && c.plan.Tool == "file_edit" && !c.asked && attempt < editAttempts {
			*c = *r.prepare(ctx, c.Call, c.env.MaxContentBytes)
			r.admit(ctx, c)
			continue
		}
		if c.result = &result; err != nil {
			c.fail(err)
		}
		if len(changes) > 0 {
			c.result.Changes = r.agent.ws.Describe(changes, false)
			r.agent.opts.FilesChanged(r.ref.Turn, urisOf(c.result.Changes))
			if unsaved := r.unsavedOf(c.result.Changes); unsaved != "" && c.result.OK {
				addNote(c.result, "Still unsaved in the editor: "+unsaved)
			}
		}
	}
	r.redactResult(c.result)
}

func (r *runner) carryOut(ctx context.Context, c *call) (result tools.Result, changes []workspace.Change, err error) {
	if err := ctx.Err(); err != nil {
		return result, nil, err
	}
	newErrors := tools.WatchErrors(ctx, &c.env, c.plan.Changes)
	if len(c.plan.Changes) > 0 {
		if changes, err = r.apply(ctx, c.plan.Changes); err != nil {
			return result, changes, err
		}
	}
	if c.plan.Command != nil {
		defer r.recorder.Command()()
	}
	result, err = c.plan.Run(ctx)
	c.output.flush()
	if command := c.plan.Command; command != nil {
		changes = command.Observed.Changes
		if errJournal := r.journalObserved(command.Observed); errJournal != nil {
			addNote(&result, "What the command changed cannot be undone, as the journal cannot be written: "+errJournal.Error())
		}
	}
	addNote(&result, newErrors())
	return result, changes, err
}

func (r *runner) apply(ctx context.Context, planned []workspace.Change) ([]workspace.Change, error) {
	inRange, stillCovered := r.withinEditRange(planned)
	landed, err := r.agent.ws.Apply(ctx, planned, workspace.ApplyOptions{Recorder: r.recorder, ThroughEditor: r.setup.settings.Edits.Unopened == "editor"})
	if err == nil && stillCovered {
		r.editRange = &inRange
	}
	return landed, err
}

func (r *runner) journalObserved(observed tools.Observed) (err error) {
	if len(observed.Changes) > 0 {
		err = r.recorder.Observed(observed.Changes)
	}
	for _, note := range observed.Notes {
		err = cmp.Or(err, r.recorder.Note(note))
	}
	return err
}

func addNote(result *tools.Result, note string) {
	if note != "" {
		result.Content = cmp.Or(result.Content, result.Message) + "\n" + note
	}
}

// unsavedOf names the changed files that are unsaved buffers.
func (r *runner) unsavedOf(changes []agentproto.Change) string {
	var names []string
	for _, buffer := range r.agent.ws.Unsaved() {
		if buffer.EditedByAgent && slices.ContainsFunc(changes, func(c agentproto.Change) bool { return c.URI == buffer.URI }) {
			names = append(names, buffer.Path.Name)
		}
	}
	return workspace.ListNames(names)
}
