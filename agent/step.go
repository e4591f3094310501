package agent

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/store/history"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

const (
	maxCallsPerStep = 128
	callsAtOnce     = 8
	// A low guess, so that sizes in tokens are overestimated.
	bytesPerToken = 3
	minResultRoom = 400
)

// stepRoom is the bytes that one step's results, or a message's attachments, may take.
func (t *turn) stepRoom() int { return t.window / 4 * bytesPerToken }

// runStep gives every call a result. Calls that only look run side by side, the others alone and in order.
func (t *turn) runStep(ctx context.Context, requested []llm.Call) []*call {
	var calls []*call
	room, denied := t.stepRoom(), false
	for len(calls) < len(requested) {
		rest := requested[len(calls):]
		size := slices.IndexFunc(rest, func(c llm.Call) bool { return !t.registry.OnlyLooks(c.Name) })
		if size < 0 {
			size = len(rest)
		}
		group, share := make([]*call, max(size, 1)), max(room/len(rest), minResultRoom)
		for i := range group {
			group[i] = t.announce(ctx, rest[i], share, len(calls)+i)
		}
		for _, c := range group {
			if denied && c.result == nil && c.plan.Risk != agentproto.RiskSafe {
				c.fail(workspace.Errorf(agentproto.CodeDenied, "Skipped, as the user denied an earlier call of this step."))
			}
			t.admit(ctx, c)
			denied = denied || c.deniedByUser
		}
		iter.Iterator[*call]{MaxGoroutines: callsAtOnce}.ForEach(group, func(c **call) { t.execute(ctx, *c) })
		for _, c := range group {
			room -= t.report(c, share)
		}
		calls = append(calls, group...)
	}
	return calls
}

func (t *turn) announce(ctx context.Context, requested llm.Call, room, index int) *call {
	c := t.prepare(ctx, requested, room)
	if index >= maxCallsPerStep {
		c.fail(fmt.Errorf("Not run: a step may have at most %d calls. Call it again in the next.", maxCallsPerStep))
	}
	// A tool that cuts its own result can say how to read on, so it leaves room for what comes with it.
	c.env.MaxContentBytes = max(room-len(t.nestedInstructions(c.plan.Paths, map[string]history.Seen{}, room/2)), 1)
	t.show(history.Record{}, agentproto.Event{
		Type: agentproto.EventToolCall, CallID: c.ID, Tool: c.plan.Tool, Arguments: t.shownArguments(c), Summary: c.plan.Summary, Risk: c.plan.Risk,
	})
	return c
}

// report gives a result to the model and the user, and returns the room that it took.
func (t *turn) report(c *call, room int) int {
	content := c.result.Content
	if content == "" {
		content = c.result.Message
	}
	var instructions string
	told := map[string]history.Seen{}
	if c.result.OK {
		instructions = t.nestedInstructions(c.plan.Paths, told, room/2)
	}
	if room -= len(instructions); len(content) > room {
		content = text.Cut(content, max(room-150, 0)) + "\n[Truncated to fit the context window. Ask for a smaller part, or make fewer calls at once, to read on.]"
		c.result.Incomplete = true
	}
	content += instructions
	maps.Copy(told, c.result.Seen(t.known.Seen))
	record := history.Record{Seen: told}
	record.Result = &llm.Result{CallID: c.ID, Text: content, Images: c.result.Images, IsError: !c.result.OK}
	t.show(record, agentproto.Event{Type: agentproto.EventToolResult, CallID: c.ID, Result: &c.result.ToolResult})
	return len(content)
}

// endsTurn reports whether the user denied a call without saying what to do instead.
func endsTurn(calls []*call) bool {
	return slices.ContainsFunc(calls, func(c *call) bool { return c.deniedByUser && c.feedback == "" })
}

// repeats spots a model that goes round in circles: the same step, with no file changed in between.
type repeats struct {
	recent [][sha256.Size]byte
}

func (r *repeats) add(calls []*call) (looping bool) {
	const window, limit = 16, 4
	hash := sha256.New()
	for _, c := range calls {
		if len(c.result.Changes) > 0 {
			r.recent = nil
			return false
		}
		fmt.Fprintln(hash, c.Name, c.Arguments, c.result.Message, c.result.Content)
	}
	step := [sha256.Size]byte(hash.Sum(nil))
	r.recent = append(r.recent[max(0, len(r.recent)+1-window):], step)
	times := 0
	for _, earlier := range r.recent {
		if earlier == step {
			times++
		}
	}
	return times >= limit
}
