package agent

// Every tool call takes the pipeline in runCalls, whether it comes from the model, from a client or from an attachment:
//
//	prepare   the tool checks the arguments and makes a plan (here)
//	admit     the policy decides, a hook may object, and the user is asked if need be (gate.go)
//	execute   the plan's changes are formatted, journaled and applied, and the plan runs (execute.go)
//	review    hooks see the result, and may add to it (hooks.go)

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/sourcegraph/conc/iter"
	"github.com/sourcegraph/conc/panics"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/policy"
	"agent-ls/internal/store"
	"agent-ls/internal/store/journal"
	"agent-ls/internal/workspace"
	"agent-ls/tools"
)

const callsAtOnce = 8

// runner holds what the calls of one turn share. A client's direct call gets a runner of its own.
type runner struct {
	agent    *Agent
	setup    *setup
	ref      journal.Ref
	recorder *journal.Recorder
	registry tools.Registry
	env      tools.Env
	live     *runningTurn
	// noCommands says that the client has ruled out every command for this turn.
	noCommands bool
	// isReview says that the turn is a /review, which may only look, whatever its mode.
	isReview bool
	// editRange is the text that an inline edit may change unasked. It moves as that text is edited.
	editRange *workspace.Span
	// newIgnored names the ignored files that the turn's commands have made.
	newIgnored []string
	hooks      hookState
	ask        Asker
	emit       func(agentproto.Event)
	// askingAboutServer keeps calls that run side by side from asking about one language server twice.
	askingAboutServer sync.Mutex
}

// call is one tool call on its way through the pipeline. Once it has a result, the later stages pass it by.
type call struct {
	llm.Call
	// room is the bytes that the model has for the result, or 0 for no limit.
	room int
	// afterDenial says that the user has denied an earlier call of the same step.
	afterDenial bool

	env tools.Env
	// plan is never nil once the call is prepared. planErr says why it cannot run.
	plan    *tools.Plan
	planErr error
	output  *deltaStream
	result  *tools.Result

	// hooksSawPlan is set once the hooks that guard the call have run. hookAsks is set if one of them wants a question.
	hooksSawPlan, hookAsks bool
	// remarks are for the model, from hooks and formatters.
	remarks []string
	// formattedSums holds, by path, the checksum of each text that a formatter changed and that the model was shown.
	formattedSums map[string]string

	asked, deniedByUser bool
	// feedback is what the user said when they denied the call.
	feedback string
}

func (c *call) fail(err error) {
	if errors.Is(err, context.Canceled) {
		err = &workspace.Error{Code: agentproto.CodeFailed, Message: "Cancelled by the user before it finished.", Summary: "Stopped"}
	}
	result := tools.Failure(err)
	c.result = &result
}

func (a *Agent) newRunner(current *setup, ref journal.Ref, ask Asker, emit func(agentproto.Event)) *runner {
	r := &runner{agent: a, setup: current, ref: ref, recorder: current.journal.Record(ref), ask: ask, emit: emit, live: &runningTurn{}}
	r.env = tools.Env{Workspace: a.ws, Language: a.languageOffer(current)}
	r.env.Shell = &tools.Shell{
		Settings: current.settings.Shell, Journal: r.recorder, Survey: &a.survey, Tracker: a.tracker, Turn: a.commandSlot,
		Environ: func() []string { return a.environWithoutKeys(current.catalog) },
		Jobs:    r.shellJobScope(),
	}
	return r
}

func (r *runner) close() {
	r.awaitNotifications()
	// A turn that only ran a build gets no journal, or else undo would find it in place of the turn that made the edits.
	if len(r.newIgnored) > 0 && r.recorder.Used() {
		slices.Sort(r.newIgnored)
		_ = r.recorder.Note("New files that git ignores stay: " + workspace.ListNames(slices.Compact(r.newIgnored)) + ".")
	}
	r.recorder.Close()
	if r.recorder.Used() {
		r.agent.pruneHourly(r.setup.stores)
	}
}

// CallTool runs one call outside any conversation. It fails only with ctx's error.
func (a *Agent) CallTool(ctx context.Context, name, arguments string, ask Asker) (agentproto.ToolResult, error) {
	current, release := a.hold()
	defer release()
	// To undo, the call counts as a turn of its own.
	ref := journal.Ref{Turn: store.NewID()}
	ctx, _, unregister := a.register(ctx, ref, "")
	defer unregister()
	r := a.newRunner(current, ref, ask, func(agentproto.Event) {})
	defer r.close()
	needsMCP := strings.HasPrefix(policy.CanonicalName(name), "mcp_") && current.settings.Broken == ""
	r.registry = current.registry(ctx, needsMCP)

	c := &call{Call: llm.Call{ID: ref.Turn, Name: name, Arguments: arguments}}
	r.runCalls(ctx, []*call{c}, nil)
	for _, warning := range r.hooks.warnings {
		addNote(c.result, warning) // A direct call has no stream of events to show it in.
	}
	if len(c.result.Changes) > 0 {
		c.result.TurnID = ref.Turn
	} else if !c.result.OK && ctx.Err() != nil {
		return agentproto.ToolResult{}, ctx.Err()
	}
	return c.result.ToolResult, nil
}

// runCalls gives each call a result. The calls run side by side, so where there are several they must only look.
// onPlanned, if set, sees each call once it has a plan and before anything is decided.
func (r *runner) runCalls(ctx context.Context, calls []*call, onPlanned func(*call)) {
	for _, c := range calls {
		r.prepare(ctx, c)
		if onPlanned != nil {
			onPlanned(c)
		}
	}
	denied := false
	for _, c := range calls {
		c.afterDenial = c.afterDenial || denied
		r.admit(ctx, c)
		denied = denied || c.deniedByUser
	}
	iter.Iterator[*call]{MaxGoroutines: callsAtOnce}.ForEach(calls, func(c **call) { r.execute(ctx, *c) })
	for _, c := range calls {
		r.review(ctx, c)
	}
}

// prepare has the tool plan a call. That changes nothing, so it comes before the policy's decision.
func (r *runner) prepare(ctx context.Context, c *call) {
	c.output = r.newDeltaStream(r.emit)
	c.env = r.envUnderRules()
	c.env.MaxContentBytes = c.room
	c.env.Output = func(text string) {
		c.output.add(agentproto.Event{Type: agentproto.EventToolOutput, CallID: c.ID, Text: text})
	}
	// This plan remains only if the tool panics.
	c.plan = &tools.Plan{Tool: c.Name, Summary: c.Name}
	c.planErr = catchPanic(func() (err error) {
		c.plan, err = r.registry.Prepare(ctx, &c.env, c.Name, c.Arguments)
		return err
	})
	r.redact(&c.plan.Summary)
}

// envUnderRules is what a tool works with, under the deny rules as they are now.
func (r *runner) envUnderRules() tools.Env {
	env, deny := r.env, r.denyRules(r.agent.refreshed())
	env.Unreadable, env.Unchangeable = policy.Unreadable(deny), policy.Unchangeable(deny)
	env.Language = r.languageFor(env, deny)
	return env
}

// catchPanic turns a tool's panic into an error, so that it fails only that call.
func catchPanic(work func() error) (err error) {
	if p := panics.Try(func() { err = work() }); p != nil {
		slog.Error("panic in a tool", "value", p.Value, "stack", string(p.Stack))
		return fmt.Errorf("The tool failed through a bug in agent-ls: %v. Try another way.", p.Value)
	}
	return err
}
