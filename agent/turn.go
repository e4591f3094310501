package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/models"
	"agent-ls/internal/store/history"
)

// turn is one message of the user and all that the model does about it.
type turn struct {
	*runner
	conversation *history.Conversation
	// known is what the model knows: the system prompt, the messages and the files that it has seen.
	known        *history.Context
	model        *models.Model
	offeredTools []llm.Tool
	// window is the context window in tokens. It starts as the model's, and shrinks if the provider proves it smaller.
	window int
	// compactedTo is the tokens that were left after this turn's last compaction.
	compactedTo int

	// recordedMode is the mode that the model and the stored conversation know of.
	recordedMode agentproto.Mode
	// stepTexts holds what the model said in each step.
	stepTexts []string
	usage     agentproto.Usage
	loops     loopDetector
	// droppedReplies counts the replies that were asked for again, because the server had dropped them.
	droppedReplies int
	// storeErr says why part of this turn could not be written to disk.
	storeErr error
	// wasUnstored says that an earlier turn had the same trouble, which has not ended, so the user already knows.
	wasUnstored bool
}

// loop asks the model and runs its calls, step after step, until something ends the turn.
func (t *turn) loop(ctx context.Context) (agentproto.StopReason, error) {
	// The search for secrets that a first command needs is done while the model thinks.
	runsCommands := slices.ContainsFunc(t.offeredTools, func(tool llm.Tool) bool { return tool.Name == "shell_run" })
	if runsCommands && !t.agent.ws.Unconfined() {
		defer t.agent.survey.RunAhead(ctx, t.agent.ws)()
	}
	for step := range t.setup.settings.MaxSteps {
		t.recordModeChange(true)
		t.addSteering(ctx, t.agent.takeSteering(t.live, false))
		reply, err := t.askModel(ctx)
		if err != nil {
			return "", err
		}
		switch reply.Stop {
		case llm.StopLength:
			t.record(history.Record{
				Untold: "Your last reply was cut off at the output limit, and no tool call in it was run. Work in smaller pieces.",
			})
			return agentproto.StopLength, nil
		case llm.StopRefusal:
			return agentproto.StopRefusal, nil
		case llm.StopEnd:
			if t.askAgainIfDropped(reply) {
				continue
			}
			if t.addSteeringOrClose(ctx) {
				continue
			}
			if step == 0 && strings.TrimSpace(reply.Message.Text) == "" {
				t.warn(agentproto.NoticeEmptyReply, "The model sent an empty reply. Ask again, or choose another model.")
			}
			return agentproto.StopEnd, nil
		}
		calls := t.runStep(ctx, reply.Message.Calls)
		switch {
		case ctx.Err() != nil:
			return "", ctx.Err()
		case endsTurn(calls) && !t.addSteeringOrClose(ctx):
			return agentproto.StopDenied, nil
		case t.loops.add(calls):
			t.stopEarly(agentproto.NoticeLoop, "The model kept making the same call with the same result, so the turn was stopped.")
			return agentproto.StopLoop, nil
		}
	}
	t.stopEarly(agentproto.NoticeStepLimit,
		fmt.Sprintf("The turn reached its limit of %d model requests (max_steps). Send a message to go on.", t.setup.settings.MaxSteps))
	return agentproto.StopStepLimit, nil
}

// askAgainIfDropped is for a reply that cost tokens but arrived empty, which is what Ollama makes of a call that it
// cannot parse. It tells the model so and returns true, up to twice in a turn.
func (t *turn) askAgainIfDropped(reply llm.Reply) bool {
	// A reply that the model meant to be empty still costs a few tokens.
	const minTokens, maxRetries = 10, 2
	if reply.Usage.Output < minTokens || strings.TrimSpace(reply.Message.Text+reply.Message.Reasoning) != "" {
		return false
	}
	if t.droppedReplies == maxRetries {
		t.warn(agentproto.NoticeEmptyReply, "The model's replies keep arriving empty, so the task may be unfinished. Try another model.")
		return false
	}
	t.droppedReplies++
	note := "Your last reply arrived empty. If it was a tool call, it was malformed or named no tool that you have. " +
		"Call one of your tools, or answer in words."
	t.recordAndEmit(history.Record{Message: &llm.Message{Role: llm.RoleUser, Text: asNotes([]string{note})}},
		warning(agentproto.NoticeEmptyReply, "The model's reply arrived empty, perhaps as its server could not parse a call. Asking again."))
	return true
}

// stopEarly tells the user now, and the model in its next turn, why this turn was stopped.
func (t *turn) stopEarly(code, why string) {
	t.recordAndEmit(history.Record{Untold: why}, warning(code, why))
}

// addSteering gives the model the messages that the user has sent since the last step.
func (t *turn) addSteering(ctx context.Context, messages []string) {
	for _, message := range messages {
		record := t.compose(ctx, t.known.Untold, withoutRepeats(mentionsIn(t.agent.ws, message)), t.setup.catalog.Redact(message))
		t.recordAndEmit(record, agentproto.Event{Type: agentproto.EventSteered, Message: record.Said})
	}
}

