package json

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxDepth  = 1000
	maxValues = 500_000
)

// CheckSize refuses JSON that nests too deeply or has too many values, since a few megabytes of tiny values take
// gigabytes once decoded. The error reads after a plural subject, such as "the arguments". A syntax error is left for
// the decoder to report.
func CheckSize(data []byte) error {
	if len(data) <= maxDepth {
		return nil // Most requests are too short to pass either limit.
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), Options)
	for values := 0; values <= maxValues; {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil //nolint:nilerr // This is the end of the data, or a syntax error.
		}
		if decoder.StackDepth() > maxDepth {
			return fmt.Errorf("nest deeper than the limit of %d levels", maxDepth)
		}
		container, tokens := decoder.StackIndex(decoder.StackDepth())
		isName := container == '{' && tokens%2 == 1
		if kind := token.Kind(); kind != ']' && kind != '}' && !isName {
			values++
		}
	}
	return fmt.Errorf("have more than the limit of %d values", maxValues)
}
