package search

import (
	"bytes"
	"context"
	"encoding/binary"
	"sync"

	"golang.org/x/sys/unix"
)

// The kernel returns a series of linux_dirent64 records. These are the offsets of a record's fields.
const lengthOffset, typeOffset, nameOffset = 16, 18, 19

var direntBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// read returns the folder's entries in no particular order. Call it once for each dir: it reads the descriptor to
// its end, so a second call finds nothing. It calls getdents itself, because os.File.ReadDir makes finding files a third slower.
func (d *dir) read(ctx context.Context) ([]dirent, error) {
	buf := direntBuffers.Get().(*[32 << 10]byte)
	defer direntBuffers.Put(buf)
	var entries []dirent
	for ctx.Err() == nil {
		n, err := retry(func() (int, error) { return unix.Getdents(d.fd, buf[:]) })
		if n <= 0 { // The end of the folder, or an error.
			return entries, err
		}
		for rest := buf[:n]; len(rest) > 0; rest = rest[binary.NativeEndian.Uint16(rest[lengthOffset:]):] {
			name := rest[nameOffset:]
			name = name[:bytes.IndexByte(name, 0)]
			if string(name) == "." || string(name) == ".." {
				continue
			}
			entry := dirent{string(name), TypeOther}
			switch rest[typeOffset] {
			case unix.DT_REG:
				entry.typ = TypeFile
			case unix.DT_DIR:
				entry.typ = TypeDirectory
			case unix.DT_LNK:
				entry.typ = TypeSymlink
			case unix.DT_UNKNOWN:
				if info, err := d.stat(entry.name); err == nil {
					entry.typ = info.Type
				}
			}
			entries = append(entries, entry)
		}
	}
	return nil, ctx.Err()
}
