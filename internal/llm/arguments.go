package llm

import (
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Some JSON parsers stop at 128 levels of nesting, and the message around the arguments adds a few.
const maxArgumentDepth = 100

// IsEmbeddable reports whether a call's arguments are one JSON value, shallow enough to be put inside another message.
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
