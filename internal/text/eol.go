package text

import (
	"bufio"
	"crypto/sha256"
	"strings"
)

// EOL returns the most common line ending in s: "\r\n" or, by default, "\n".
func EOL(s string) string {
	if strings.IndexByte(s, '\r') >= 0 && 2*strings.Count(s, "\r\n") > strings.Count(s, "\n") {
		return "\r\n"
	}
	return "\n"
}

// WithEOL turns every LF and CRLF of s into eol. A lone CR stays.
func WithEOL(s, eol string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\n", eol)
}

// WithLF turns every line end of s into LF, a lone CR too.
func WithLF(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}

// Sum is a text's fingerprint. It is the same in every process.
type Sum = [sha256.Size]byte

// Fingerprint hashes a text. Texts that differ only in a BOM, in line endings or in a final newline get the same sum.
func Fingerprint(s string) Sum {
	s = trimEOL(strings.TrimPrefix(s, bom))
	hash := sha256.New()
	w := bufio.NewWriter(hash) // avoids copying the whole text; writing to a hash never fails
	for cr := strings.IndexByte(s, '\r'); cr >= 0; cr = strings.IndexByte(s, '\r') {
		part := s[:cr+1]
		s = s[cr+1:]
		if strings.HasPrefix(s, "\n") {
			part = part[:cr]
		}
		_, _ = w.WriteString(part)
	}
	_, _ = w.WriteString(s)
	_ = w.Flush()
	return Sum(hash.Sum(nil))
}

// trimEOL drops one final LF or CRLF.
func trimEOL(s string) string {
	if rest, ok := strings.CutSuffix(s, "\n"); ok {
		return strings.TrimSuffix(rest, "\r")
	}
	return s
}

// lineStart returns where the line that holds offset begins.
func lineStart(s string, offset int) int { return strings.LastIndexByte(s[:offset], '\n') + 1 }

// lineEnd returns the offset just after the line that holds offset, including its newline.
func lineEnd(s string, offset int) int {
	if i := strings.IndexByte(s[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(s)
}

// atLineStart reports whether offset is the start of s or follows a line end.
func atLineStart(s string, offset int) bool { return offset == 0 || s[offset-1] == '\n' }
