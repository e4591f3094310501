package text

import (
	"bufio"
	"errors"
	"io"
	"unicode/utf8"
)

// blockSize covers sniffSize after any BOM.
const blockSize = sniffSize + utf8.UTFMax*2

// NewReader streams the text of a file too large to load, or returns ErrBinary.
// It gives what Decode would, unless the file's encoding looks different after
// the first block that is not ASCII.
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
	} else if _, exact := format.decode(nil, body); !exact {
		return nil, ErrBinary
	}
	if format.looksBinary(body) {
		return nil, ErrBinary
	}
	_, afterBOM := cutBOM(head)
	_, err = d.source.Discard(len(head) - len(afterBOM))
	return d, err
}

type decoder struct {
	source  *bufio.Reader
	format  Format
	decided bool
	block   []byte
	unread  []byte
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
	var raw []byte
	if raw, d.err = d.source.Peek(blockSize); d.err == nil {
		raw = d.format.wholeCharacters(raw)
	}
	if !d.decided && !isASCII(raw) {
		d.format.charset, d.decided = guessCharset(raw, false), true
	}
	format := d.format
	if format.IsUTF8() && !utf8.Valid(raw) {
		format.charset = damagedUTF8
	}
	d.block, _ = format.decode(d.block[:0], raw)
	d.unread = d.block
	_, _ = d.source.Discard(len(raw)) // Peeked bytes can always be discarded.
}

// wholeCharacters drops a character that the end of a full block cuts in two.
func (f Format) wholeCharacters(block []byte) []byte {
	end := len(block)
	if f.isUTF16() {
		if unit := f.codeUnit(block[end-2:]); 0xD800 <= unit && unit < 0xDC00 {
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
