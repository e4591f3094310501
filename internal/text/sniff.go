package text

import (
	"bytes"
	"unicode/utf8"
)

// sniffSize is how much of a file decides whether it is binary.
const sniffSize = 32 << 10

// looksBinary finds a NUL, or too many control bytes in what is not Unicode either.
func (f Format) looksBinary(body []byte) bool {
	head := body[:min(len(body), sniffSize)]
	if f.isUTF16() {
		for ; len(head) >= 2; head = head[2:] {
			if f.codeUnit(head) == 0 {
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

// guessCharset tells the encodings that extend ASCII apart.
func guessCharset(body []byte, hasBOM bool) charset {
	if utf8.Valid(body) {
		return plainUTF8
	}
	good, bad := 0, 0
	for rest := body; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if size > 1 {
			good++
		} else if r == utf8.RuneError {
			bad++
		}
		rest = rest[size:]
	}
	switch {
	case hasBOM || good >= bad:
		return damagedUTF8
	case looksWestern(body):
		return windows1252
	}
	return unknownCharset
}

// looksWestern reports whether high bytes stand alone or within ASCII words, as
// accents do. Other scripts come in runs.
func looksWestern(body []byte) bool {
	western, other := 0, 0
	for start := 0; start < len(body); start++ {
		end, rare := start, false
		for ; end < len(body) && body[end] >= utf8.RuneSelf; end++ {
			// These start Shift-JIS characters, and Western text seldom has them.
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

func isASCII(b []byte) bool {
	for _, c := range b {
		if c >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
