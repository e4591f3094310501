// Package openaichat is the adapter for the Chat Completions API, which most OpenAI-compatible servers offer.
// request.go encodes a request, starting at Provider.Stream, and decode.go reads the events of the reply.
package openaichat

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/wire"
)

// Dialect names a server whose requests differ from the common form.
type Dialect int

// The dialects.
const (
	Common Dialect = iota
	OpenAI
	DeepSeek
	Gemini
	Mistral
	OpenRouter
	Groq
)

// Provider is an llm.Provider.
type Provider struct {
	client  *wire.Client
	dialect Dialect
	// The flags below are also learned from errors, since a gateway hides which provider is behind it.
	// OpenAI's models want max_completion_tokens in place of max_tokens, and some want reasoning_effort "none".
	completionTokens, noReasoning atomic.Bool
	// DeepSeek wants reasoning, and Gemini a signature, on every reply in a history, even on another model's.
	needsReasoning, needsSignature atomic.Bool
	// Some servers stream a field "reasoning", but refuse it in a history.
	sentReasoning, refusesReasoning atomic.Bool
}

// New returns a provider.
func New(client *wire.Client, dialect Dialect) *Provider {
	p := &Provider{client: client, dialect: dialect}
	p.completionTokens.Store(dialect == OpenAI)
	p.needsReasoning.Store(dialect == DeepSeek)
	p.needsSignature.Store(dialect == Gemini)
	p.refusesReasoning.Store(dialect == Groq)
	return p
}

// Stream implements llm.Provider.
func (p *Provider) Stream(ctx context.Context, req llm.Request, emit func(llm.Chunk)) (llm.Reply, error) {
	warned := false
	warnOfNoReasoning := func() {
		if p.noReasoning.Load() && req.Effort == "" && !warned {
			warned = true
			emit(llm.Chunk{Kind: llm.ChunkWarning, Text: fmt.Sprintf("%s/%s runs with its reasoning turned off, as Chat Completions takes tools "+
				`for it only that way. If the server has the Responses API, set providers.%[1]s.api = "openai-responses".`, p.client.Name, p.client.Model)})
		}
	}
	warnOfNoReasoning()
	format := &wire.Format{
		Path: "chat/completions",
		// Kimi's ids hold dots and colons, and it wants them back.
		AcceptsCallID:   func(id string) bool { return id != "" && len(id) <= 40 },
		NewCallIDLength: 24,
		Encode:          p.encode,
		NewDecoder:      newDecoder,
		DroppableFields: []string{"stream_options"},
		CorrectRequest: func(failure *wire.Failure) bool {
			defer warnOfNoReasoning()
			return p.correctRequest(req, failure)
		},
	}
	if p.dialect == Mistral {
		format.NewCallIDLength = 9
		format.AcceptsCallID = func(id string) bool { return len(id) == 9 && wire.IsWord(id, 9) && !strings.ContainsAny(id, "_-") }
	}
	return p.client.Stream(ctx, format, req, emit)
}

// correctRequest sets the flag that a failure asks for, and reports whether that flag was not yet set.
func (p *Provider) correctRequest(req llm.Request, failure *wire.Failure) bool {
	missing := failure.Mentions("missing", "must be passed back")
	return missing && failure.Mentions("reasoning_content", "reasoning content") && !p.needsReasoning.Swap(true) ||
		missing && failure.Mentions("thought_signature") && !p.needsSignature.Swap(true) ||
		failure.Mentions("max_completion_tokens") && !p.completionTokens.Swap(true) ||
		failure.Mentions("reasoning_effort") && p.client.EffortFor(req) == "" && !p.noReasoning.Swap(true) ||
		p.sentReasoning.Load() && blamesReasoningField(failure) && !p.refusesReasoning.Swap(true)
}

// blamesReasoningField reports whether an error names the field "reasoning", as opposed to one that starts with that word.
func blamesReasoningField(failure *wire.Failure) bool {
	return failure.Mentions("reasoning") && !failure.Mentions("reasoning_")
}

func (p *Provider) encode(req llm.Request) wire.Object {
	body := wire.Object{"model": p.client.Model, "stream": true, "messages": p.encodeHistory(req)}
	if p.dialect != Mistral {
		body["stream_options"] = wire.Object{"include_usage": true}
	}
	if limit := p.client.MaxOutputTokens; limit > 0 && p.completionTokens.Load() {
		body["max_completion_tokens"] = limit
	} else if limit > 0 {
		body["max_tokens"] = limit
	}
	if p.client.EffortFor(req) != "" {
		body["reasoning_effort"] = p.client.EffortFor(req)
	} else if p.noReasoning.Load() {
		body["reasoning_effort"] = "none"
	}
	if len(req.Tools) > 0 {
		tools := make([]wire.Object, len(req.Tools))
		for i, tool := range req.Tools {
			function := wire.Object{"name": tool.Name, "description": tool.Description, "parameters": tool.Schema}
			tools[i] = wire.Object{"type": "function", "function": function}
		}
		body["tools"] = tools
	}
	return body
}

