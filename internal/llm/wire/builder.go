package wire

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"
	"unicode/utf8"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
)

// Builder collects the pieces of one reply, passes text and reasoning on as they come, and enforces the size limits.
type Builder struct {
	// Stop is set only for StopLength and StopRefusal; the other reasons follow from whether there are calls.
	Stop  llm.Stop
	Usage llm.Usage
	// ExpectsCall is set where the server says that the model made a call, or tried to.
	ExpectsCall bool
	// Refusal is the provider's reason for a StopRefusal, if it gives one.
	Refusal string
	// Opaque, unless nil, is stored with the message, and read back by the adapter's Encode.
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

// Keep counts bytes that are held in memory for this reply, and reports whether the reply is still within its limits.
func (b *Builder) Keep(bytes int) bool {
	b.size += bytes
	if b.size > MaxReplyBytes {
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
	b.calls = append(b.calls, call)
	if len(b.calls) > MaxCalls {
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

// soFar returns the text and reasoning that have arrived, without any calls.
func (b *Builder) soFar() llm.Reply {
	message := llm.Message{Role: llm.RoleAssistant, Text: b.text.String(), Reasoning: b.reasoning.String()}
	return llm.Reply{Message: message, Usage: b.Usage}
}

// complete returns the reply once its stream has ended.
func (b *Builder) complete(origin string) llm.Reply {
	reply := b.soFar()
	reply.Stop = cmp.Or(b.Stop, llm.StopEnd)
	// A reply that was cut off or refused loses its calls, because half a call can look like a complete one.
	// It loses its opaque part too, as providers refuse reasoning without the call that it led to.
	if b.Stop != "" {
		reply.CallLost = len(b.calls) > 0
		return reply
	}
	reply.CallLost = b.ExpectsCall && len(b.calls) == 0
	seen := map[string]bool{"": true} // A call whose id is missing or repeated gets a new one.
	for _, pending := range b.calls {
		call := llm.Call{ID: pending.ID, Name: pending.Name, Arguments: pending.Arguments()}
		if seen[call.ID] {
			call.ID = "call_" + rand.Text()
		}
		seen[call.ID] = true
		if Blank(call.Arguments) {
			call.Arguments = "{}"
		}
		reply.Stop = llm.StopTool
		reply.Message.Calls = append(reply.Message.Calls, call)
	}
	if b.Opaque != nil {
		// An error costs only the opaque part, which no message needs.
		if data, err := json.Marshal(b.Opaque); err == nil {
			reply.Message.Opaque = &llm.Opaque{Origin: origin, Data: data}
		}
	}
	return reply
}

// CutText cuts the next block's text from a message's text, to send the message back in the blocks in which it came.
// The opaque part records only each block's length, so that the text is stored once. The last block takes all that is
// left, because redaction may have changed the text's length.
func CutText(text string, length int, last bool) (piece, rest string) {
	if last || length < 0 || length >= len(text) || !utf8.RuneStart(text[length]) {
		return text, ""
	}
	return text[:length], text[length:]
}
