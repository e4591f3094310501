// Package anthropic is the adapter for Anthropic's Messages API. request.go encodes a request, starting at
// Provider.Stream, and decode.go reads the events of the reply.
package anthropic

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/wire"
)

const defaultMaxTokens = 32000

// Provider is an llm.Provider.
type Provider struct {
	client    *wire.Client
	adaptive  bool
	maxTokens atomic.Int64
	// Vertex says that the server is Vertex AI, which takes the model in the path and the API's version in the body.
	Vertex bool
}

// New returns a provider. If adaptive is set, it turns on adaptive thinking with readable summaries. Without those,
// current models show nothing between their calls.
func New(client *wire.Client, adaptive bool) *Provider {
	p := &Provider{client: client, adaptive: adaptive}
	p.maxTokens.Store(int64(cmp.Or(client.MaxOutputTokens, defaultMaxTokens)))
	return p
}

// Stream implements llm.Provider.
func (p *Provider) Stream(ctx context.Context, req llm.Request, emit func(llm.Chunk)) (llm.Reply, error) {
	path := "messages"
	if p.Vertex {
		path = "publishers/anthropic/models/" + url.PathEscape(p.client.Model) + ":streamRawPredict"
	}
	return p.client.Stream(ctx, &wire.Format{
		Path:       path,
		ValidID:    func(id string) bool { return wire.IsWord(id, 64) },
		IDLength:   24,
		Encode:     p.encode,
		NewDecoder: newDecoder,
		Optional:   []string{"thinking"},
		Adapt:      p.lowerMaxTokens,
	}, req, emit)
}

// lowerMaxTokens learns the model's limit from "max_tokens: 32000 > 8192, which is the maximum".
func (p *Provider) lowerMaxTokens(failure *wire.Failure) bool {
	var sent, limit int64
	_, figures, _ := strings.Cut(failure.Message, "max_tokens: ")
	if _, err := fmt.Sscanf(figures, "%d > %d", &sent, &limit); err != nil || limit < 1 || limit >= sent {
		return false
	}
	p.maxTokens.Store(limit)
	return true
}

func (p *Provider) encode(req llm.Request) wire.Object {
	body := wire.Object{"model": p.client.Model, "max_tokens": p.maxTokens.Load(), "stream": true, "messages": encodeHistory(req.Messages)}
	if p.Vertex {
		delete(body, "model")
		body["anthropic_version"] = "vertex-2023-10-16"
	}
	if !wire.Blank(req.System) {
		system := textBlock(req.System)
		markCached(system)
		body["system"] = []wire.Object{system}
	}
	if len(req.Tools) > 0 {
		tools := make([]wire.Object, len(req.Tools))
		for i, tool := range req.Tools {
			tools[i] = wire.Object{"name": tool.Name, "description": tool.Description, "input_schema": tool.Schema}
		}
		body["tools"] = tools
	}
	if p.adaptive {
		body["thinking"] = wire.Object{"type": "adaptive", "display": "summarized"}
	}
	if p.client.ReasoningEffort != "" {
		body["output_config"] = wire.Object{"effort": p.client.ReasoningEffort}
	}
	return body
}

type message struct {
	Role    llm.Role      `json:"role"`
	Content []wire.Object `json:"content"`
}

func encodeHistory(history []llm.Message) []message {
	var messages []message
	for i, m := range history {
		switch {
		case m.Role == llm.RoleAssistant:
			messages = append(messages, message{llm.RoleAssistant, assistantBlocks(m)})
		case m.Role == llm.RoleTool:
			messages = append(messages, message{llm.RoleUser, resultBlocks(m.Results)})
		case i > 0 && history[i-1].Role == llm.RoleTool:
			last := &messages[len(messages)-1]
			last.Content = append(last.Content, userBlocks(m.Text, m.Images)...)
		default:
			messages = append(messages, message{llm.RoleUser, userBlocks(m.Text, m.Images)})
		}
	}
	// The prompt cache looks back only 20 blocks from a cache_control mark, and one step of parallel calls can
	// add more. So the end of the previous request is marked as well as the end of this one.
	for _, i := range []int{len(messages) - 1, len(messages) - 3} {
		if i >= 0 {
			markCached(messages[i].Content[len(messages[i].Content)-1])
		}
	}
	return messages
}

func markCached(block wire.Object) { block["cache_control"] = wire.Object{"type": "ephemeral"} }

func textBlock(text string) wire.Object { return wire.Object{"type": "text", "text": text} }

func userBlocks(text string, images []llm.Image) (blocks []wire.Object) {
	for _, image := range images {
		source := wire.Object{"type": "base64", "media_type": image.MediaType, "data": image.Data}
		blocks = append(blocks, wire.Object{"type": "image", "source": source})
	}
	if text != "" {
		blocks = append(blocks, textBlock(text))
	}
	return blocks
}

func resultBlocks(results []llm.Result) []wire.Object {
	blocks := make([]wire.Object, len(results))
	for i, result := range results {
		blocks[i] = wire.Object{"type": "tool_result", "tool_use_id": result.CallID, "content": result.Text}
		if len(result.Images) > 0 {
			blocks[i]["content"] = userBlocks(result.Text, result.Images)
		}
		if result.IsError {
			blocks[i]["is_error"] = true
		}
	}
	return blocks
}

// savedBlock records one block of a reply in the message's opaque part, because thinking must be sent back unchanged
// and in its place among the other blocks. The content of text and calls is in the message itself.
type savedBlock struct {
	Type      string `json:"type"`
	Length    int    `json:"length,omitzero"`
	Thinking  string `json:"thinking,omitzero"`
	Signature string `json:"signature,omitzero"`
	Data      string `json:"data,omitzero"`
}

// assistantBlocks rebuilds a reply in its saved order. Text and calls that have no saved block go at the end.
func assistantBlocks(m llm.Message) (blocks []wire.Object) {
	saved := wire.ReadOpaque[[]savedBlock](m)
	text, calls := m.Text, m.Calls
	shown := 0 // Blocks after the last text or call are dropped, as a message may not end in thinking.
	addText := func(piece string) {
		if !wire.Blank(piece) {
			blocks = append(blocks, textBlock(piece))
			shown = len(blocks)
		}
	}
	addCall := func() {
		input := json.RawMessage(calls[0].Arguments)
		blocks = append(blocks, wire.Object{"type": "tool_use", "id": calls[0].ID, "name": calls[0].Name, "input": input})
		calls, shown = calls[1:], len(blocks)
	}
	for i, s := range saved {
		switch {
		case s.Type == "thinking":
			blocks = append(blocks, wire.Object{"type": s.Type, "thinking": s.Thinking, "signature": s.Signature})
		case s.Type == "redacted_thinking":
			blocks = append(blocks, wire.Object{"type": s.Type, "data": s.Data})
		case s.Type == "text":
			var piece string
			moreText := slices.ContainsFunc(saved[i+1:], func(s savedBlock) bool { return s.Type == "text" })
			piece, text = wire.CutText(text, s.Length, !moreText)
			addText(piece)
		case s.Type == "tool_use" && len(calls) > 0:
			addCall()
		}
	}
	addText(text)
	for len(calls) > 0 {
		addCall()
	}
	return blocks[:shown]
}
