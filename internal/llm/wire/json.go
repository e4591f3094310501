package wire

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"agent-ls/internal/llm"
)

// The order of keys is fixed, as a prompt cache needs the same prefix in each request.
var jsonOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Marshal encodes JSON without escaping <, > and &, which source code is full of.
func Marshal(value any) ([]byte, error) { return marshalInto(nil, value) }

func marshalInto(room []byte, value any) ([]byte, error) {
	buffer := bytes.NewBuffer(room)
	err := json.MarshalWrite(buffer, value, jsonOptions)
	return buffer.Bytes(), err
}

// sizeOf guesses the bytes of a request, as growing a buffer to megabytes costs as much as filling it.
func sizeOf(req llm.Request) int {
	const perItem = 256
	size := len(req.System) + 4*perItem*len(req.Tools)
	for _, m := range req.Messages {
		size += perItem + len(m.Text) + len(m.Reasoning)
		for _, call := range m.Calls {
			size += perItem + len(call.Arguments)
		}
		for _, result := range m.Results {
			size += len(result.Text)
		}
	}
	return size + size/4
}

// ReadOpaque returns what an adapter kept with a message, or the zero T.
func ReadOpaque[T any](m llm.Message) T {
	var kept, none T
	if m.Opaque == nil || json.Unmarshal(m.Opaque.Data, &kept, jsonOptions) != nil {
		return none
	}
	return kept
}
