package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Cut returns the longest prefix of s that has at most limit bytes and does not
// end within a character.
func Cut(s string, limit int) string {
	return s[:runeStart(s, max(0, min(limit, len(s))))]
}

// Shorten puts s on one line, and cuts it to at most limit bytes and an ellipsis.
func Shorten(s string, limit int) string {
	s = strings.Join(strings.Fields(s), " ")
	if len(s) > limit {
		return Cut(s, limit) + "…"
	}
	return s
}

// runeStart moves an offset that is within a valid character to its start.
func runeStart(s string, offset int) int {
	if offset == len(s) || utf8.RuneStart(s[offset]) {
		return offset
	}
	for i := offset - 1; i >= 0 && i > offset-utf8.UTFMax; i-- {
		if _, size := utf8.DecodeRuneInString(s[i:]); i+size > offset {
			return i
		}
	}
	return offset
}

// Printable makes s harmless for a terminal. Control characters other than LF
// and tab, invalid bytes and bidirectional overrides become escapes such as
// \x1b and \u202e, and CRLF becomes LF.
func Printable(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '\n' || r == '\t':
			out.WriteByte(s[0])
		case strings.HasPrefix(s, "\r\n"):
		case size == 1 && (r == utf8.RuneError || unicode.IsControl(r)):
			fmt.Fprintf(&out, `\x%02x`, s[0])
		case unicode.IsControl(r) || 0x202A <= r && r <= 0x202E || 0x2066 <= r && r <= 0x2069:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}
