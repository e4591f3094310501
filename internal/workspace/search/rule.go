package search

import (
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

// rule is one line of an ignore file, translated into a doublestar glob. The translation is needed because git
// matches bytes rather than characters, has no braces, and knows classes such as [[:digit:]].
type rule struct {
	glob     string
	literal  string // text that every match contains, which is far cheaper to test than the glob
	negated  bool
	dirOnly  bool
	anchored bool // the glob applies to the whole path, not only to its last name
}

// parseRule reports false for a blank line, a comment, and a malformed pattern, which git never matches.
func parseRule(line string, foldCase bool) (r rule, ok bool) {
	line = trimUnescapedSpaces(string(trimLineEnd([]byte(line))))
	if strings.HasPrefix(line, "#") {
		return r, false
	}
	line, r.negated = strings.CutPrefix(line, "!")
	line, r.dirOnly = strings.CutSuffix(line, "/")
	r.anchored = strings.Contains(line, "/")
	r.glob = toDoublestar(strings.TrimPrefix(line, "/"), foldCase)
	if strings.HasSuffix(r.glob, "/**") {
		r.glob += "/*" // In git, "a/**" matches what is inside a, but not a itself.
	}
	plain := strings.TrimLeft(r.glob, "*/")
	r.literal = strings.TrimSuffix(plain[:strings.IndexAny(plain+"*", `*?[\`)], "/")
	return r, r.glob != "" && !strings.HasSuffix(r.glob, "/")
}

func trimUnescapedSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && trimmed != line {
		return line[:len(trimmed)+1]
	}
	return trimmed
}

// toDoublestar translates a git pattern, and returns "" if it is malformed. The result matches paths that have
// been through matchForm.
func toDoublestar(pattern string, foldCase bool) string {
	var glob strings.Builder
	for pattern != "" {
		part, rest := pattern[:1], pattern[1:]
		switch part {
		case "*":
			rest = strings.TrimLeft(rest, "*")
			part = pattern[:min(len(pattern)-len(rest), len("**"))]
		case "?":
		case "[":
			part, rest = translateSet(rest, foldCase)
		case `\`:
			if rest == "" {
				return ""
			}
			part, rest = rest[:1], rest[1:]
			fallthrough
		default:
			part = matchForm(part, foldCase)
			if strings.Contains(`*?[{}\`, part) {
				part = `\` + part
			}
		}
		if part == "" {
			return ""
		}
		glob.WriteString(part)
		pattern = rest
	}
	return glob.String()
}

// matchForm turns each byte of s into one character, so that doublestar's "?" matches one byte as git's does.
// With foldCase it also puts ASCII letters in lower case.
func matchForm(s string, foldCase bool) string {
	if !foldCase && !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return s
	}
	form := make([]byte, 0, len(s))
	for _, c := range []byte(s) {
		if foldCase && 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		form = utf8.AppendRune(form, rune(c))
	}
	return string(form)
}

// translateSet reads a bracket expression from just after its "[", and writes it out as a plain list of its
// members. The list is "" if the expression is malformed or can match nothing.
func translateSet(s string, foldCase bool) (list, rest string) {
	negated := strings.HasPrefix(s, "!") || strings.HasPrefix(s, "^")
	if negated {
		s = s[1:]
	}
	var members []byte
	rangeStart := -1 // the previous member, if a "-" after it would make a range
	for first := true; s != "" && (first || s[0] != ']'); first = false {
		inner, after, closed := strings.Cut(s, "]")
		if closed && len(inner) > 2 && strings.HasPrefix(inner, "[:") && strings.HasSuffix(inner, ":") {
			class := posixClass(inner[2 : len(inner)-1])
			if class == "" {
				return "", ""
			}
			members, s, rangeStart = append(members, class...), after, -1
			continue
		}
		isRange := rangeStart >= 0 && len(s) > 1 && s[0] == '-' && s[1] != ']'
		if isRange {
			s = s[1:]
		}
		s = strings.TrimPrefix(s, `\`)
		if s == "" {
			break
		}
		if isRange {
			for c := rangeStart; c <= int(s[0]); c++ {
				members = append(members, byte(c))
			}
			rangeStart = -1
		} else {
			members, rangeStart = append(members, s[0]), int(s[0])
		}
		s = s[1:]
	}
	// In git a set never matches a slash, while in doublestar it can.
	list = strings.ReplaceAll(matchForm(string(members), foldCase), "/", "")
	if s == "" || list == "" && !negated {
		return "", ""
	}
	list = setEscaper.Replace(list)
	if negated {
		list = "!/" + list
	}
	return "[" + list + "]", s[1:]
}

var setEscaper = strings.NewReplacer(`\`, `\\`, "]", `\]`, "-", `\-`, "!", `\!`, "^", `\^`)

// posixClass returns the members of a class such as "digit", or "" if there is no such class.
func posixClass(name string) string {
	ranges := map[string]string{ // pairs of a first and a last byte
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "\t\t  ", "cntrl": "\x00\x1f\x7f\x7f",
		"digit": "09", "graph": "!~", "lower": "az", "print": " ~",
		"punct": "!/:@[`{~", "space": "\t\n\r\r  ", "upper": "AZ", "xdigit": "09AFaf",
	}[name]
	var members []byte
	for ; ranges != ""; ranges = ranges[2:] {
		for c := ranges[0]; c <= ranges[1]; c++ {
			members = append(members, c)
		}
	}
	return string(members)
}

// matches takes a path and its last name, both in matchForm.
func (r *rule) matches(path, name string, isDir bool) bool {
	if !r.anchored {
		path = name
	}
	return (isDir || !r.dirOnly) && strings.Contains(path, r.literal) && doublestar.MatchUnvalidated(r.glob, path)
}
