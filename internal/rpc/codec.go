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

// lenient also ignores underscores and hyphens in names, so a client may write conversation_id for conversationId.
var lenient = jsonv2.JoinOptions(json.Options, legacy.MatchCaseSensitiveDelimiter(false))

var kindNames = map[jsontext.Kind]string{'"': "string", '0': "number", 't': "bool", 'f': "bool", '[': "array", '{': "object"}

// Decode reads params into a T. Absent params are the zero T, as is the [] of an empty Lua table.
func Decode[T any](params []byte) (T, error) {
	var value T
	if len(params) == 0 || string(params) == "[]" {
		return value, nil
	}
	err := jsonv2.Unmarshal(params, &value, lenient)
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

// codec writes by the protocol library's rules, which its types need, and reads leniently,
// as editors send null and [] where the specification allows neither.
type codec struct{}

func (codec) Marshal(v any) ([]byte, error) { return protocol.Marshal(v) }

func (codec) Unmarshal(data []byte, v any) error { return jsonv2.Unmarshal(data, v, lenient) }
