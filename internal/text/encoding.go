// Package text holds what agent-ls knows about plain text: encodings, line
// ends, diffs, merges, search-and-replace edits and editor buffers. All offsets
// are in bytes.
package text

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// ErrBinary says that a file's bytes are not text.
var ErrBinary = errors.New("the file is binary, not text")

type charset uint8

const (
	plainUTF8 charset = iota
	utf16LE
	utf16BE
	windows1252
	unknownCharset // such as GBK or Shift-JIS; shown byte by byte as Windows-1252
	damagedUTF8    // UTF-8 with stray bytes, each shown as strayBase plus its value
)

const (
	bom = "\uFEFF"
	// strayBase is the start of the last private-use block.
	strayBase = 0x10FF00
)

// windows1252Runes holds bytes 80 to 9F. The five unassigned ones keep their value.
var windows1252Runes = [32]rune{
	'€', 0x81, '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', 0x8D, 'Ž', 0x8F,
	0x90, '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', 0x9D, 'ž', 'Ÿ',
}

// Format is how a file stores its text. The zero value is UTF-8 without a BOM.
type Format struct {
	charset charset
	bom     bool
}

// String names the format for a person.
func (f Format) String() string {
	switch f.charset {
	case utf16LE:
		return "UTF-16LE"
	case utf16BE:
		return "UTF-16BE"
	case windows1252:
		return "Windows-1252"
	case unknownCharset:
		return "an unknown legacy encoding"
	case damagedUTF8:
		return "UTF-8 with invalid bytes"
	default:
		if f.bom {
			return "UTF-8 with BOM"
		}
		return "UTF-8"
	}
}

// IsUTF8 reports whether the file is valid UTF-8, with or without a BOM.
func (f Format) IsUTF8() bool { return f.charset == plainUTF8 }

// IsLegacy reports whether the file's bytes are not valid Unicode text.
func (f Format) IsLegacy() bool { return f.charset >= windows1252 }

// Decode returns a file's text, always valid UTF-8 and without its BOM, and the
// format whose Encode gives the same bytes back. Its only error is ErrBinary.
func Decode(raw []byte) (string, Format, error) {
	f, body := cutBOM(raw)
	if !f.isUTF16() {
		f.charset = guessCharset(body, f.bom)
	}
	if f.looksBinary(body) {
		return "", Format{}, ErrBinary
	}
	if f.IsUTF8() {
		return string(body), f, nil
	}
	decoded, exact := f.decode(make([]byte, 0, len(body)), body)
	if !exact {
		return "", Format{}, ErrBinary
	}
	return string(decoded), f, nil
}

// Encode returns the bytes of a file with the text s. It refuses a character
// that the format lacks.
func (f Format) Encode(s string) ([]byte, error) {
	out := make([]byte, 0, len(s)+len(bom))
	if f.bom {
		out, _ = f.appendRune(out, '\uFEFF')
	}
	if f.IsUTF8() {
		return append(out, s...), nil
	}
	if !utf8.ValidString(s) {
		return nil, fmt.Errorf("the text is not valid UTF-8, so it cannot be saved as %s", f)
	}
	for i, r := range s {
		var ok bool
		if out, ok = f.appendRune(out, r); !ok {
			return nil, fmt.Errorf("line %d: %w", strings.Count(s[:i], "\n")+1, f.refuse(r))
		}
	}
	return out, nil
}

// CheckInsert refuses new text that cannot be written into a file of this
// format. Where the encoding is not known for sure, that is all but ASCII.
func (f Format) CheckInsert(newText string) error {
	if !f.IsLegacy() {
		return nil
	}
	for _, r := range newText {
		if _, ok := toWindows1252(r); !ok || r >= utf8.RuneSelf && f.charset != windows1252 {
			return f.refuse(r)
		}
	}
	return nil
}

func (f Format) refuse(r rune) error {
	cause := "which lacks that character"
	if f.charset != windows1252 {
		cause = "where only ASCII can be added safely"
	}
	return fmt.Errorf("cannot encode %q (%U): the file is in %s, %s; use ASCII or an escape, or convert the file to UTF-8", r, r, f, cause)
}

func (f Format) isUTF16() bool { return f.charset == utf16LE || f.charset == utf16BE }

func cutBOM(raw []byte) (Format, []byte) {
	switch {
	case bytes.HasPrefix(raw, []byte(bom)):
		return Format{plainUTF8, true}, raw[len(bom):]
	case bytes.HasPrefix(raw, []byte("\xFF\xFE")):
		return Format{utf16LE, true}, raw[2:]
	case bytes.HasPrefix(raw, []byte("\xFE\xFF")):
		return Format{utf16BE, true}, raw[2:]
	}
	return Format{}, raw
}

// decode appends the text of src to dst. Only broken UTF-16 is not exact.
func (f Format) decode(dst, src []byte) (text []byte, exact bool) {
	switch f.charset {
	case utf16LE, utf16BE:
		return f.decodeUTF16(dst, src)
	case windows1252, unknownCharset:
		for _, b := range src {
			r := rune(b)
			if 0x80 <= b && b < 0xA0 {
				r = windows1252Runes[b-0x80]
			}
			dst = utf8.AppendRune(dst, r)
		}
	case damagedUTF8:
		for len(src) > 0 {
			r, size := utf8.DecodeRune(src)
			// A real character of the stray block is escaped too, or Encode would shrink it.
			if r == utf8.RuneError && size == 1 || isStray(r) {
				r, size = strayBase+rune(src[0]), 1
			}
			dst, src = utf8.AppendRune(dst, r), src[size:]
		}
	default:
		dst = append(dst, src...)
	}
	return dst, true
}

func (f Format) decodeUTF16(dst, src []byte) (text []byte, exact bool) {
	exact = len(src)%2 == 0
	for ; len(src) >= 2; src = src[2:] {
		r := f.codeUnit(src)
		if utf16.IsSurrogate(r) && len(src) >= 4 {
			if pair := utf16.DecodeRune(r, f.codeUnit(src[2:])); pair != utf8.RuneError {
				r, src = pair, src[2:]
			}
		}
		exact = exact && !utf16.IsSurrogate(r)
		dst = utf8.AppendRune(dst, r)
	}
	return dst, exact
}

func (f Format) codeUnit(b []byte) rune {
	if f.charset == utf16BE {
		return rune(binary.BigEndian.Uint16(b))
	}
	return rune(binary.LittleEndian.Uint16(b))
}

func (f Format) appendRune(dst []byte, r rune) ([]byte, bool) {
	switch {
	case f.isUTF16():
		var units [2]uint16
		for _, unit := range utf16.AppendRune(units[:0], r) {
			if f.charset == utf16BE {
				dst = binary.BigEndian.AppendUint16(dst, unit)
			} else {
				dst = binary.LittleEndian.AppendUint16(dst, unit)
			}
		}
		return dst, true
	case f.charset == windows1252 || f.charset == unknownCharset:
		b, ok := toWindows1252(r)
		return append(dst, b), ok
	case f.charset == damagedUTF8 && isStray(r):
		return append(dst, byte(r&0xFF)), true
	}
	return utf8.AppendRune(dst, r), true
}

func isStray(r rune) bool { return r >= strayBase+utf8.RuneSelf }

func toWindows1252(r rune) (byte, bool) {
	if r < 0x80 || 0xA0 <= r && r <= 0xFF {
		return byte(r & 0xFF), true
	}
	i := slices.Index(windows1252Runes[:], r)
	return byte((0x80 + i) & 0xFF), i >= 0
}
