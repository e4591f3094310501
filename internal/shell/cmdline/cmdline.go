// Package cmdline reads a bash command line without running it. It matches the line against the user's allow and deny
// rules ([Allowed], [Denied]), proposes the patterns of a lasting allowance ([Prefixes]), and recognizes the everyday
// commands that cannot work inside the sandbox ([Needs]).
//
// The two kinds of rule read a line differently. An allow rule must be sure, so parts.go accepts only simple syntax.
// A deny rule must not miss a command, so calls.go takes any syntax and guesses generously.
package cmdline

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// MaxLineBytes is the longest command line. Linux takes 128 KiB in one argument.
const MaxLineBytes = 120 << 10

// Join returns the line on which bash finds exactly these words.
func Join(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i], _ = syntax.Quote(word, syntax.LangBash) // It fails only for a NUL, which no argument can hold.
	}
	return strings.Join(quoted, " ")
}
