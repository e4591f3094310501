// Package json is the one place that configures our JSON library, go-json-experiment/json.
//
// That library is strict by default. Editors, providers and models are not, so decoding here accepts
// names in any letter case, repeated names and invalid UTF-8. Encoding writes a nil slice as [], and
// leaves <, > and & alone, as source code is full of them.
package json

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	legacy "github.com/go-json-experiment/json/v1"
)

// RawMessage is JSON text that is passed on without being decoded.
type RawMessage = jsontext.Value

// Options is for a caller that needs the library's streaming functions, or wants to add an option.
// Map keys are sorted, because a provider's prompt cache needs the same bytes in every request.
var Options = json.JoinOptions(
	json.Deterministic(true), json.MatchCaseInsensitiveNames(true),
	jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true),
	// Only letter case is ignored: a server's contextWindow is not another server's context_window.
	legacy.MatchCaseSensitiveDelimiter(true),
	// A repeated name replaces the earlier value, and null leaves a number or a string as it is.
	legacy.MergeWithLegacySemantics(true),
)

// Marshal encodes a value.
func Marshal(value any) ([]byte, error) { return json.Marshal(value, Options) }

// Unmarshal decodes data, and stops at the first value of the wrong type.
func Unmarshal(data []byte, into any) error { return json.Unmarshal(data, into, Options) }

// UnmarshalWhatFits decodes data, but skips each value of the wrong type and reports whether there was one.
// It fails only where data is not JSON.
func UnmarshalWhatFits(data []byte, into any) (skipped bool, err error) {
	err = json.Unmarshal(data, into, Options, legacy.ReportErrorsWithLegacySemantics(true))
	if _, wrongType := errors.AsType[*legacy.UnmarshalTypeError](err); wrongType {
		return true, nil
	}
	return false, err
}

// Valid reports whether data is one JSON value.
func Valid(data []byte) bool { return RawMessage(data).IsValid(Options) }
