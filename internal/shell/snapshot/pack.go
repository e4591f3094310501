package snapshot

import (
	"fmt"
	"os"
)

// pack is a scratch file that holds copies one after another.
type pack struct {
	dir  string
	file *os.File
	size int64
}

// extent is a place in the pack.
type extent struct{ offset, size int64 }

func (p *pack) add(data []byte) (_ extent, err error) {
	if p.file == nil {
		if err = os.MkdirAll(p.dir, 0o700); err == nil {
			p.file, err = createScratch(p.dir)
		}
		if err != nil {
			return extent{}, fmt.Errorf("make a scratch file: %w", err)
		}
	}
	at := extent{p.size, int64(len(data))}
	if _, err := p.file.WriteAt(data, at.offset); err != nil {
		return extent{}, err
	}
	p.size += at.size
	return at, nil
}

func (p *pack) read(at extent) ([]byte, error) {
	data := make([]byte, at.size)
	_, err := p.file.ReadAt(data, at.offset)
	return data, err
}

// move copies an extent to a lower offset.
func (p *pack) move(at extent, offset int64) error {
	data, err := p.read(at)
	if err == nil {
		_, err = p.file.WriteAt(data, offset)
	}
	return err
}

func (p *pack) truncate(size int64) error {
	p.size = size
	return p.file.Truncate(size)
}

func (p *pack) close() error {
	file := p.file
	if p.file, p.size = nil, 0; file == nil {
		return nil
	}
	return file.Close()
}
