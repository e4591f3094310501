package anthropic

import (
	"cmp"
	"slices"
	"strings"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/wire"
)

type event struct {
	Type    string
	Index   int
	Message struct{ Usage *usage }
	Usage   *usage
	Block   struct {
		piece
		ID, Name, Data string
		Input          json.RawMessage
	} `json:"content_block"`
	Delta struct {
		piece
		StopReason  string                                 `json:"stop_reason"`
		StopDetails struct{ Category, Explanation string } `json:"stop_details"`
	}
}

// piece is the content that starts a block or is added to it.
type piece struct {
	Type, Text, Thinking, Signature string
	PartialJSON                     string `json:"partial_json"`
}

type usage struct {
	Input      int `json:"input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	Output     int `json:"output_tokens"`
	wire.Charge
}

// block is a content block that is still arriving.
type block struct {
	savedBlock
	thinking, signature strings.Builder
	call                *wire.PendingCall
	// input is for servers that send a call's arguments whole, at its start.
	input json.RawMessage
}

type decoder struct {
	reply   *wire.Builder
	blocks  []*block
	byIndex map[int]*block
	// Every event is decoded into this one usage, as a later event repeats only some of the counts.
	usage usage
	ended bool
}

func newDecoder(reply *wire.Builder) wire.Decoder {
	return &decoder{reply: reply, byIndex: map[int]*block{}}
}

func (d *decoder) Event(data []byte) (bool, *wire.Failure) {
	e := event{Usage: &d.usage}
	e.Message.Usage = &d.usage
	known := func() bool {
		return strings.HasPrefix(e.Type, "content_block_") || strings.HasPrefix(e.Type, "message_")
	}
	if failure := wire.DecodeEvent(data, &e, known); failure != nil {
		return false, failure
	}
	switch e.Type {
	case "error":
		return false, wire.ParseFailure(data)
	case "content_block_start":
		b := &block{savedBlock: savedBlock{Type: e.Block.Type, EncryptedThinking: e.Block.Data}, input: e.Block.Input}
		if b.Type == "tool_use" {
			b.call = d.reply.Call(e.Block.ID, e.Block.Name)
		}
		d.reply.Keep(len(data))
		d.blocks = append(d.blocks, b)
		d.byIndex[e.Index] = b
		d.add(b, e.Block.piece)
	case "content_block_delta":
		d.add(cmp.Or(d.byIndex[e.Index], &block{}), e.Delta.piece)
	case "message_delta":
		if details := e.Delta.StopDetails; details.Category != "" {
			d.reply.Refusal = details.Explanation + " (category: " + details.Category + ")"
		} else {
			d.reply.Refusal = details.Explanation
		}
		return false, d.stop(e.Delta.StopReason)
	case "message_stop":
		d.ended = true
	}
	return d.ended, nil
}

func (d *decoder) add(b *block, p piece) {
	b.TextBytes += len(p.Text)
	d.reply.Text(p.Text)
	d.reply.Reasoning(p.Thinking)
	b.thinking.WriteString(p.Thinking)
	d.reply.Keep(len(p.Signature))
	b.signature.WriteString(p.Signature)
	if b.call != nil {
		d.reply.Arguments(b.call, p.PartialJSON)
	}
}

func (d *decoder) stop(reason string) *wire.Failure {
	switch reason {
	case "tool_use":
		d.reply.ExpectsCall = true
	case "max_tokens":
		d.reply.Stop = llm.StopLength
	case "refusal":
		d.reply.Stop = llm.StopRefusal
	case "model_context_window_exceeded", "schema_enforcement_failed":
		return &wire.Failure{Message: reason, Codes: []string{reason}}
	}
	return nil
}

func (d *decoder) Finish() bool {
	u := d.usage
	d.reply.Usage = llm.Usage{
		Input: u.Input + u.CacheWrite + u.CacheRead, Cached: u.CacheRead, CacheWrite: u.CacheWrite, Output: u.Output, Cost: u.Dollars(),
	}
	saved := make([]savedBlock, len(d.blocks))
	for i, b := range d.blocks {
		saved[i] = b.savedBlock
		saved[i].Thinking, saved[i].Signature = b.thinking.String(), b.signature.String()
		if b.call != nil && b.call.Arguments() == "" && string(b.input) != "null" {
			d.reply.Arguments(b.call, strings.ToValidUTF8(string(b.input), "\uFFFD"))
		}
	}
	if slices.ContainsFunc(saved, func(s savedBlock) bool { return strings.HasSuffix(s.Type, "thinking") }) {
		d.reply.Opaque = saved
	}
	return d.ended
}
