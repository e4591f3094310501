package search

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"agent-ls/internal/text"
)

const utf8BOM = "\uFEFF"

func isUTF16(start []byte) bool {
	return bytes.HasPrefix(start, []byte("\xFF\xFE")) || bytes.HasPrefix(start, []byte("\xFE\xFF"))
}

// legacyChars are what package text reads for the bytes from 0x80 up in a file that is not
// Unicode: Windows-1252, and so Latin-1.
var legacyChars = sync.OnceValue(func() []rune {
	var raw []byte
	for b := utf8.RuneSelf; b <= 0xFF; b++ {
		raw = append(raw, byte(b))
	}
	decoded, _, _ := text.Decode(raw) // without control bytes it is not binary
	return []rune(decoded)
})

// decodeChar reads UTF-8, and any byte that is not part of it as a legacy character. Deciding byte
// by byte lets a file be searched without first reading all of it to learn its encoding.
func decodeChar(data []byte) (rune, int) {
	r, size := utf8.DecodeRune(data)
	if r == utf8.RuneError && size == 1 {
		r = legacyChars()[data[0]-utf8.RuneSelf]
	}
	return r, size
}

// legacyByte returns the single byte, outside ASCII, that decodeChar also reads as r.
func legacyByte(r rune) (byte, bool) {
	i := slices.Index(legacyChars(), r)
	return byte(utf8.RuneSelf + i), i >= 0
}

// excerpt returns a line as it is shown. A long one is cut around the match that ends at the byte
// matchEnd and has at least matchLength characters.
func excerpt(line []byte, matchEnd, matchLength int) string {
	start, end := 0, len(line)
	if len(line) > MaxLineLength {
		start = min(matchEnd, len(line))
		end = start
		room := MaxLineLength
		back := func(keep int) {
			for ; room > keep && start > 0; room-- {
				_, size := utf8.DecodeLastRune(line[:start])
				start -= size
			}
		}
		back(max(MaxLineLength-matchLength, 0) / 2)
		for ; room > 0 && end < len(line); room-- {
			_, size := utf8.DecodeRune(line[end:])
			end += size
		}
		back(0)
	}
	var shown strings.Builder
	shown.Grow(end - start)
	if start > 0 {
		shown.WriteString(CutMark)
	}
	for rest := line[start:end]; len(rest) > 0; {
		r, size := decodeChar(rest)
		if rest = rest[size:]; r == '\r' {
			r = ' '
		}
		shown.WriteRune(r)
	}
	if end < len(line) {
		shown.WriteString(CutMark)
	}
	return shown.String()
}
