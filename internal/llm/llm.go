// Package llm describes a request to a model, and its reply, in the same way for every provider. Start at Provider.
//
// The subpackages anthropic, responses and openaichat are adapters, which alone know a provider's JSON. Package wire
// holds what the adapters share, and package models picks the adapter for a model's name.
package llm

import (
	"context"

	"agent-ls/internal/json"
)

// Provider streams replies from one model.
type Provider interface {
	// Stream sends one request and calls emit, on the calling goroutine, for each chunk.
	// It retries after a temporary failure. The error is ctx's or an *Error.
	Stream(ctx context.Context, req Request, emit func(Chunk)) (Reply, error)
}

// Request is everything that the model sees in one step.
type Request struct {
	System   string
	Tools    []Tool
	Messages []Message
	// CacheKey is the same for all requests that start alike, so that the provider can reuse its prompt cache.
	CacheKey string
	// RefusedImages collects Reply.RefusedImages of the conversation so far. Those images are left out.
	RefusedImages []string
	// Effort replaces the reasoning effort of the settings.
	Effort string
}

// Tool describes one tool to the model.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

// Traits are what the tools need to know of a model.
type Traits struct {
	// TextOnly is set where the model is known not to see images.
	TextOnly bool
	// WritesPatches says that the model edits with apply_patch, not file_edit.
	WritesPatches bool
}

// EditTool names the tool that the model is given to edit with. The receiver may be nil.
func (t *Traits) EditTool() string {
	if t != nil && t.WritesPatches {
		return "apply_patch"
	}
	return "file_edit"
}

// Role says who a message is from.
type Role string

// A RoleTool message follows each RoleAssistant message that has calls, with one result per call.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one entry of a history. Its JSON form is part of the stored conversation format.
type Message struct {
	Role      Role     `json:"role"`
	Text      string   `json:"text,omitempty"`
	Images    []Image  `json:"images,omitempty"`
	Reasoning string   `json:"reasoning,omitempty"`
	Calls     []Call   `json:"calls,omitempty"`
	Results   []Result `json:"results,omitempty"`
	Opaque    *Opaque  `json:"opaque,omitempty"`
}

// Size returns how many bytes of text the message holds, with its calls and results, and how many images.
// Reasoning is not counted, because most providers do not read it again.
func (m Message) Size() (textBytes, images int) {
	textBytes, images = len(m.Text), len(m.Images)
	for _, call := range m.Calls {
		textBytes += len(call.Arguments)
	}
	for _, result := range m.Results {
		textBytes += len(result.Text)
		images += len(result.Images)
	}
	return textBytes, images
}

// Image is a picture in base64.
type Image struct {
	MediaType string `json:"mediaType"`
	Data      string `json:"data"`
}

// Call is the model's request to run a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is the text that the model wrote, which need not be valid JSON.
	Arguments string `json:"arguments"`
}

// Result answers a Call.
type Result struct {
	CallID  string  `json:"callId"`
	Text    string  `json:"text"`
	Images  []Image `json:"images,omitempty"`
	IsError bool    `json:"isError,omitzero"`
}

// Opaque is the part of a reply that its provider wants back unchanged, such as signed reasoning. Origin names the
// API and the model that made it, and no other model is sent it. Only the adapter that wrote Data can read it.
// Comments call this a message's "opaque part". Any message can be sent without it.
type Opaque struct {
	Origin string          `json:"origin"`
	Data   json.RawMessage `json:"data"`
}

// ChunkKind says what a Chunk holds.
type ChunkKind int

const (
	// ChunkText is the next piece of the visible answer.
	ChunkText ChunkKind = iota
	// ChunkReasoning is the next piece of readable reasoning.
	ChunkReasoning
	// ChunkRetry says that the reply starts again, so the pieces so far must be discarded.
	// Its text tells the user why, and how long the wait is.
	ChunkRetry
	// ChunkImagesRefused says that the server refused an image, and is asked again without it. Its text is for the user.
	ChunkImagesRefused
	// ChunkWarning tells the user of something that the server makes the model do without, in every request.
	ChunkWarning
)

// Chunk is one piece of a reply in progress.
type Chunk struct {
	Kind ChunkKind
	Text string
}

// Stop is why a reply ended.
type Stop string

// Only a reply that ends with StopTool has calls.
const (
	StopEnd     Stop = "end"
	StopTool    Stop = "tool"
	StopLength  Stop = "length"
	StopRefusal Stop = "refusal"
)

// Reply is a whole answer to one Request.
type Reply struct {
	Message Message
	Stop    Stop
	Usage   Usage
	// CallLost says that the model began a call, but that none arrived: it was cut off, or the server could not parse it.
	CallLost bool
	// OpaqueRejected says that the provider refused the history's opaque parts and answered
	// without them, so the caller must never send them again.
	OpaqueRejected bool
	// RefusedImages identifies the images that this model refused, and answered without.
	RefusedImages []string
	// Refusal is the provider's reason for a StopRefusal, as a sentence for the user. Most providers give none.
	Refusal string
}

// Usage counts the tokens of one request. Input includes those read from the prompt cache, and those written to it.
type Usage struct {
	Input, Cached, CacheWrite, Output int
	// Cost is in US dollars, where the provider itself reports it.
	Cost *float64
}

// Reason classifies a failure. Clients get these values as they are.
type Reason string

// The reasons for which a request fails.
const (
	ReasonNoModel         Reason = "noModel"
	ReasonAuth            Reason = "auth"
	ReasonQuota           Reason = "quota"
	ReasonRateLimit       Reason = "rateLimit"
	ReasonNetwork         Reason = "network"
	ReasonProvider        Reason = "provider"
	ReasonContextOverflow Reason = "contextOverflow"
	ReasonNotFound        Reason = "notFound"
)

// Error is a failure whose message names the fix. It never holds a key.
type Error struct {
	Reason  Reason
	Message string
	// NeedsSetup says that no provider is set up at all.
	NeedsSetup bool
	// TooLarge says that a shorter request could pass, although this one fits the context window.
	TooLarge bool
}

func (e *Error) Error() string { return e.Message }
