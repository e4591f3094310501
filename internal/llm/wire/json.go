package wire

import (
	"bytes"

	jsonv2 "github.com/go-json-experiment/json"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
)

// Object is a JSON object of a request.
type Object = map[string]any

// encodeBody encodes the fields of req into a buffer that is made large enough beforehand,
// because growing a buffer to megabytes costs as much as filling it.
func encodeBody(fields Object, req llm.Request) ([]byte, error) {
	const perTool, perMessage, perCall = 1024, 256, 256 // bytes of JSON around the text
	size := len(req.System) + perTool*len(req.Tools)
	for _, m := range req.Messages {
		textBytes, _ := m.Size()
		size += textBytes + len(m.Reasoning) + perMessage + perCall*len(m.Calls)
	}
	body := bytes.NewBuffer(make([]byte, 0, size+size/4))
	err := jsonv2.MarshalWrite(body, fields, json.Options)
	return body.Bytes(), err
}

// ReadOpaque decodes what an adapter kept with a message. It returns the zero T if that is absent or damaged.
func ReadOpaque[T any](m llm.Message) T {
	var kept, none T
	if m.Opaque == nil || json.Unmarshal(m.Opaque.Data, &kept) != nil {
		return none
	}
	return kept
}
