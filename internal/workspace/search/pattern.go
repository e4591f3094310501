package search

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// The limits of a pattern: its size in bytes, and its number of parts once repeats such as {30} are expanded.
const (
	MaxPatternSize  = 32 << 10
	MaxPatternParts = 64 << 10
)

// pattern is a compiled query, shared by the workers.
type pattern struct {
	program *syntax.Prog
	// Every match contains one of the needles, unless there are none.
	needles []needle
	// minLength is the number of characters in the shortest match.
	minLength int
}

func compile(query Query) (*pattern, error) {
	fail := func(format string, args ...any) (*pattern, error) {
		return nil, &ArgumentError{"pattern", fmt.Sprintf(format, args...)}
	}
	if len(query.Pattern) > MaxPatternSize {
		return fail("it is longer than %d bytes; search for a part of it", MaxPatternSize)
	}
	if !utf8.ValidString(query.Pattern) {
		return fail("it is not valid UTF-8; send it as UTF-8 whatever the encoding of the files")
	}
	flags := syntax.Perl
	if query.IgnoreCase {
		flags |= syntax.FoldCase
	}
	if query.Literal {
		flags |= syntax.Literal
	}
	re, err := syntax.Parse(query.Pattern, flags)
	if err != nil {
		return fail("%s", explain(err))
	}
	if hasNewline(re) {
		return fail("a match lies within one line, so it cannot hold a line break; " +
			"search for one of the lines and set context")
	}
	if parts(re) > MaxPatternParts {
		return fail("its repeats make more than %d parts; use smaller counts, or + and *", MaxPatternParts)
	}
	re = re.Simplify()
	program, err := syntax.Compile(re)
	if err != nil {
		return fail("%s", explain(err))
	}
	return &pattern{program: program, needles: needlesFor(re), minLength: minLength(re)}, nil
}

// explain describes a syntax error and how to fix it.
func explain(err error) string {
	fix := "put a backslash before each special character, or set literal to search for the text as it is"
	var fault *syntax.Error
	if !errors.As(err, &fault) {
		return fmt.Sprintf("%v; %s", err, fix)
	}
	isBackreference := fault.Code == syntax.ErrInvalidEscape && strings.ContainsAny(fault.Expr, "123456789")
	if isBackreference || fault.Code == syntax.ErrInvalidPerlOp || fault.Code == syntax.ErrInvalidNamedCapture {
		fix = "RE2 has no lookahead, lookbehind or backreferences, so match the text itself"
	}
	return fmt.Sprintf("%s: `%s`; %s", fault.Code, excerpt([]byte(fault.Expr), 0, 0), fix)
}

func hasNewline(re *syntax.Regexp) bool {
	return re.Op == syntax.OpLiteral && slices.Contains(re.Rune, '\n') || slices.ContainsFunc(re.Sub, hasNewline)
}

func parts(re *syntax.Regexp) int {
	n := 1
	if re.Op == syntax.OpLiteral {
		n = len(re.Rune)
	}
	for _, sub := range re.Sub {
		n += parts(sub)
	}
	if re.Op == syntax.OpRepeat {
		n *= max(re.Min, re.Max, 1)
	}
	return n
}

// minLength returns the number of characters in the shortest match. re must have been simplified.
func minLength(re *syntax.Regexp) (n int) {
	switch re.Op {
	case syntax.OpLiteral:
		return len(re.Rune)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return 1
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range re.Sub {
			n += minLength(sub)
		}
	case syntax.OpAlternate:
		n = MaxPatternParts
		for _, sub := range re.Sub {
			n = min(n, minLength(sub))
		}
	}
	return n
}
