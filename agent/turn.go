package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/models"
	"agent-ls/internal/store/history"
)

// turn is one message of the user and all that the model does about it.
type turn struct {
	*runner
	live         *running
	conversation *history.Conversation
	known        *history.Context
	model        *models.Model
	offer        []llm.Tool
	// window starts as the model's, and shrinks where the provider proves it smaller.
	window int
	// compactedTo is the size of the context after this turn's last compaction.
	compactedTo int

	text     strings.Builder
	usage    agentproto.Usage
	repeats  repeats
	unstored error
}

func (t *turn) loop(ctx context.Context) (agentproto.StopReason, error) {
	for step := range t.setup.settings.MaxSteps {
		t.steer(ctx, false)
		reply, err := t.askModel(ctx)
		if err != nil {
			return "", err
		}
		switch reply.Stop {
		case llm.StopLength:
			t.record(history.Record{Untold: "Your last reply was cut off at the output limit, and no tool call in it was run. Work in smaller pieces."})
			return agentproto.StopLength, nil
		case llm.StopRefusal:
			return agentproto.StopRefusal, nil
		case llm.StopEnd:
			if t.steer(ctx, true) {
				continue
			}
			if step == 0 && strings.TrimSpace(reply.Message.Text) == "" {
				t.notice(agentproto.LevelWarning, "The model sent an empty reply. Ask again, or choose another model.")
			}
			return agentproto.StopEnd, nil
		}
		calls := t.runStep(ctx, reply.Message.Calls)
		switch {
		case ctx.Err() != nil:
			return "", ctx.Err()
		case endsTurn(calls) && !t.steer(ctx, true):
			return agentproto.StopDenied, nil
		case t.repeats.add(calls):
			t.stopEarly("The model kept making the same call with the same result, so the turn was stopped.")
			return agentproto.StopLoop, nil
		}
	}
	t.stopEarly(fmt.Sprintf("The turn reached its limit of %d model requests (max_steps). Send a message to go on.", t.setup.settings.MaxSteps))
	return agentproto.StopStepLimit, nil
}

func (t *turn) stopEarly(why string) {
	t.show(history.Record{Untold: why}, agentproto.Event{Type: agentproto.EventNotice, Level: agentproto.LevelWarning, Message: why})
}

// steer adds the messages that the user sent meanwhile, and reports whether there were any.
func (t *turn) steer(ctx context.Context, closeIfNone bool) bool {
	messages := t.agent.takeSteering(t.live, closeIfNone)
	for _, message := range messages {
		record := t.compose(ctx, t.known.Untold, withoutRepeats(mentionsIn(t.agent.ws, message)), t.setup.catalog.Redact(message))
		t.show(record, agentproto.Event{Type: agentproto.EventSteered, Message: record.Said})
	}
	return len(messages) > 0
}

// askModel makes one step's request, compacting first where it would not fit.
func (t *turn) askModel(ctx context.Context) (llm.Reply, error) {
	if t.isNearlyFull() {
		if err := t.compact(ctx); err != nil && ctx.Err() == nil && !errors.Is(err, errNothingToCompact) {
			t.notice(agentproto.LevelWarning, "The conversation could not be compacted: "+err.Error())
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

func (t *turn) stream(ctx context.Context) (llm.Reply, error) {
	if err := ctx.Err(); err != nil {
		return llm.Reply{}, err
	}
	var visible strings.Builder
	streamed := false
	shown := t.newDeltas(func(delta agentproto.Event) {
		if streamed = true; delta.Type == agentproto.EventText {
			visible.WriteString(delta.Text)
		}
		t.emit(delta)
	})
	reset := func() {
		if shown.flush(); streamed {
			t.emit(agentproto.Event{Type: agentproto.EventReset})
		}
		visible.Reset()
		streamed = false
	}
	request := llm.Request{System: t.known.Prefix.System, Tools: t.offer, Messages: t.known.Messages, CacheKey: t.ref.Conversation}
	reply, err := t.model.Provider.Stream(ctx, request, func(chunk llm.Chunk) {
		switch chunk.Kind {
		case llm.ChunkText:
			shown.add(agentproto.Event{Type: agentproto.EventText, Text: chunk.Text})
		case llm.ChunkReasoning:
			shown.add(agentproto.Event{Type: agentproto.EventReasoning, Text: chunk.Text})
		case llm.ChunkRetry:
			reset()
			t.notice(agentproto.LevelWarning, chunk.Text)
		}
	})
	if shown.flush(); isOverflow(err) {
		reset()
	}
	t.text.WriteString(visible.String())
	if reply.OpaqueRejected {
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

func (t *turn) keepReply(reply llm.Reply) {
	message := reply.Message
	if strings.TrimSpace(message.Text) == "" && len(message.Calls) == 0 {
		return
	}
	message.Role = llm.RoleAssistant
	if t.redactMessage(&message) || reply.Stop == llm.StopLength {
		message.Opaque = nil
	}
	t.record(history.Record{Message: &message, Tokens: reply.Usage.Input + reply.Usage.Output})
}

func (t *turn) countUsage(usage llm.Usage) {
	t.usage.InputTokens += usage.Input
	t.usage.CachedTokens += usage.Cached
	t.usage.OutputTokens += usage.Output
	t.usage.ContextTokens, t.usage.ContextWindow = t.estimate(), t.model.ContextWindow
	if usage.Input > 0 {
		t.usage.ContextTokens = usage.Input + usage.Output
	}
	snapshot := t.usage
	t.show(history.Record{}, agentproto.Event{Type: agentproto.EventUsage, Usage: &snapshot})
}

func (t *turn) record(record history.Record) {
	record.Turn = t.ref.Turn
	t.known.Add(record)
	if err := t.conversation.Append(record); err != nil {
		t.unstored = err
	}
}

// show records an event, with what it means to the model, before the user sees it.
func (t *turn) show(record history.Record, event agentproto.Event) {
	t.redact(&event.Message, &event.Tool)
	t.record(record.WithEvent(event))
	t.emit(event)
}

func (t *turn) notice(level, message string) {
	t.show(history.Record{}, agentproto.Event{Type: agentproto.EventNotice, Level: level, Message: message})
}
