package text

import (
	"crypto/sha256"
	"strings"
)

// EOL returns the prevailing line end of s: "\r\n" or, by default, "\n".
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

// Sum is a text's fingerprint. It is the same in every process.
type Sum = [sha256.Size]byte

// Fingerprint is equal for texts that differ only in a BOM, in line ends or in
// a final newline.
func Fingerprint(s string) Sum {
	s = trimEOL(strings.TrimPrefix(s, bom))
	hash := sha256.New()
	block := make([]byte, 0, min(len(s), blockSize))
	for s != "" {
		part := s[:min(len(s), cap(block)-len(block))]
		if cr := strings.IndexByte(part, '\r'); cr >= 0 {
			part = part[:cr+1]
		}
		s = s[len(part):]
		if strings.HasPrefix(s, "\n") {
			part = strings.TrimSuffix(part, "\r")
		}
		if block = append(block, part...); len(block) == cap(block) || s == "" {
			hash.Write(block)
			block = block[:0]
		}
	}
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

// lineEnd returns where the line after the one that holds offset begins.
func lineEnd(s string, offset int) int {
	if i := strings.IndexByte(s[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(s)
}

// atLineStart reports whether offset is the start of s or follows a line end.
func atLineStart(s string, offset int) bool { return offset == 0 || s[offset-1] == '\n' }
