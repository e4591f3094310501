package llmtest

import (
	"errors"
	"fmt"

	"agent-ls/internal/llm"
)

type chatFormat struct{}

func (chatFormat) overflow(tokens, limit int) string {
	return fmt.Sprintf("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", limit, tokens)
}

func (chatFormat) failure(message string) object {
	return object{"error": object{"type": "invalid_request_error", "message": message}}
}

func (chatFormat) parse(r *Request, body object) error {
	r.API = Chat
	for _, tool := range objects(body["tools"]) {
		r.Tools = append(r.Tools, readTool(obj(tool["function"]), "parameters"))
	}
	var faults []error
	for i, message := range objects(body["messages"]) {
		text, images := readContent(message["content"])
		switch role := message["role"]; {
		case role == "system" && i == 0:
			r.System = text
		case role == "user":
			r.addContent(llm.RoleUser, message["content"])
		case role == "tool" && len(images) == 0:
			r.addResult(llm.Result{CallID: str(message["tool_call_id"]), Text: text})
		case role == "assistant" && (text != "" || len(objects(message["tool_calls"])) > 0):
			m := llm.Message{Role: llm.RoleAssistant, Text: text, Reasoning: str(message["reasoning_content"])}
			for _, call := range objects(message["tool_calls"]) {
				function := obj(call["function"])
				m.Calls = append(m.Calls, llm.Call{ID: str(call["id"]), Name: str(function["name"]), Arguments: str(function["arguments"])})
			}
			r.Messages = append(r.Messages, m)
		default:
			faults = append(faults, fmt.Errorf("messages[%d]: the role or its content is invalid; "+
				"an assistant needs content or calls, and a tool only text", i))
		}
	}
	return errors.Join(append(faults, checkCalls(r.Messages,
		"an assistant message with 'tool_calls' must be followed by tool messages",
		"a message with role 'tool' must be a response to a preceding message with 'tool_calls'",
		func(id string) bool { return id != "" && len(id) <= 40 }))...)
}

func (chatFormat) stream(out *reply) {
	send := func(chunk object) { out.write(fmt.Sprintf("data: %s\n\n", encode(chunk)), false) }
	delta := func(fields object) { send(object{"choices": []object{{"index": 0, "delta": fields}}}) }

	delta(object{"role": "assistant", "content": ""})
	for word := range words(out.reasoning) {
		delta(object{"reasoning_content": word})
	}
	for text := range out.textDeltas {
		delta(object{"content": text})
	}
	out.hold()
	for i, call := range out.calls {
		delta(object{"tool_calls": []object{{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": ""}}}})
		for _, piece := range halves(call.Arguments) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	send(object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": out.ending("stop", "tool_calls", "length", "content_filter")}}})
	usage := out.tokens()
	send(object{"choices": []object{}, "usage": object{
		"prompt_tokens": usage.Input, "completion_tokens": usage.Output, "cost": usage.Cost,
		"prompt_tokens_details": object{"cached_tokens": usage.Cached, "cache_write_tokens": usage.CacheWrite},
	}})
	out.write("data: [DONE]\n\n", true)
}
