package rpc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	legacy "github.com/go-json-experiment/json/v1"
	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"agent-ls/internal/json"
)

// lenient ignores underscores and hyphens in names, as well as letter case, so
// a client may write conversation_id for conversationId.
var lenient = jsonv2.JoinOptions(json.Options, legacy.MatchCaseSensitiveDelimiter(false))

// kindNames is keyed by the library's kinds, which are the first byte of a value, and 0 for every number.
var kindNames = map[jsontext.Kind]string{'"': "string", '0': "number", 't': "bool", 'f': "bool", '[': "array", '{': "object"}

// Decode reads params into a T. Absent params are the zero T, as is [], which Neovim sends for an empty Lua table.
func Decode[T any](params []byte) (T, error) {
	var value T
	if len(params) == 0 || string(params) == "[]" {
		return value, nil
	}
	err := jsonv2.Unmarshal(params, &value, lenient)
	// Decoding stops at a wrong type, so a syntax error may still follow it.
	if wrong, ok := errors.AsType[*jsonv2.SemanticError](err); ok && json.Valid(params) {
		field := strings.Join(slices.Collect(wrong.JSONPointer.Tokens()), ".")
		return value, InvalidParams("%s has the wrong type (%s)", cmp.Or(field, "params"), cmp.Or(kindNames[wrong.JSONKind], "value"))
	} else if err != nil {
		return value, jsonrpc2.Errorf(jsonrpc2.ParseError, "Invalid JSON: %v", err)
	}
	return value, nil
}

// InvalidParams is error -32602.
func InvalidParams(format string, args ...any) error {
	return jsonrpc2.NewError(jsonrpc2.InvalidParams, "Invalid params: "+fmt.Sprintf(format, args...))
}

// codec writes with the protocol library's encoder, which LSP's union types need. It reads with ours,
// which takes the null that editors send where the specification allows none.
type codec struct{}

func (codec) Marshal(v any) ([]byte, error) { return protocol.Marshal(v) }

func (codec) Unmarshal(data []byte, v any) error { return jsonv2.Unmarshal(data, v, lenient) }
