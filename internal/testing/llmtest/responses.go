package llmtest

import (
	"errors"
	"fmt"

	"agent-ls/internal/llm"
)

type responsesFormat struct{}

func (responsesFormat) overflow(int, int) string {
	return "Your input exceeds the context window of this model."
}

func (responsesFormat) failure(message string) object { return chatFormat{}.failure(message) }

func (responsesFormat) parse(r *Request, body object) error {
	r.API, r.System = Responses, str(body["instructions"])
	var faults []error
	for _, tool := range objects(body["tools"]) {
		r.Tools = append(r.Tools, readTool(tool, "parameters"))
		if tool["strict"] != false {
			faults = append(faults, errors.New("without strict:false, optional parameters become required"))
		}
	}
	items := objects(body["input"])
	for i, item := range items {
		switch item["type"] {
		case "reasoning":
			faults = append(faults, checkReasoning(item, items[i+1:]))
			summary, _ := readContent(item["summary"])
			r.tail(llm.RoleAssistant).Reasoning += summary
		case "function_call":
			m := r.tail(llm.RoleAssistant)
			m.Calls = append(m.Calls, llm.Call{ID: str(item["call_id"]), Name: str(item["name"]), Arguments: str(item["arguments"])})
		case "function_call_output":
			text, images := readContent(item["output"])
			r.addResult(llm.Result{CallID: str(item["call_id"]), Text: text, Images: images})
		case "message", nil:
			r.addContent(llm.Role(str(item["role"])), item["content"])
			for _, part := range objects(item["content"]) {
				if (part["type"] == "output_text") != (item["role"] == "assistant") {
					faults = append(faults, fmt.Errorf("input[%d]: invalid value %v for this role", i, part["type"]))
				}
			}
		default:
			faults = append(faults, fmt.Errorf("input[%d]: unknown type %v", i, item["type"]))
		}
		if item["type"] != "reasoning" && item["id"] != nil && (i == 0 || items[i-1]["id"] == nil) {
			faults = append(faults, fmt.Errorf("item %v was provided without its required 'reasoning' item", item["id"]))
		}
	}
	if body["store"] != false {
		faults = append(faults, errors.New("without store:false, the provider keeps the user's code"))
	}
	if len(str(body["prompt_cache_key"])) > 64 {
		faults = append(faults, errors.New("prompt_cache_key: string too long"))
	}
	return errors.Join(append(faults, checkCalls(r.Messages,
		"No tool output found for function call", "No tool call found for function call output", isName))...)
}

func checkReasoning(item object, rest []object) error {
	switch id := str(item["id"]); {
	case item["encrypted_content"] == nil:
		return fmt.Errorf("item with id '%s' not found: items are not persisted when store is false", id)
	case item["encrypted_content"] != digest(id):
		return fmt.Errorf("the encrypted content for item %s could not be verified", id)
	case item["summary"] == nil:
		return errors.New("missing required parameter: summary")
	case len(rest) == 0 || rest[0]["type"] != "function_call" && rest[0]["role"] != "assistant":
		return fmt.Errorf("item '%s' of type 'reasoning' was provided without its required following item", id)
	}
	return nil
}

func (responsesFormat) stream(out *reply) {
	out.event("response.created", object{"response": object{"status": "in_progress"}})
	var output []object
	id := func(prefix string) string { return fmt.Sprintf("%s_%d_%d", prefix, out.number, len(output)) }
	event := func(kind string, fields object) {
		fields["output_index"] = len(output)
		out.event("response."+kind, fields)
	}
	done := func(item object) {
		event("output_item.done", object{"item": item})
		output = append(output, item)
	}

	event("output_item.added", object{"item": object{"type": "reasoning", "id": id("rs")}})
	summary := []object{}
	if out.reasoning != "" {
		event("reasoning_summary_part.added", object{"summary_index": 0})
		summary = append(summary, object{"type": "summary_text", "text": out.reasoning})
	}
	for word := range words(out.reasoning) {
		event("reasoning_summary_text.delta", object{"delta": word})
	}
	done(object{"type": "reasoning", "id": id("rs"), "summary": summary, "encrypted_content": digest(id("rs"))})
	if out.hasText() {
		event("output_item.added", object{"item": object{"type": "message", "id": id("msg"), "role": "assistant"}})
		for text := range out.textDeltas {
			event("output_text.delta", object{"delta": text})
		}
		done(object{"type": "message", "id": id("msg"), "role": "assistant", "content": []object{{"type": "output_text", "text": out.said.String()}}})
	}
	out.hold()
	status := out.ending("completed", "completed", "incomplete", "incomplete")
	for _, call := range out.calls {
		item := object{"type": "function_call", "id": id("fc"), "call_id": call.ID, "name": call.Name, "arguments": ""}
		event("output_item.added", object{"item": item})
		for _, piece := range halves(call.Arguments) {
			event("function_call_arguments.delta", object{"delta": piece})
		}
		item["arguments"], item["status"] = call.Arguments, status
		done(item)
	}
	usage := out.tokens()
	out.write(namedEvent("response."+status, object{"response": object{
		"status": status, "output": output,
		"incomplete_details": object{"reason": out.ending("", "", "max_output_tokens", "content_filter")},
		"usage": object{
			"input_tokens": usage.Input, "output_tokens": usage.Output, "cost": usage.Cost,
			"input_tokens_details": object{"cached_tokens": usage.Cached, "cache_write_tokens": usage.CacheWrite},
		},
	}}), true)
}
