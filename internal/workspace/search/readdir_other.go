//go:build !linux

package search

import (
	"context"
	"errors"
	"io"
	"io/fs"
)

// read returns the folder's entries in no order.
func (d *dir) read(ctx context.Context) ([]dirent, error) {
	f, err := d.reopen()
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var entries []dirent
	for ctx.Err() == nil {
		some, err := f.ReadDir(1024)
		for _, entry := range some {
			entries = append(entries, dirent{entry.Name(), typeOf(entry.Type())})
		}
		if errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, ctx.Err()
}

func typeOf(mode fs.FileMode) Type {
	switch {
	case mode.IsRegular():
		return TypeFile
	case mode.IsDir():
		return TypeDirectory
	case mode&fs.ModeSymlink != 0:
		return TypeSymlink
	}
	return TypeOther
}
