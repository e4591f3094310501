package text

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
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
	// strayBase is the first of 256 private-use characters. They stand for the bytes of a damaged file that are not
	// valid UTF-8, so that those bytes survive an edit.
	strayBase = 0x10FF00
)

// windows1252Runes holds the characters for the bytes 80 to 9F. The five unassigned bytes map to the control
// characters with the same value, so that any file can be written back unchanged.
var windows1252Runes = [32]rune{
	'€', 0x81, '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', 0x8D, 'Ž', 0x8F,
	0x90, '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', 0x9D, 'ž', 'Ÿ',
}

// Format is how a file stores its text. The zero value is UTF-8 without a BOM.
type Format struct {
	charset charset
	bom     bool
}

// String returns the name of the format, for messages.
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
	if f.looksBinary(body) || f.isBrokenUTF16(body) {
		return "", Format{}, ErrBinary
	}
	if f.IsUTF8() {
		return string(body), f, nil
	}
	return string(f.decode(make([]byte, 0, len(body)), body)), f, nil
}

// Encode returns the bytes of a file with the text s. It fails if the format cannot hold one of the characters.
func (f Format) Encode(s string) ([]byte, error) {
	out := make([]byte, 0, len(s)+len(bom))
	if f.bom {
		out = append(out, bom...)
	}
	switch {
	case f.IsUTF8():
		return append(out, s...), nil
	case !utf8.ValidString(s):
		return nil, fmt.Errorf("the text is not valid UTF-8, so it cannot be saved as %s", f)
	case f.isUTF16():
		return f.utf16().NewEncoder().Bytes(append(out, s...))
	}
	for i, r := range s {
		b, inWindows1252 := toWindows1252(r)
		switch {
		case f.charset == damagedUTF8 && isStray(r):
			out = append(out, byte(r-strayBase))
		case f.charset == damagedUTF8:
			out = utf8.AppendRune(out, r)
		case inWindows1252:
			out = append(out, b)
		default:
			return nil, fmt.Errorf("line %d: %w", strings.Count(s[:i], "\n")+1, f.cannotEncode(r))
		}
	}
	return out, nil
}

// CheckInsert returns an error if newText cannot be written into a file of this format. If the encoding is not known
// for sure, only ASCII can be.
func (f Format) CheckInsert(newText string) error {
	if !f.IsLegacy() {
		return nil
	}
	for _, r := range newText {
		if _, ok := toWindows1252(r); !ok || r >= utf8.RuneSelf && f.charset != windows1252 {
			return f.cannotEncode(r)
		}
	}
	return nil
}

func (f Format) cannotEncode(r rune) error {
	cause := "which lacks that character"
	if f.charset != windows1252 {
		cause = "where only ASCII can be added safely"
	}
	const fix = "use ASCII or an escape, or convert the file to UTF-8"
	return fmt.Errorf("cannot encode %q (%U): the file is in %s, %s; %s", r, r, f, cause, fix)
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

// decode appends the text of src to dst.
func (f Format) decode(dst, src []byte) []byte {
	switch f.charset {
	case utf16LE, utf16BE:
		decoded, _ := f.utf16().NewDecoder().Bytes(src) // Invalid input becomes U+FFFD, and is never an error.
		return append(dst, decoded...)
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
			// A real character from the strayBase range is escaped too, or Encode would turn it into one byte.
			if r == utf8.RuneError && size == 1 || isStray(r) {
				r, size = strayBase+rune(src[0]), 1
			}
			dst, src = utf8.AppendRune(dst, r), src[size:]
		}
	default:
		dst = append(dst, src...)
	}
	return dst
}

func (f Format) utf16() encoding.Encoding {
	return unicode.UTF16(unicode.Endianness(f.charset == utf16LE), unicode.IgnoreBOM)
}

// isBrokenUTF16 reports whether UTF-16 text has an odd length or an unpaired surrogate, which decoding would lose.
func (f Format) isBrokenUTF16(body []byte) bool {
	if !f.isUTF16() {
		return false
	}
	encoded, err := f.utf16().NewEncoder().Bytes(f.decode(nil, body))
	return err != nil || !bytes.Equal(encoded, body)
}

func isStray(r rune) bool { return r >= strayBase+utf8.RuneSelf }

func toWindows1252(r rune) (byte, bool) {
	if r < 0x80 || 0xA0 <= r && r <= 0xFF {
		return byte(r & 0xFF), true
	}
	i := slices.Index(windows1252Runes[:], r)
	return byte((0x80 + i) & 0xFF), i >= 0
}
