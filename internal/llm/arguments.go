package llm

import (
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Parsers limit nesting, some to 128 levels, and arguments travel inside other messages.
const maxArgumentDepth = 100

// IsEmbeddable reports whether a call's arguments are one JSON value that any message can hold.
func IsEmbeddable(arguments string) bool {
	decoder := jsontext.NewDecoder(strings.NewReader(arguments))
	for values := 0; decoder.StackDepth() <= maxArgumentDepth; {
		if _, err := decoder.ReadToken(); err != nil {
			return errors.Is(err, io.EOF) && values == 1
		}
		if decoder.StackDepth() == 0 {
			values++
		}
	}
	return false
}
