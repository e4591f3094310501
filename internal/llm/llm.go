// Package llm is the provider-neutral form of a model request and its reply.
// Only the adapters in its subpackages know a provider's JSON.
package llm

import (
	"context"

	"agent-ls/internal/json"
)

// Provider streams replies from one model.
type Provider interface {
	// Stream sends one request and calls emit, on the calling goroutine, for each chunk.
	// It retries what is transient. A failure is ctx's error or an *Error.
	Stream(ctx context.Context, req Request, emit func(Chunk)) (Reply, error)
}

// Request is everything that the model sees in one step.
type Request struct {
	System   string
	Tools    []Tool
	Messages []Message
	// CacheKey is the same for all requests that share a prefix.
	CacheKey string
}

// Tool describes one tool to the model.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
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

// Opaque is what an adapter needs back unchanged, such as signed reasoning.
// An adapter ignores one from another Origin, and can send any message without it.
type Opaque struct {
	Origin string          `json:"origin"`
	Data   json.RawMessage `json:"data"`
}

// ChunkKind says what a Chunk holds.
type ChunkKind int

const (
	// ChunkText is a delta of the visible answer.
	ChunkText ChunkKind = iota
	// ChunkReasoning is a delta of readable reasoning.
	ChunkReasoning
	// ChunkRetry voids the deltas so far; its text tells the user why and for how long we wait.
	ChunkRetry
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
	// OpaqueRejected says that the provider refused the history's opaque parts and answered
	// without them, so the caller must never send them again.
	OpaqueRejected bool
}

// Usage counts the tokens of one request. Input includes Cached.
type Usage struct {
	Input, Cached, Output int
}

// Reason classifies a failure. The values are those of the protocol.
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
}

func (e *Error) Error() string { return e.Message }
