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
	client           *wire.Client
	adaptiveThinking bool
	maxTokens        atomic.Int64
	// Vertex says that the server is Vertex AI, which takes the model in the path and the API's version in the body.
	Vertex bool
}

// New returns a provider. Set adaptiveThinking for a model that has Anthropic's feature of that name, in which the model
// decides how much to think.
func New(client *wire.Client, adaptiveThinking bool) *Provider {
	p := &Provider{client: client, adaptiveThinking: adaptiveThinking}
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
		Path:            path,
		AcceptsCallID:   func(id string) bool { return wire.IsWord(id, 64) },
		NewCallIDLength: 24,
		Encode:          p.encode,
		NewDecoder:      newDecoder,
		DroppableFields: []string{"thinking"},
		CorrectRequest:  p.lowerMaxTokens,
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
	if p.adaptiveThinking {
		// Claude writes its remarks between tool calls as thinking, and by default the API leaves out the text of
		// thinking. Asking for summaries is what lets the user read those remarks.
		body["thinking"] = wire.Object{"type": "adaptive", "display": "summarized"}
	}
	if p.client.EffortFor(req) != "" {
		body["output_config"] = wire.Object{"effort": p.client.EffortFor(req)}
	}
	return body
}

type message struct {
	Role    llm.Role      `json:"role"`
	Content []wire.Object `json:"content"`
}

// encodeHistory takes a history that wire has repaired: the user's side and the assistant's alternate, the user's comes
// last, and no message is blank. So every message gets at least one content block.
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
	endOfThisRequest := len(messages) - 1
	endOfPreviousRequest := endOfThisRequest - 2 // Two messages have been added since: the reply, and the answer to it.
	for _, i := range []int{endOfThisRequest, endOfPreviousRequest} {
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
	// The API takes only text in a failed call's result, so its images follow the last result.
	var errorImages []wire.Object
	for i, result := range results {
		blocks[i] = wire.Object{"type": "tool_result", "tool_use_id": result.CallID, "content": result.Text}
		if result.IsError {
			blocks[i]["is_error"] = true
		}
		switch {
		case len(result.Images) > 0 && result.IsError:
			errorImages = append(errorImages, textBlock("Images from the failed call "+result.CallID+":"))
			errorImages = append(errorImages, userBlocks("", result.Images)...)
		case len(result.Images) > 0:
			blocks[i]["content"] = userBlocks(result.Text, result.Images)
		}
	}
	return append(blocks, errorImages...)
}

// savedBlock records one content block of a reply, because thinking must be sent back unchanged and in its place among
// the other blocks. The list of them is stored in llm.Message.Opaque, which only this adapter reads. The text and the
// tool calls themselves are in the message's Text and Calls.
type savedBlock struct {
	Type string `json:"type"`
	// TextBytes is how many bytes of the message's Text belong to a "text" block.
	TextBytes int `json:"length,omitzero"`
	// Thinking and Signature are the content of a "thinking" block.
	Thinking  string `json:"thinking,omitzero"`
	Signature string `json:"signature,omitzero"`
	// EncryptedThinking is the content of a "redacted_thinking" block.
	EncryptedThinking string `json:"data,omitzero"`
}

// assistantBlocks rebuilds a reply in its saved order. Text and calls that have no saved block go at the end.
func assistantBlocks(m llm.Message) (blocks []wire.Object) {
	saved := wire.ReadOpaque[[]savedBlock](m)
	text, calls := m.Text, m.Calls
	// The API rejects a message that ends in thinking, so only the blocks up to the last text or call are sent.
	blocksToSend := 0
	addText := func(piece string) {
		if !wire.Blank(piece) {
			blocks = append(blocks, textBlock(piece))
			blocksToSend = len(blocks)
		}
	}
	addCall := func() {
		input := json.RawMessage(calls[0].Arguments)
		blocks = append(blocks, wire.Object{"type": "tool_use", "id": calls[0].ID, "name": calls[0].Name, "input": input})
		calls, blocksToSend = calls[1:], len(blocks)
	}
	for i, s := range saved {
		switch {
		case s.Type == "thinking":
			blocks = append(blocks, wire.Object{"type": s.Type, "thinking": s.Thinking, "signature": s.Signature})
		case s.Type == "redacted_thinking":
			blocks = append(blocks, wire.Object{"type": s.Type, "data": s.EncryptedThinking})
		case s.Type == "text":
			var piece string
			moreText := slices.ContainsFunc(saved[i+1:], func(s savedBlock) bool { return s.Type == "text" })
			piece, text = wire.CutText(text, s.TextBytes, !moreText)
			addText(piece)
		case s.Type == "tool_use" && len(calls) > 0:
			addCall()
		}
	}
	addText(text)
	for len(calls) > 0 {
		addCall()
	}
	return blocks[:blocksToSend]
}
