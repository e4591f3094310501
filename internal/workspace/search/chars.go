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

// legacyChars holds the characters for the bytes from 0x80 up in a file that is not Unicode. They come from package
// text, so that search and file_read show the same text.
var legacyChars = sync.OnceValue(func() []rune {
	var raw []byte
	for b := utf8.RuneSelf; b <= 0xFF; b++ {
		raw = append(raw, byte(b))
	}
	decoded, _, _ := text.Decode(raw) // Decode fails only for binary data, which has control bytes.
	return []rune(decoded)
})

// decodeChar decodes one UTF-8 character, or else one byte as Windows-1252. Deciding byte by byte lets a file be
// searched without first reading all of it to learn its encoding.
func decodeChar(data []byte) (rune, int) {
	r, size := utf8.DecodeRune(data)
	if r == utf8.RuneError && size == 1 {
		r = legacyChars()[data[0]-utf8.RuneSelf]
	}
	return r, size
}

// legacyByte returns the non-ASCII Windows-1252 byte for r, if there is one.
func legacyByte(r rune) (byte, bool) {
	i := slices.Index(legacyChars(), r)
	return byte(utf8.RuneSelf + i), i >= 0
}

// excerpt returns a line as results show it: valid UTF-8 without CR. A long line is cut to MaxLineLength characters
// around the match, which ends at the byte offset matchEnd and has at least matchLength characters.
func excerpt(line []byte, matchEnd, matchLength int) string {
	start, end := 0, len(line)
	if len(line) > MaxLineLength {
		start = min(matchEnd, len(line))
		end = start
		room := MaxLineLength
		extendLeft := func(roomToKeep int) {
			for ; room > roomToKeep && start > 0; room-- {
				_, size := utf8.DecodeLastRune(line[:start])
				start -= size
			}
		}
		extendLeft(max(MaxLineLength-matchLength, 0) / 2)
		for ; room > 0 && end < len(line); room-- {
			_, size := utf8.DecodeRune(line[end:])
			end += size
		}
		extendLeft(0)
	}
	var shown strings.Builder
	shown.Grow(end - start)
	if start > 0 {
		shown.WriteString(CutMark)
	}
	for rest := line[start:end]; len(rest) > 0; {
		r, size := decodeChar(rest)
		shown.WriteRune(r)
		rest = rest[size:]
	}
	if end < len(line) {
		shown.WriteString(CutMark)
	}
	return strings.ReplaceAll(shown.String(), "\r", " ")
}