func (p *Provider) encodeHistory(req llm.Request) (messages []wire.Object) {
	if !wire.Blank(req.System) {
		messages = append(messages, wire.Object{"role": "system", "content": req.System})
	}
	addUser := func(text string, images []llm.Image) {
		// Mistral refuses a user message right after a tool's.
		if p.dialect == Mistral && len(messages) > 0 && messages[len(messages)-1]["role"] == "tool" {
			messages = append(messages, wire.Object{"role": "assistant", "content": "I have the results."})
		}
		messages = append(messages, wire.Object{"role": "user", "content": userContent(text, images)})
	}
	var resultImages []llm.Image // A tool message holds only text, so its images follow in a user message.
	for i, m := range req.Messages {
		switch m.Role {
		case llm.RoleAssistant:
			messages = append(messages, p.assistantMessage(m))
		case llm.RoleUser:
			addUser(m.Text, append(resultImages, m.Images...))
			resultImages = nil
		case llm.RoleTool:
			for _, result := range m.Results {
				if len(result.Images) > 0 {
					result.Text += "\n[The image follows in the next user message.]"
				}
				messages = append(messages, wire.Object{"role": "tool", "tool_call_id": result.CallID, "content": result.Text})
				resultImages = append(resultImages, result.Images...)
			}
			userFollows := i+1 < len(req.Messages) && req.Messages[i+1].Role == llm.RoleUser
			if len(resultImages) > 0 && !userFollows {
				addUser("Images from the tool results:", resultImages)
				resultImages = nil
			}
		}
	}
	if p.dialect == OpenRouter && strings.Contains(p.client.Model, "claude") {
		markCached(messages[0])
		markCached(messages[len(messages)-1])
	}
	return messages
}

func textPart(text string) wire.Object { return wire.Object{"type": "text", "text": text} }

func userContent(text string, images []llm.Image) any {
	if len(images) == 0 {
		return text
	}
	var parts []wire.Object
	for _, image := range images {
		parts = append(parts, wire.Object{"type": "image_url", "image_url": wire.Object{"url": wire.DataURL(image)}})
	}
	if text != "" {
		parts = append(parts, textPart(text))
	}
	return parts
}

// markCached asks Anthropic's prompt cache, behind OpenRouter, to keep the request up to this message.
func markCached(message wire.Object) {
	if text, ok := message["content"].(string); ok {
		message["content"] = []wire.Object{textPart(text)}
	}
	parts := message["content"].([]wire.Object)
	if last := parts[len(parts)-1]; last["type"] == "text" {
		last["cache_control"] = wire.Object{"type": "ephemeral"}
	}
}

// opaque records the extra fields that a server sent with a reply, and so expects back. Unlike a rule per dialect,
// this also works behind a gateway.
type opaque struct {
	Reasoning        bool          `json:"reasoning,omitzero"`
	ReasoningContent bool          `json:"reasoningContent,omitzero"`
	Details          []wire.Object `json:"details,omitzero"`
	// Extra is each call's extra_content, by the call's position.
	Extra map[int]json.RawMessage `json:"extra,omitzero"`
}

// placeholderSignature is what Gemini accepts in place of a signature, on a call that it did not make.
const placeholderSignature = "skip_thought_signature_validator"

func (p *Provider) assistantMessage(m llm.Message) wire.Object {
	own := wire.ReadOpaque[opaque](m)
	message := wire.Object{"role": "assistant", "content": m.Text}
	if wire.Blank(m.Text) {
		message["content"] = ""
	}
	if own.Reasoning && m.Reasoning != "" && !p.refusesReasoning.Load() {
		message["reasoning"] = m.Reasoning
		p.sentReasoning.Store(true)
	}
	if own.ReasoningContent {
		message["reasoning_content"] = m.Reasoning
	}
	if p.needsReasoning.Load() && (!own.ReasoningContent || m.Reasoning == "") {
		message["reasoning_content"] = " " // Some servers treat an empty string as missing.
	}
	if len(own.Details) > 0 {
		message["reasoning_details"] = own.Details
	}
	calls := make([]wire.Object, len(m.Calls))
	for i, call := range m.Calls {
		calls[i] = wire.Object{"id": call.ID, "type": "function", "function": wire.Object{"name": call.Name, "arguments": call.Arguments}}
		if extra := own.Extra[i]; extra != nil {
			calls[i]["extra_content"] = extra
		} else if p.needsSignature.Load() && i == 0 {
			calls[i]["extra_content"] = wire.Object{"google": wire.Object{"thought_signature": placeholderSignature}}
		}
	}
	if len(calls) > 0 {
		message["tool_calls"] = calls
	}
	return message
}
