package llmtest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"strings"

	"agent-ls/internal/llm"
)

const maxOutputTokens = 64000

type anthropicFormat struct{}

func (anthropicFormat) overflow(tokens, limit int) string {
	return fmt.Sprintf("prompt is too long: %d tokens > %d maximum", tokens, limit)
}

func (anthropicFormat) failure(message string) object {
	return object{"type": "error", "error": object{"type": "invalid_request_error", "message": message}}
}

func (anthropicFormat) parse(r *Request, body object) error {
	r.API = Anthropic
	r.System, _ = readContent(body["system"])
	c := conversation{Request: r, prefix: sha256.New()}
	for _, tool := range objects(body["tools"]) {
		r.Tools = append(r.Tools, readTool(tool, "input_schema"))
		c.hashBlock("tool", tool)
	}
	for _, block := range blocks(body["system"]) {
		c.check(checkText(block))
		c.hashBlock("system", block)
	}
	for _, message := range objects(body["messages"]) {
		content := blocks(message["content"])
		if role := message["role"]; len(content) == 0 || role != "user" && role != "assistant" {
			c.check(errors.New("all messages must have non-empty content, and the role user or assistant"))
		} else if content[len(content)-1]["type"] == "thinking" {
			c.check(errors.New("the final block in an assistant message cannot be thinking"))
		}
		for _, block := range content {
			c.add(llm.Role(str(message["role"])), block)
		}
	}
	r.signed = c.prefixHash() + "." + c.lastThinking
	limit, _ := body["max_tokens"].(float64)
	switch {
	case c.fault != nil:
		return c.fault
	case r.Header.Get("Anthropic-Version") == "":
		return errors.New("anthropic-version: header is required")
	case limit < 1:
		return errors.New("max_tokens: Field required")
	case limit > maxOutputTokens:
		return fmt.Errorf("max_tokens: %.0f > %d, which is the maximum allowed", limit, maxOutputTokens)
	case c.markers > 4:
		return errors.New("a maximum of 4 blocks with cache_control may be provided")
	case body["thinking"] != nil && obj(body["thinking"])["type"] != "adaptive":
		return errors.New("this thinking.type is not supported for this model")
	case r.Last().Role == llm.RoleAssistant:
		return errors.New("this model does not support assistant message prefill")
	}
	return checkCalls(r.Messages, "tool_use ids were found without tool_result blocks immediately after",
		"unexpected tool_use_id found in tool_result blocks", isName)
}

func blocks(content any) []object {
	if text, ok := content.(string); ok {
		return []object{{"type": "text", "text": text}}
	}
	return objects(content)
}

func checkText(block object) error {
	switch text := str(block["text"]); {
	case block["type"] != "text":
	case text == "":
		return errors.New("text content blocks must be non-empty")
	case strings.TrimSpace(text) == "":
		return errors.New("text content blocks must contain non-whitespace text")
	}
	return nil
}

// conversation reads blocks in order, keeping a hash of all that a signature covers.
//
// A signature is PREFIX.PREVIOUS.TEXT.NUMBER: the hash of all that came before but thinking, the
// number of the thinking block before it, and the hash of its own text. So the oldest or newest
// blocks may be dropped, but none from the middle.
type conversation struct {
	*Request
	prefix       hash.Hash
	lastThinking string
	markers      int
	fault        error
}

// check keeps the first fault.
func (c *conversation) check(fault error) {
	if c.fault == nil {
		c.fault = fault
	}
}

func (c *conversation) hashBlock(role llm.Role, block object) {
	if block["cache_control"] != nil {
		c.markers++
		delete(block, "cache_control")
	}
	c.prefix.Write(append(encode(block), role...))
}

func (c *conversation) prefixHash() string { return fmt.Sprintf("%.8x", c.prefix.Sum(nil)) }

func digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

func (c *conversation) add(role llm.Role, block object) {
	switch block["type"] {
	case "thinking":
		c.check(c.verify(str(block["thinking"]), str(block["signature"])))
		c.tail(role).Reasoning += str(block["thinking"])
		return
	case "tool_use":
		m := c.tail(role)
		m.Calls = append(m.Calls, llm.Call{ID: str(block["id"]), Name: str(block["name"]), Arguments: string(encode(block["input"]))})
	case "tool_result":
		for _, inner := range objects(block["content"]) {
			c.check(checkText(inner))
		}
		text, images := readContent(block["content"])
		c.addResult(llm.Result{CallID: str(block["tool_use_id"]), Text: text, Images: images, IsError: block["is_error"] == true})
	case "text", "image":
		c.check(checkText(block))
		c.addContent(role, []any{block})
	default:
		c.check(fmt.Errorf("unknown block type %v", block["type"]))
	}
	c.hashBlock(role, block)
}

func (c *conversation) verify(thinking, signature string) error {
	parts := strings.Split(signature, ".")
	switch {
	case len(parts) != 4:
		return errors.New("invalid signature in thinking block")
	case parts[2] != digest(thinking):
		return errors.New("thinking blocks cannot be modified")
	case parts[0] != c.prefixHash() || c.lastThinking != "" && parts[1] != c.lastThinking:
		return errors.New("a thinking block is bound to a different conversation: something before it has changed")
	}
	c.lastThinking = parts[3]
	return nil
}

func (anthropicFormat) stream(out *reply) {
	usage := out.tokens()
	out.event("message_start", object{"message": object{"role": "assistant", "usage": object{
		"input_tokens": usage.Input - usage.Cached - usage.CacheWrite, "output_tokens": 1,
		"cache_read_input_tokens": usage.Cached, "cache_creation_input_tokens": usage.CacheWrite,
	}}})
	index := -1
	start := func(block object) {
		index++
		out.event("content_block_start", object{"index": index, "content_block": block})
	}
	delta := func(kind, field, value string) {
		out.event("content_block_delta", object{"index": index, "delta": object{"type": kind, field: value}})
	}
	stop := func() { out.event("content_block_stop", object{"index": index}) }

	start(object{"type": "thinking", "thinking": "", "signature": ""})
	for word := range words(out.reasoning) {
		delta("thinking_delta", "thinking", word)
	}
	delta("signature_delta", "signature", fmt.Sprintf("%s.%s.%d", out.request.signed, digest(out.reasoning), out.number))
	stop()
	if out.hasText() {
		start(object{"type": "text", "text": ""})
		for text := range out.textDeltas {
			delta("text_delta", "text", text)
		}
		stop()
	}
	out.hold()
	for _, call := range out.calls {
		start(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}})
		for _, piece := range halves(call.Arguments) {
			delta("input_json_delta", "partial_json", piece)
		}
		stop()
	}
	out.event("message_delta", object{
		"delta": object{"stop_reason": out.ending("end_turn", "tool_use", "max_tokens", "refusal")},
		"usage": object{"output_tokens": out.tokens().Output, "cost": usage.Cost},
	})
	out.write(namedEvent("message_stop", object{}), true)
}
