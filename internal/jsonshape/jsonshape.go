// Package jsonshape bounds JSON before it is decoded, as a few megabytes of tiny values take gigabytes as Go values.
package jsonshape

import (
	"bytes"
	"fmt"
)

const (
	// MaxDepth bounds how deeply arrays and objects nest.
	MaxDepth = 1000
	// MaxValues bounds the items of all arrays and objects together.
	MaxValues = 500_000
)

// Check refuses JSON past a limit, in words that follow a plural subject. It leaves syntax to the decoder.
func Check(data []byte) error {
	depth, values := 0, 0
	for at := 0; at < len(data); at++ {
		switch data[at] {
		case '"':
			at = endOfString(data, at)
		case '[', '{':
			depth, values = depth+1, values+1
		case ']', '}':
			depth--
		case ',':
			values++
		}
		if depth > MaxDepth {
			return fmt.Errorf("nest deeper than the limit of %d levels", MaxDepth)
		} else if values > MaxValues {
			return fmt.Errorf("have more than the limit of %d values", MaxValues)
		}
	}
	return nil
}

// endOfString finds the first quote after at that follows an even number of backslashes.
func endOfString(data []byte, at int) int {
	for {
		skipped := bytes.IndexByte(data[at+1:], '"')
		if skipped < 0 {
			return len(data)
		}
		at += 1 + skipped
		backslashes := 0
		for data[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at
		}
	}
}

// maxOutlineBytes is far more than the id and method of a message take.
const maxOutlineBytes = 64 << 10

// Outline is written a JSON object of any size, and keeps it with each array and object in it emptied.
type Outline struct {
	// JSON is cut short where even that is large.
	JSON []byte

	depth             int
	inString, escaped bool
}

func (o *Outline) Write(data []byte) (int, error) {
	for _, b := range data {
		before := o.depth
		switch {
		case o.escaped:
			o.escaped = false
		case b == '"':
			o.inString = !o.inString
		case o.inString:
			o.escaped = b == '\\'
		case b == '[' || b == '{':
			o.depth++
		case b == ']' || b == '}':
			o.depth--
		}
		if min(before, o.depth) <= 1 && len(o.JSON) < maxOutlineBytes {
			o.JSON = append(o.JSON, b)
		}
	}
	return len(data), nil
}
