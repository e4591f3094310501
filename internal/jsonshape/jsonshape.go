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
