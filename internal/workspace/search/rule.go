package search

import (
	"math"
	"strings"
)

// rule is a line of an ignore file. Git's patterns differ from doublestar's: they go by bytes, have
// no braces and know classes such as [[:digit:]].
type rule struct {
	segments []segment
	negated  bool
	dirOnly  bool
	anchored bool // matched against the whole path, not only the last name
}

// segment matches one name of a path or, for "**", any number of them.
type segment struct {
	tokens   []token
	anyDepth bool
}

// token is a run of any bytes, one byte of a set, or else one given byte.
type token struct {
	star bool
	char byte
	set  *byteSet
}

type byteSet [4]uint64

func (s *byteSet) has(c byte) bool { return s[c/64]&(1<<(c%64)) != 0 }

func (s *byteSet) add(low, high byte) {
	for c := int(low); c <= int(high); c++ {
		s[c/64] |= 1 << (c % 64)
	}
}

func (s byteSet) inverse() *byteSet { return &byteSet{^s[0], ^s[1], ^s[2], ^s[3]} }

func (t token) accepts(c byte) bool {
	if t.set != nil {
		return t.set.has(c)
	}
	return t.char == c
}

// parseRule reports false for a blank line, a comment, and a pattern that is broken and so matches nothing.
func parseRule(line string, foldCase bool) (r rule, ok bool) {
	line = trimUnescapedSpaces(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	if strings.HasPrefix(line, "#") {
		return r, false
	}
	line, r.negated = strings.CutPrefix(line, "!")
	line, r.dirOnly = strings.CutSuffix(line, "/")
	r.anchored = strings.Contains(line, "/")
	if line = strings.TrimPrefix(line, "/"); line == "" {
		return r, false
	}
	var current segment
	for line != "" {
		t := token{char: line[0]}
		line = line[1:]
		switch t.char {
		case '*':
			t.star = true
			rest := strings.TrimLeft(line, "*")
			current.anyDepth = len(rest) < len(line) && len(current.tokens) == 0 && (rest == "" || rest[0] == '/')
			line = rest
		case '?':
			t.set = byteSet{}.inverse()
		case '[':
			if t.set, line = parseSet(line, foldCase); t.set == nil {
				return r, false
			}
		case '\\':
			if line == "" {
				return r, false
			}
			t.char, line = line[0], line[1:]
		}
		if foldCase && 'A' <= t.char && t.char <= 'Z' {
			t.char += 'a' - 'A'
		}
		if t.char == '/' {
			r.segments, current = append(r.segments, current), segment{}
		} else {
			current.tokens = append(current.tokens, t)
		}
	}
	r.segments = append(r.segments, current)
	if current.anyDepth && r.anchored {
		// "a/**" matches what is in a, and not a itself.
		r.segments = append(r.segments, segment{tokens: current.tokens})
	}
	return r, true
}

func trimUnescapedSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		return line[:len(trimmed)+1]
	}
	return trimmed
}

// parseSet parses what follows a "[", and returns a nil set if it is broken.
func parseSet(s string, foldCase bool) (set *byteSet, rest string) {
	set = new(byteSet)
	negated := strings.HasPrefix(s, "!") || strings.HasPrefix(s, "^")
	if negated {
		s = s[1:]
	}
	low := -1 // the byte before, where it can start a range
	for first := true; s != "" && (first || s[0] != ']'); first = false {
		if inner, after, ok := strings.Cut(s, "]"); ok && len(inner) > 2 && inner[:2] == "[:" && inner[len(inner)-1] == ':' {
			ranges := classRanges(inner[2 : len(inner)-1])
			if ranges == "" {
				return nil, ""
			}
			for ; ranges != ""; ranges = ranges[2:] {
				set.add(ranges[0], ranges[1])
			}
			s, low = after, -1
			continue
		}
		isRange := low >= 0 && len(s) > 1 && s[0] == '-' && s[1] != ']'
		if isRange {
			s = s[1:]
		}
		if s = strings.TrimPrefix(s, `\`); s == "" {
			break
		}
		if isRange {
			set.add(byte(low), s[0])
			low = -1
		} else {
			set.add(s[0], s[0])
			low = int(s[0])
		}
		s = s[1:]
	}
	if s == "" {
		return nil, ""
	}
	for c := byte('a'); foldCase && c <= 'z'; c++ {
		if set.has(c - 'a' + 'A') {
			set.add(c, c)
		}
	}
	if negated {
		set = set.inverse()
	}
	return set, s[1:]
}

// classRanges returns a POSIX class as pairs of first and last byte.
func classRanges(name string) string {
	return map[string]string{
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "\t\t  ", "cntrl": "\x00\x1f\x7f\x7f",
		"digit": "09", "graph": "!~", "lower": "az", "print": " ~",
		"punct": "!/:@[`{~", "space": "\t\n\r\r  ", "upper": "AZ", "xdigit": "09AFaf",
	}[name]
}

// lastBytes returns a bit for each value that the last byte of a matching name can have, modulo 32.
func (r *rule) lastBytes() uint32 {
	if tokens := r.segments[len(r.segments)-1].tokens; len(tokens) > 0 {
		if last := tokens[len(tokens)-1]; !last.star && last.set == nil {
			return 1 << (last.char % 32)
		}
	}
	return math.MaxUint32
}

func (r *rule) matches(path, name string, isDir bool) bool {
	if r.dirOnly && !isDir {
		return false
	}
	// The last name rules out most paths at the least cost.
	return r.segments[len(r.segments)-1].matches(name) && (!r.anchored || r.matchesPath(path))
}

// matchesPath only ever goes back to the last "**", as matches does to the last star, which keeps
// the time of both quadratic at worst.
func (r *rule) matchesPath(path string) bool {
	next, retryNext, retryPath := 0, -1, ""
	for path != "" {
		name, rest, _ := strings.Cut(path, "/")
		switch {
		case next < len(r.segments) && r.segments[next].anyDepth:
			next++
			retryNext, retryPath = next, path
		case next < len(r.segments) && r.segments[next].matches(name):
			next, path = next+1, rest
		case retryNext >= 0:
			_, retryPath, _ = strings.Cut(retryPath, "/")
			next, path = retryNext, retryPath
		default:
			return false
		}
	}
	return next == len(r.segments)
}

func (s *segment) matches(name string) bool {
	tokens := s.tokens
	// What follows the last star has its place at the end of the name.
	for len(tokens) > 0 && !tokens[len(tokens)-1].star {
		if name == "" || !tokens[len(tokens)-1].accepts(name[len(name)-1]) {
			return false
		}
		tokens, name = tokens[:len(tokens)-1], name[:len(name)-1]
	}
	if len(tokens) == 0 {
		return name == ""
	}
	next, retryNext, retryName := 0, -1, ""
	for next < len(tokens) {
		switch {
		case tokens[next].star:
			next++
			retryNext, retryName = next, name
		case name != "" && tokens[next].accepts(name[0]):
			next, name = next+1, name[1:]
		case retryNext >= 0 && retryName != "":
			retryName = retryName[1:]
			next, name = retryNext, retryName
		default:
			return false
		}
	}
	return true
}
