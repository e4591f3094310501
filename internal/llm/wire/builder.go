package wire

import (
	"crypto/rand"
	"fmt"
	"strings"
	"unicode/utf8"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
)

// Builder collects one reply within the limits, and emits its deltas.
type Builder struct {
	// Stop is set only for StopLength and StopRefusal; the others follow from the calls.
	Stop  llm.Stop
	Usage llm.Usage
	// Opaque, unless nil, is what the adapter wants back with this message.
	Opaque any

	emit            func(llm.Chunk)
	text, reasoning strings.Builder
	calls           []*PendingCall
	size            int
	failure         *Failure
}

// PendingCall is a call whose pieces are still arriving.
type PendingCall struct {
	ID, Name  string
	arguments strings.Builder
}

// Keep counts bytes that the reply holds on to, and says whether they fit.
func (b *Builder) Keep(bytes int) bool {
	if b.size += bytes; b.size > MaxReplyBytes {
		b.failure = overLimit("a reply", MaxReplyBytes)
	}
	return b.failure == nil
}

// Text adds visible text.
func (b *Builder) Text(delta string) { b.add(&b.text, llm.ChunkText, delta) }

// Reasoning adds readable reasoning.
func (b *Builder) Reasoning(delta string) { b.add(&b.reasoning, llm.ChunkReasoning, delta) }

func (b *Builder) add(to *strings.Builder, kind llm.ChunkKind, delta string) {
	if delta != "" && b.Keep(len(delta)) {
		to.WriteString(delta)
		b.emit(llm.Chunk{Kind: kind, Text: delta})
	}
}

// Call starts a call.
func (b *Builder) Call(id, name string) *PendingCall {
	call := &PendingCall{ID: id, Name: name}
	b.Keep(len(id) + len(name))
	if b.calls = append(b.calls, call); len(b.calls) > MaxCalls {
		b.failure = &Failure{kind: kindOverLimit, Message: fmt.Sprintf("more than the limit of %d calls in one step", MaxCalls)}
	}
	return call
}

// Arguments adds a piece to a call's arguments.
func (b *Builder) Arguments(call *PendingCall, piece string) {
	if b.Keep(len(piece)) {
		call.arguments.WriteString(piece)
	}
}

// Arguments returns the pieces so far.
func (c *PendingCall) Arguments() string { return c.arguments.String() }

func (b *Builder) partial() llm.Reply {
	message := llm.Message{Role: llm.RoleAssistant, Text: b.text.String(), Reasoning: b.reasoning.String()}
	return llm.Reply{Message: message, Usage: b.Usage}
}

func (b *Builder) whole(origin string) llm.Reply {
	reply := b.partial()
	// A cut-off call can look just like a whole one, and its reasoning would lead to nothing.
	if reply.Stop = b.Stop; reply.Stop != "" {
		return reply
	}
	reply.Stop = llm.StopEnd
	seen := map[string]bool{"": true}
	for _, pending := range b.calls {
		call := llm.Call{ID: pending.ID, Name: pending.Name, Arguments: pending.Arguments()}
		if seen[call.ID] {
			call.ID = "call_" + rand.Text()
		}
		seen[call.ID] = true
		if Blank(call.Arguments) {
			call.Arguments = "{}"
		}
		reply.Stop, reply.Message.Calls = llm.StopTool, append(reply.Message.Calls, call)
	}
	if b.Opaque != nil {
		// Any message can be sent without its opaque part.
		if data, err := json.Marshal(b.Opaque); err == nil {
			reply.Message.Opaque = &llm.Opaque{Origin: origin, Data: data}
		}
	}
	return reply
}

// CutText takes the next piece of a message's text, for a provider that sent it in several blocks.
// Opaque parts record only their lengths, so that the text is stored once. The last block takes
// what is left, in case the text was changed since.
func CutText(text string, length int, last bool) (piece, rest string) {
	if last || length < 0 || length >= len(text) || !utf8.RuneStart(text[length]) {
		return text, ""
	}
	return text[:length], text[length:]
}
