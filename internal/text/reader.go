package text

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"
)

// blockSize is how much is decoded at a time. It leaves sniffSize bytes after any BOM.
const blockSize = sniffSize + utf8.UTFMax*2

// NewReader streams the text of a file that is too large to load, or returns ErrBinary. It gives the same text as
// Decode, except that it guesses the encoding from the first block that is not ASCII.
func NewReader(r io.Reader) (io.Reader, error) {
	d := &decoder{source: bufio.NewReaderSize(r, blockSize)}
	head, err := d.source.Peek(blockSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	format, body := cutBOM(head)
	d.format, d.decided = format, format.bom
	if err == nil {
		body = format.wholeCharacters(body)
	}
	if !format.isUTF16() {
		format.charset = guessCharset(body, format.bom)
	}
	if format.looksBinary(body) || format.isBrokenUTF16(body) {
		return nil, ErrBinary
	}
	_, afterBOM := cutBOM(head)
	_, err = d.source.Discard(len(head) - len(afterBOM))
	return d, err
}

type decoder struct {
	source  *bufio.Reader
	format  Format
	decided bool   // the encoding is known, from a BOM or from a block that was not ASCII
	block   []byte // the latest decoded block
	unread  []byte // the end of block that Read has not yet returned
	err     error
}

func (d *decoder) Read(p []byte) (int, error) {
	for len(d.unread) == 0 {
		if d.err != nil {
			return 0, d.err
		}
		d.fill()
	}
	n := copy(p, d.unread)
	d.unread = d.unread[n:]
	return n, nil
}

func (d *decoder) fill() {
	raw, err := d.source.Peek(blockSize)
	d.err = err
	if err == nil {
		raw = d.format.wholeCharacters(raw)
	}
	if !d.decided && bytes.ContainsFunc(raw, func(r rune) bool { return r >= utf8.RuneSelf }) {
		d.format.charset, d.decided = guessCharset(raw, false), true
	}
	format := d.format
	if format.IsUTF8() && !utf8.Valid(raw) {
		format.charset = damagedUTF8
	}
	d.block = format.decode(d.block[:0], raw)
	d.unread = d.block
	_, _ = d.source.Discard(len(raw)) // Peeked bytes can always be discarded.
}

// wholeCharacters drops a character that the end of a full block cuts in two.
func (f Format) wholeCharacters(block []byte) []byte {
	end := len(block)
	if f.isUTF16() {
		highByte := block[end-1]
		if f.charset == utf16BE {
			highByte = block[end-2]
		}
		if 0xD8 <= highByte && highByte < 0xDC { // the first half of a surrogate pair
			end -= 2
		}
		return block[:end]
	}
	for i := end - 1; i > end-utf8.UTFMax; i-- {
		if utf8.RuneStart(block[i]) && !utf8.FullRune(block[i:]) {
			return block[:i]
		}
	}
	return block
}
