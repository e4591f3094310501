// Package responses is the adapter for OpenAI's Responses API. Every request asks the provider to store nothing.
// request.go encodes a request, starting at Provider.Stream, and decode.go reads the events of the reply.
package responses

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync/atomic"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/wire"
)

// Provider is an llm.Provider.
type Provider struct {
	client *wire.Client
	// noSummary is set once the server refuses summaries of reasoning, as OpenAI does to unverified organisations.
	noSummary atomic.Bool
	// NoReasoning says that the model is known not to reason, so it would refuse the fields that ask for reasoning.
	NoReasoning bool
}

// New returns a provider.
func New(client *wire.Client) *Provider { return &Provider{client: client} }

// Stream implements llm.Provider.
func (p *Provider) Stream(ctx context.Context, req llm.Request, emit func(llm.Chunk)) (llm.Reply, error) {
	return p.client.Stream(ctx, &wire.Format{
		Path:            "responses",
		AcceptsCallID:   func(id string) bool { return wire.IsWord(id, 64) },
		NewCallIDLength: 24,
		Encode:          p.encode,
		NewDecoder: func(reply *wire.Builder) wire.Decoder {
			return &decoder{reply: reply, maxOutput: p.client.MaxOutputTokens}
		},
		// Models that do not reason, and some compatible servers, refuse these.
		DroppableFields: []string{"include", "reasoning", "prompt_cache_key"},
		CorrectRequest: func(failure *wire.Failure) bool {
			return failure.Mentions("reasoning summar", "reasoning.summary") && !p.noSummary.Swap(true)
		},
	}, req, emit)
}

func (p *Provider) encode(req llm.Request) wire.Object {
	reasoning := wire.Object{}
	if !p.noSummary.Load() {
		reasoning["summary"] = "auto"
	}
	if p.client.EffortFor(req) != "" {
		reasoning["effort"] = p.client.EffortFor(req)
	}
	body := wire.Object{
		"model": p.client.Model, "stream": true, "store": false, "input": encodeHistory(req.Messages),
		"include": []string{"reasoning.encrypted_content"},
	}
	if len(reasoning) > 0 {
		body["reasoning"] = reasoning
	}
	if p.NoReasoning && p.client.EffortFor(req) == "" {
		delete(body, "include")
		delete(body, "reasoning")
	}
	if !wire.Blank(req.System) {
		body["instructions"] = req.System
	}
	if req.CacheKey != "" {
		// A hash always fits the limit of 64 characters.
		body["prompt_cache_key"] = fmt.Sprintf("%.16x", sha256.Sum256([]byte(req.CacheKey)))
	}
	if p.client.MaxOutputTokens > 0 {
		body["max_output_tokens"] = p.client.MaxOutputTokens
	}
	if len(req.Tools) > 0 {
		tools := make([]wire.Object, len(req.Tools))
		for i, tool := range req.Tools {
			// Without strict:false, every optional parameter becomes required.
			tools[i] = wire.Object{"type": "function", "name": tool.Name, "description": tool.Description,
				"parameters": tool.Schema, "strict": false}
		}
		body["tools"] = tools
	}
	return body
}

func encodeHistory(history []llm.Message) (items []any) {
	for _, m := range history {
		switch m.Role {
		case llm.RoleUser:
			items = append(items, wire.Object{"type": "message", "role": "user", "content": inputParts(m.Text, m.Images)})
		case llm.RoleAssistant:
			items = append(items, assistantItems(m)...)
		case llm.RoleTool:
			for _, result := range m.Results {
				item := wire.Object{"type": "function_call_output", "call_id": result.CallID, "output": result.Text}
				if len(result.Images) > 0 {
					item["output"] = inputParts(result.Text, result.Images)
				}
				items = append(items, item)
			}
		}
	}
	return items
}

func inputParts(text string, images []llm.Image) (parts []wire.Object) {
	if text != "" {
		parts = append(parts, wire.Object{"type": "input_text", "text": text})
	}
	for _, image := range images {
		parts = append(parts, wire.Object{"type": "input_image", "image_url": wire.DataURL(image), "detail": "auto"})
	}
	return parts
}

// savedItem records one output item of a reply, because reasoning must be sent back unchanged and before the item that
// it led to. The list of them is stored in llm.Message.Opaque, which only this adapter reads. The text and the tool
// calls themselves are in the message's Text and Calls.
type savedItem struct {
	Type  string `json:"type"`
	ID    string `json:"id,omitzero"`
	Phase string `json:"phase,omitzero"`
	// TextBytes is how many bytes of the message's Text belong to a "message" item.
	TextBytes int             `json:"length,omitzero"`
	Reasoning json.RawMessage `json:"reasoning,omitzero"`
}

// assistantItems rebuilds a reply in its saved order. Text and calls that have no saved item go at the end.
func assistantItems(m llm.Message) (items []any) {
	saved := wire.ReadOpaque[[]savedItem](m)
	text, calls := m.Text, m.Calls
	// The API rejects reasoning that nothing follows, so only the items up to the last text or call are sent.
	itemsToSend := 0
	add := func(s savedItem, item wire.Object) {
		if s.ID != "" {
			item["id"], item["status"] = s.ID, "completed"
		}
		if s.Phase != "" {
			item["phase"] = s.Phase
		}
		items = append(items, item)
		itemsToSend = len(items)
	}
	addText := func(s savedItem, piece string) {
		if !wire.Blank(piece) || s.ID != "" {
			part := wire.Object{"type": "output_text", "text": piece, "annotations": []any{}}
			add(s, wire.Object{"type": "message", "role": "assistant", "content": []wire.Object{part}})
		}
	}
	addCall := func(s savedItem) {
		add(s, wire.Object{"type": "function_call", "call_id": calls[0].ID, "name": calls[0].Name, "arguments": calls[0].Arguments})
		calls = calls[1:]
	}
	for i, s := range saved {
		switch {
		case s.Reasoning != nil:
			items = append(items, s.Reasoning)
		case s.Type == "message":
			var piece string
			moreText := slices.ContainsFunc(saved[i+1:], func(s savedItem) bool { return s.Type == "message" })
			piece, text = wire.CutText(text, s.TextBytes, !moreText)
			addText(s, piece)
		case s.Type == "function_call" && len(calls) > 0:
			addCall(s)
		}
	}
	addText(savedItem{}, text)
	for len(calls) > 0 {
		addCall(savedItem{})
	}
	return items[:itemsToSend]
}
