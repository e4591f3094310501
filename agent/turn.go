package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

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
	offer        offer
	// window is the context window in tokens. It starts as the model's, and shrinks if the provider proves it smaller.
	window int
	// compactedTo is the tokens that were left after this turn's last compaction.
	compactedTo int

	// effort is the reasoning effort that the user chose, or "".
	effort string
	// toldAt is when the model was last told of what the user has undone.
	toldAt time.Time

	// recordedMode is the mode that the model and the stored conversation know of.
	recordedMode agentproto.Mode
	// stepTexts holds what the model said in each step.
	stepTexts []string
	// textIsOpen says that the last of them was cut off.
	textIsOpen bool
	usage      agentproto.Usage
	loops      loopDetector
	// unpriced says that the cost of a request of this turn is unknown.
	unpriced bool
	// usageIsUnshown says that a request has been counted since the last usage event.
	usageIsUnshown bool
	// findings are those of a /review that has ended, and otherwise nil.
	findings []agentproto.Finding
	// stalls holds the stalls since the last call or answer, after each of which the model was asked again.
	stalls []*stall
	// hasBegun says that the model has said something or made a call.
	hasBegun bool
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
		t.tellOfUndos(ctx)
		t.addSteering(ctx, t.agent.takeSteering(t.live, false))
		reply, err := t.askModel(ctx)
		if errors.Is(err, errOverBudget) {
			return t.stopAtBudget(), nil
		}
		if err != nil && ctx.Err() == nil && t.followsCutOff() {
			t.warn(agentproto.NoticeCutOff, "The request after the cut-off failed: "+err.Error())
			return t.giveUp(&cutOff)
		}
		if err != nil {
			return "", err
		}
		if reply.Stop == llm.StopRefusal {
			return agentproto.StopRefusal, nil
		}
		if reply.Stop != llm.StopTool {
			stall := t.stallOf(reply)
			if stall != nil && step+1 < t.setup.settings.MaxSteps && t.askAgain(stall) {
				continue
			}
			if stall != nil {
				return t.giveUp(stall)
			}
			t.stalls = nil
			sentBack := t.askStopHooks(ctx, reply.Message.Text)
			if err := ctx.Err(); err != nil {
				return "", err
			}
			if sentBack || t.addSteeringOrClose(ctx) {
				continue
			}
			if !t.hasBegun {
				t.warn(agentproto.NoticeEmptyReply, "The model sent an empty reply. Ask again, or choose another model.")
			}
			return agentproto.StopEnd, nil
		}
		t.stalls = nil
		calls := t.runStep(ctx, reply.Message.Calls)
		switch {
		case ctx.Err() != nil:
			return "", ctx.Err()
		case t.hooks.halt != "":
			t.stopEarly(agentproto.NoticeHook, t.hooks.halt)
			return agentproto.StopHook, nil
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

// stopEarly tells the user now, and the model in its next turn, why this turn was stopped.
func (t *turn) stopEarly(code, why string) {
	t.recordAndEmit(history.Record{Untold: why}, warning(code, why))
}

// askModel makes one step's request, compacting first where it would not fit.
func (t *turn) askModel(ctx context.Context) (llm.Reply, error) {
	t.refreshTools(ctx)
	if t.isNearlyFull() && !t.isOverBudget() {
		if err := t.compact(ctx); err != nil && ctx.Err() == nil && !errors.Is(err, errNothingToCompact) {
			t.warn(agentproto.NoticeNotCompacted, "The conversation could not be compacted: "+err.Error())
		}
	}
	for attempt := 1; ; attempt++ {
		reply, err := t.streamWithAcceptedTools(ctx)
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
	if t.isOverBudget() {
		return llm.Reply{}, errOverBudget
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
	request.RefusedImages, request.Effort = t.known.RefusedImages, t.effort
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
		case llm.ChunkWarning:
			t.warn(agentproto.NoticeModel, chunk.Text)
		}
	})
	shown.flush()
	if isOverflow(err) {
		reset()
	}
	if calls := t.callsInText(reply); err == nil && len(calls) > 0 {
		reset()
		reply.Stop, reply.Message = llm.StopTool, llm.Message{Reasoning: reply.Message.Reasoning, Calls: calls}
	}
	t.addStepText(visible.String(), reply)
	if reply.OpaqueRejected {
		// Recording the prefix again drops the signed reasoning that the provider refused.
		prefix := t.known.Prefix
		t.record(history.Record{Prefix: &prefix})
	}
	switch seen := visible.String(); {
	case err == nil && reply.Stop != llm.StopRefusal:
		t.keepReply(reply)
	case err != nil && strings.TrimSpace(seen) != "":
		// The user may answer what they saw, so the model has to know it. Its calls and signed reasoning are incomplete.
		t.record(history.Record{
			Message: &llm.Message{Role: llm.RoleAssistant, Text: seen},
			Untold:  "Your last answer broke off before its end. The user has seen it as far as it goes.",
		})
	case seen != "":
		// The user saw it, but providers go on refusing while a refused reply is in the history.
		t.record(history.Record{}.WithEvent(agentproto.Event{Type: agentproto.EventText, Text: seen}))
	}
	if len(reply.RefusedImages) > 0 {
		t.record(history.Record{RefusedImages: reply.RefusedImages})
	}
	if reply.Refusal != "" {
		t.warn(agentproto.NoticeRefusal, reply.Refusal)
	}
	if err == nil {
		t.countUsage(reply.Usage)
	}
	return reply, err
}

// addStepText notes what the model said in a step. An answer that was cut off goes on where it stopped, even within a word.
func (t *turn) addStepText(said string, reply llm.Reply) {
	if t.textIsOpen {
		t.stepTexts[len(t.stepTexts)-1] += said
	} else {
		t.stepTexts = append(t.stepTexts, said)
	}
	t.textIsOpen = reply.Stop == llm.StopLength && !reply.CallLost
}

// keepReply adds a reply to the model's history, unless it is empty.
func (t *turn) keepReply(reply llm.Reply) {
	message := reply.Message
	if strings.TrimSpace(message.Text) == "" && len(message.Calls) == 0 {
		return
	}
	t.hasBegun = true
	message.Role = llm.RoleAssistant
	hadKey := t.redactMessage(&message)
	if hadKey || reply.Stop == llm.StopLength {
		// The provider's signed copy of the reply no longer matches what we keep.
		message.Opaque = nil
	}
	t.record(history.Record{Message: &message, Tokens: reply.Usage.Input + reply.Usage.Output})
}
