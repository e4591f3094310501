package agent

import (
	"fmt"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/textcall"
	"agent-ls/internal/store/history"
	"agent-ls/tools"
)

// maxStallRetries is how often in a row the model is asked again after a stall.
const maxStallRetries = 2

// A stall is a reply that neither answers nor makes a call that can run. The model is told what went wrong and asked
// again. If it keeps stalling, the turn ends without success.
type stall struct {
	// code and seen make the notice for the user, and advice follows if asking again did not help.
	code, seen, advice string
	// note is for the model.
	note string
	// stop is how the turn ends if asking again did not help. Without one, the turn fails.
	stop agentproto.StopReason
}

const (
	callOrAnswer = " Go on with the task: call one of your tools, or answer in words."
	otherModel   = "Send a message to go on, or choose another model."
	otherServer  = "Check that the server supports this model's tool calls, or choose another model."
)

var (
	cutOff = stall{
		code: agentproto.NoticeCutOff, stop: agentproto.StopLength,
		seen:   "The reply was cut off at an output limit",
		advice: "The limit is max_output_tokens if you set that, and otherwise the model's or its server's own.",
		note: "Your last reply was cut off at the output limit, and no tool call in it was run. If you were making a call, " +
			"do the work in several smaller calls. If you were answering, go on from exactly where you stopped.",
	}
	lostCall = stall{
		code: agentproto.NoticeBadCall, advice: otherServer,
		seen: "The model tried to call a tool, but the call was malformed or missing",
		note: "Your last tool call was malformed or did not arrive, so nothing was run. Make it again, with valid JSON as its arguments.",
	}
	callAsText = stall{
		code: agentproto.NoticeBadCall, advice: otherServer,
		seen: "The model wrote a tool call as text, so nothing was run",
		note: "Your last reply has a tool call written as text, so nothing was run. Make a real call to one of the tools that " +
			"you were given; a command is run with shell_run. If it was only an example, answer again with it in a code block.",
	}
	onlyReasoning = stall{
		code: agentproto.NoticeEmptyReply, advice: otherModel,
		seen: "The model sent reasoning, and then an empty reply",
		note: "Your last reply had only reasoning, which is no answer, and no call in it was run." + callOrAnswer,
	}
	emptyReply = stall{
		code: agentproto.NoticeEmptyReply, advice: otherModel,
		seen: "The model sent an empty reply",
		note: "Your last reply arrived empty. If it was a tool call, it was malformed or named no tool that you have." + callOrAnswer,
	}
)

// stallOf says what is wrong with a reply that has no calls. It returns nil for an answer.
func (t *turn) stallOf(reply llm.Reply) *stall {
	// A reply that the model meant to be empty still costs a few tokens. One that cost more was dropped by the server,
	// which is what Ollama does with a call that it cannot parse.
	const minDroppedTokens = 10
	hasText := strings.TrimSpace(reply.Message.Text) != ""
	switch {
	case reply.Stop == llm.StopLength:
		return &cutOff
	case reply.CallLost:
		return &lostCall
	case hasText && len(t.offeredTools) > 0 && textcall.Attempted(reply.Message.Text, t.isTool):
		return &callAsText
	case hasText:
		return nil
	case strings.TrimSpace(reply.Message.Reasoning) != "":
		return &onlyReasoning
	case t.hasBegun || len(t.stalls) > 0 || reply.Usage.Output >= minDroppedTokens:
		return &emptyReply
	}
	return nil
}

// askAgain tells the model and the user of a stall. It returns false if the model has had all its tries.
func (t *turn) askAgain(s *stall) bool {
	if len(t.stalls) == maxStallRetries {
		return false
	}
	t.stalls = append(t.stalls, s)
	t.recordAndEmit(history.Record{Message: &llm.Message{Role: llm.RoleUser, Text: asNotes([]string{s.note})}},
		warning(s.code, s.seen+". Asking again."))
	return true
}

// giveUp ends the turn at a stall.
func (t *turn) giveUp(s *stall) (agentproto.StopReason, error) {
	message := fmt.Sprintf("%s. The task may be unfinished. %s", s.seen, s.advice)
	stop := s.stop
	if s == &emptyReply && !t.hasBegun {
		stop = agentproto.StopEnd // Clients rely on this for a model that has nothing to say to their message.
	}
	if stop == "" {
		t.record(history.Record{Untold: s.note})
		return "", &llm.Error{Reason: llm.ReasonProvider, Message: message}
	}
	t.recordAndEmit(history.Record{Untold: s.note}, warning(s.code, message))
	return stop, nil
}

// followsCutOff reports whether the model is being asked again because its last reply was cut off.
func (t *turn) followsCutOff() bool { return len(t.stalls) > 0 && t.stalls[len(t.stalls)-1] == &cutOff }

// isTool reports whether the model was offered a tool of this name.
func (t *turn) isTool(name string) bool {
	return slices.ContainsFunc(t.offeredTools, func(tool llm.Tool) bool { return tools.CanonicalName(tool.Name) == tools.CanonicalName(name) })
}

// callsInText returns the calls of a reply that is nothing but calls written as text, where they are surely meant to
// run. If the user or a file has shown the model such tags, it may be quoting them, and is asked for a real call.
func (t *turn) callsInText(reply llm.Reply) []llm.Call {
	if reply.Stop != llm.StopEnd {
		return nil
	}
	calls := textcall.Parse(reply.Message.Text)
	if len(calls) == 0 || slices.ContainsFunc(calls, func(c llm.Call) bool { return !t.isTool(c.Name) }) {
		return nil
	}
	showsTags := func(m llm.Message) bool {
		return m.Role == llm.RoleUser && textcall.HasTags(m.Text) ||
			slices.ContainsFunc(m.Results, func(r llm.Result) bool { return textcall.HasTags(r.Text) })
	}
	if textcall.HasTags(t.known.Prefix.System) || slices.ContainsFunc(t.known.Messages, showsTags) {
		return nil
	}
	return calls
}
