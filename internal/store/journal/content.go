package journal

import (
	"errors"
	"hash"
	"hash/crc32"
	"hash/maphash"
	"io"
	"os"
	"sync"

	"agent-ls/internal/workspace"
)

// A turn's data file holds the contents that its steps refer to, one after the other. Contents are
// streamed in and out, so the size of a file does not decide how much memory the journal needs.

var errDamaged = errors.New("its copy in the undo journal is damaged")

// blob locates one content in a data file.
type blob struct {
	Offset int64  `json:"offset"`
	Size   int64  `json:"size"`
	CRC    uint32 `json:"crc32"`
}

// storedContent implements workspace.Stored.
type storedContent struct {
	dataPath string
	blob
}

// Open implements workspace.Stored.
func (c storedContent) Open() (io.ReadCloser, error) {
	file, err := os.Open(c.dataPath)
	if err != nil {
		return nil, errDamaged
	}
	return &checkedReader{file, io.NewSectionReader(file, c.Offset, c.Size), crc32.NewIEEE(), c.CRC}, nil
}

// checkedReader reads a blob, and returns errDamaged instead of io.EOF if the checksum is wrong.
type checkedReader struct {
	io.Closer
	section *io.SectionReader
	crc     hash.Hash32
	wantCRC uint32
}

func (r *checkedReader) Read(p []byte) (int, error) {
	n, err := r.section.Read(p)
	r.crc.Write(p[:n])
	if err != nil && (err != io.EOF || r.crc.Sum32() != r.wantCRC) {
		err = errDamaged
	}
	return n, err
}

// contentKey identifies a content within one process. It is never stored, so it can be a pair of
// hashes with random seeds, which cost a fifth of SHA-256.
type contentKey [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// dataWriter appends contents to a data file, and stores equal contents once. Only the holder of
// the turn's lock may have one. It is safe for concurrent use.
type dataWriter struct {
	mu    sync.Mutex
	file  *os.File
	size  int64
	blobs map[contentKey]blob
}

func openDataWriter(path string) (*dataWriter, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		file.Close()
		return nil, err
	}
	return &dataWriter{file: file, size: size, blobs: map[contentKey]blob{}}, nil
}

// addBytes adds content that is in memory, where a duplicate can be found without writing it.
func (w *dataWriter) addBytes(content []byte) (blob, error) {
	key := contentKey{maphash.Bytes(seeds[0], content), maphash.Bytes(seeds[1], content)}
	w.mu.Lock()
	defer w.mu.Unlock()
	if known, found := w.blobs[key]; found {
		return known, nil
	}
	_, err := w.file.WriteAt(content, w.size)
	return w.finish(key, blob{w.size, int64(len(content)), crc32.ChecksumIEEE(content)}, err)
}

// addFile streams a file's content into the data file, and returns node with Stored and Size set.
func (w *dataWriter) addFile(node workspace.Node, content io.Reader) (workspace.Node, error) {
	var first, second maphash.Hash
	first.SetSeed(seeds[0])
	second.SetSeed(seeds[1])
	crc := crc32.NewIEEE()
	w.mu.Lock()
	defer w.mu.Unlock()
	size, err := io.Copy(io.MultiWriter(io.NewOffsetWriter(w.file, w.size), &first, &second, crc), content)
	added, err := w.finish(contentKey{first.Sum64(), second.Sum64()}, blob{w.size, size, crc.Sum32()}, err)
	if err == nil {
		node.Stored, node.Size = storedContent{w.file.Name(), added}, added.Size
	}
	return node, err
}

// finish accepts the blob that was just written. If the write failed or the content is a
// duplicate, it frees the space again, so that one huge file does not leave the disk full.
func (w *dataWriter) finish(key contentKey, written blob, err error) (blob, error) {
	if known, found := w.blobs[key]; found || err != nil {
		_ = w.file.Truncate(w.size)
		return known, err
	}
	w.blobs[key] = written
	w.size += written.Size
	return written, nil
}

// addNode returns the stored form of a node, after adding its content if that is only in memory.
func (w *dataWriter) addNode(node workspace.Node) (storedNode, error) {
	if node.Loaded && node.Stored == nil {
		added, err := w.addBytes(node.Data)
		if err != nil {
			return storedNode{}, err
		}
		node.Stored = storedContent{w.file.Name(), added}
	}
	return referTo(node), nil
}

// referTo returns the stored form of a node whose content, if it is kept at all, is in the data file already.
func referTo(node workspace.Node) storedNode {
	if node.Kind == workspace.Absent {
		return storedNode{}
	}
	stored := storedNode{Kind: node.Kind, Mode: storeMode(node.Mode), InBuffer: node.InBuffer}
	if node.Kind == workspace.File && !node.Modified.IsZero() {
		stored.Modified = node.Modified.UnixNano()
	}
	if content, isStored := node.Stored.(storedContent); isStored {
		stored.Data = &content.blob
	} else if node.Kind == workspace.File {
		stored.Size = node.Size
	}
	return stored
}

func (w *dataWriter) sync() error { return w.file.Sync() }
func (w *dataWriter) close()      { _ = w.file.Close() }

// sameStored is Node.Same for two nodes from the journal. It reads neither if their checksums differ.
func sameStored(a, b workspace.Node) bool {
	first, isStored := a.Stored.(storedContent)
	second, isAlsoStored := b.Stored.(storedContent)
	if isStored && isAlsoStored && first.CRC != second.CRC {
		return false
	}
	return a.Same(b)
}