// addSteeringOrClose is for a turn that would end now. It adds any waiting messages and returns true,
// so that the turn goes on. With none waiting, the turn stops accepting them.
func (t *turn) addSteeringOrClose(ctx context.Context) bool {
	messages := t.agent.takeSteering(t.live, true)
	t.addSteering(ctx, messages)
	return len(messages) > 0
}

// askModel makes one step's request, compacting first where it would not fit.
func (t *turn) askModel(ctx context.Context) (llm.Reply, error) {
	if t.isNearlyFull() {
		if err := t.compact(ctx); err != nil && ctx.Err() == nil && !errors.Is(err, errNothingToCompact) {
			t.warn(agentproto.NoticeNotCompacted, "The conversation could not be compacted: "+err.Error())
		}
	}
	for attempt := 1; ; attempt++ {
		reply, err := t.stream(ctx)
		if !isOverflow(err) || attempt > maxOverflowRetries {
			return reply, err
		}
		t.learnWindow(t.estimate())
		if errCompact := t.compact(ctx); errors.Is(errCompact, errNothingToCompact) {
			return reply, err
		} else if errCompact != nil {
			return reply, errCompact
		}
	}
}

// stream makes one request, shows the reply as it arrives, and records it.
func (t *turn) stream(ctx context.Context) (llm.Reply, error) {
	if err := ctx.Err(); err != nil {
		return llm.Reply{}, err
	}
	var visible strings.Builder
	streamed := false
	shown := t.newDeltaStream(func(delta agentproto.Event) {
		streamed = true
		if delta.Type == agentproto.EventText {
			visible.WriteString(delta.Text)
		}
		t.emit(delta)
	})
	// reset takes back what the user has seen of a reply that will be asked for again.
	reset := func() {
		shown.flush()
		if streamed {
			t.emit(agentproto.Event{Type: agentproto.EventReset})
		}
		visible.Reset()
		streamed = false
	}
	request := llm.Request{System: t.known.Prefix.System, Tools: t.offeredTools, Messages: t.known.Messages, CacheKey: t.ref.Conversation}
	reply, err := t.model.Provider.Stream(ctx, request, func(chunk llm.Chunk) {
		switch chunk.Kind {
		case llm.ChunkText:
			shown.add(agentproto.Event{Type: agentproto.EventText, Text: chunk.Text})
		case llm.ChunkReasoning:
			shown.add(agentproto.Event{Type: agentproto.EventReasoning, Text: chunk.Text})
		case llm.ChunkRetry:
			reset()
			t.warn(agentproto.NoticeRetry, chunk.Text)
		case llm.ChunkImagesRefused:
			t.warn(agentproto.NoticeImagesRefused, chunk.Text)
		}
	})
	shown.flush()
	if isOverflow(err) {
		reset()
	}
	t.stepTexts = append(t.stepTexts, visible.String())
	if reply.OpaqueRejected {
		// Recording the prefix again drops the signed reasoning that the provider refused.
		prefix := t.known.Prefix
		t.record(history.Record{Prefix: &prefix})
	}
	if err == nil && reply.Stop != llm.StopRefusal {
		t.keepReply(reply)
	} else if visible.Len() > 0 {
		// The user saw it, but a failed reply is no part of the model's history.
		t.record(history.Record{}.WithEvent(agentproto.Event{Type: agentproto.EventText, Text: visible.String()}))
	}
	if err == nil {
		t.countUsage(reply.Usage)
	}
	return reply, err
}

// keepReply adds a reply to the model's history, unless it is empty.
func (t *turn) keepReply(reply llm.Reply) {
	message := reply.Message
	if strings.TrimSpace(message.Text) == "" && len(message.Calls) == 0 {
		return
	}
	message.Role = llm.RoleAssistant
	hadKey := t.redactMessage(&message)
	if hadKey || reply.Stop == llm.StopLength {
		// The provider's signed copy of the reply no longer matches what we keep.
		message.Opaque = nil
	}
	t.record(history.Record{Message: &message, Tokens: reply.Usage.Input + reply.Usage.Output})
}

// countUsage adds a request's tokens to the turn's, and shows the total.
func (t *turn) countUsage(usage llm.Usage) {
	t.usage.InputTokens += usage.Input
	t.usage.CachedTokens += usage.Cached
	t.usage.OutputTokens += usage.Output
	t.usage.ContextTokens, t.usage.ContextWindow = t.estimate(), t.model.ContextWindow
	if usage.Input > 0 {
		t.usage.ContextTokens = usage.Input + usage.Output
	}
	snapshot := t.usage
	t.show(agentproto.Event{Type: agentproto.EventUsage, Usage: &snapshot})
}
