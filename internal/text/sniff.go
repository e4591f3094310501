package text

import (
	"bytes"
	"unicode/utf8"
)

// sniffSize is how much of a file decides whether it is binary.
const sniffSize = 32 << 10

// looksBinary reports whether the start of a file has a NUL or, if the file is not Unicode, more than 4% control
// bytes.
func (f Format) looksBinary(body []byte) bool {
	head := body[:min(len(body), sniffSize)]
	if f.isUTF16() {
		for ; len(head) >= 2; head = head[2:] {
			if head[0] == 0 && head[1] == 0 {
				return true
			}
		}
		return false
	}
	if bytes.IndexByte(head, 0) >= 0 {
		return true
	}
	if f.IsUTF8() {
		return false
	}
	const escape, dosEOF = 0x1B, 0x1A
	controls := 0
	for _, b := range head {
		if b < '\a' || '\r' < b && b < ' ' && b != escape && b != dosEOF {
			controls++
		}
	}
	return controls*25 > len(head)
}

// guessCharset chooses among the encodings that extend ASCII.
func guessCharset(body []byte, hasBOM bool) charset {
	if utf8.Valid(body) {
		return plainUTF8
	}
	validChars, invalidBytes := 0, 0
	for rest := body; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if size > 1 {
			validChars++
		} else if r == utf8.RuneError {
			invalidBytes++
		}
		rest = rest[size:]
	}
	switch {
	case hasBOM || validChars >= invalidBytes:
		return damagedUTF8
	case looksWestern(body):
		return windows1252
	}
	return unknownCharset
}

// looksWestern reports whether most non-ASCII bytes stand alone or inside ASCII words, as accented letters do. In
// other scripts they come in long runs.
func looksWestern(body []byte) bool {
	western, other := 0, 0
	for start := 0; start < len(body); start++ {
		end, rare := start, false
		for ; end < len(body) && body[end] >= utf8.RuneSelf; end++ {
			// These bytes start Shift-JIS characters, and Western text seldom has them.
			rare = rare || 0x81 <= body[end] && body[end] <= 0x90 && body[end] != 0x85
		}
		inWord := start > 0 && isLetter(body[start-1]) || end < len(body) && isLetter(body[end])
		if run := end - start; !rare && (run == 1 || run <= 3 && inWord) {
			western += run
		} else {
			other += run
		}
		start = end
	}
	return western >= 3*other
}

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }
