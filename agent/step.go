package agent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/store/history"
	"agent-ls/internal/text"
)

const (
	maxCallsPerStep = 128
	// However many calls share a step, each result gets this many bytes.
	minResultRoom = 400
)

// stepRoom is the bytes that one step's results, or a message's attachments, may take.
func (t *turn) stepRoom() int { return t.window / 4 * bytesPerToken }

// runStep runs the calls of one reply, and gives each a result. Neighbouring calls that
// only look run side by side. The others run alone and in order.
func (t *turn) runStep(ctx context.Context, requested []llm.Call) []*call {
	t.env.JustRead = map[string]bool{}
	var done []*call
	room := t.stepRoom()
	for len(done) < len(requested) {
		rest := requested[len(done):]
		share := max(room/len(rest), minResultRoom)
		afterDenial := slices.ContainsFunc(done, func(c *call) bool { return c.deniedByUser })
		group := make([]*call, t.groupSize(rest))
		for i := range group {
			group[i] = &call{Call: rest[i], room: share, afterDenial: afterDenial}
			if len(done)+i >= maxCallsPerStep {
				group[i].fail(fmt.Errorf("Not run: a step may have at most %d calls. Call it again in the next.", maxCallsPerStep))
			}
		}
		t.runCalls(ctx, group, t.announce)
		for _, c := range group {
			room -= t.report(c)
		}
		done = append(done, group...)
	}
	return done
}

// groupSize counts the calls at the start of a list that can run side by side. It is at least 1.
func (t *turn) groupSize(calls []llm.Call) int {
	firstChange := slices.IndexFunc(calls, func(c llm.Call) bool { return !t.registry.OnlyLooks(c.Name) })
	if firstChange < 0 {
		return len(calls)
	}
	return max(firstChange, 1)
}

// announce tells the user of a call that has been planned.
func (t *turn) announce(c *call) {
	// A folder's instructions will be added to the result. The tool is given less room, rather than
	// being cut afterwards, because only the tool can tell the model how to read on.
	instructions, _ := t.nestedInstructions(c.plan.Paths, c.room/2)
	c.env.MaxContentBytes = max(c.room-len(instructions), 1)
	t.show(agentproto.Event{
		Type: agentproto.EventToolCall, CallID: c.ID, Tool: c.plan.Tool, Arguments: t.shownArguments(c), Summary: c.plan.Summary,
		Risk: c.plan.Effects.Risk(), Kind: c.plan.Effects.Action.Kind(), Locations: t.shownLocations(c),
	})
}

// report gives a call's result to the model and the user, and returns the bytes that the model got.
func (t *turn) report(c *call) int {
	const cutNote = "\n[Truncated to fit the context window. Ask for a smaller part, or make fewer calls at once, to read on.]"
	content := cmp.Or(c.result.Content, c.result.Message)
	instructions, seen := "", map[string]history.Seen{}
	if c.result.OK {
		instructions, seen = t.nestedInstructions(c.plan.Paths, c.room/2)
	}
	if room := c.room - len(instructions); len(content) > room {
		content = text.Cut(content, max(room-150, 0)) + cutNote
		c.result.Incomplete = true
	}
	content += instructions
	for path, file := range c.result.Seen(t.known.Seen) {
		file.Sum = cmp.Or(c.formattedSums[path], file.Sum)
		seen[path] = file
	}
	record := history.Record{Seen: seen, Result: &llm.Result{CallID: c.ID, Text: content, Images: c.result.Images, IsError: !c.result.OK}}
	if c.feedback != "" {
		record.Said = t.setup.catalog.Redact(fmt.Sprintf("(On denying your call: %s)\n%s", c.plan.Summary, c.feedback))
	}
	t.noteFirstRead(c, seen)
	t.recordAndEmit(record, agentproto.Event{Type: agentproto.EventToolResult, CallID: c.ID, Result: &c.result.ToolResult})
	return len(content)
}

// noteFirstRead remembers a file that a read shows the model anew. The step's later calls were written without its text.
func (t *turn) noteFirstRead(c *call, seen map[string]history.Seen) {
	for path, now := range seen {
		if before := t.known.Seen[path]; c.plan.Tool == "file_read" && (!before.Whole || before.Sum != now.Sum) {
			t.env.JustRead[path] = true
		}
	}
}

// endsTurn reports whether the user denied a call without saying what to do instead.
func endsTurn(calls []*call) bool {
	return slices.ContainsFunc(calls, func(c *call) bool { return c.deniedByUser && c.feedback == "" })
}

// loopDetector notices a model that goes round in circles: the same calls with the same results, and no file changed in between.
type loopDetector struct {
	recent [][sha256.Size]byte
}

// add takes in a step, and reports whether the same step has now occurred 4 times among the last 16.
func (r *loopDetector) add(calls []*call) (looping bool) {
	const window, limit = 16, 4
	hash := sha256.New()
	for _, c := range calls {
		if len(c.result.Changes) > 0 {
			r.recent = nil
			return false
		}
		// Ollama sends the same arguments in a different order each time. What is not valid JSON stays as it is.
		arguments := json.RawMessage(c.Arguments)
		_ = arguments.Canonicalize()
		fmt.Fprintln(hash, c.Name, string(arguments), c.result.Message, c.result.Content)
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
