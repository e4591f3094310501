package snapshot

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"time"

	"agent-ls/internal/workspace/search"
)

// How long a file's timestamps may fail to show a second write: a few ticks of the kernel's clock,
// or two seconds and a tick on file systems that store only whole seconds.
const (
	fineTick   = 50 * time.Millisecond
	coarseTick = 2*time.Second + fineTick
)

// clockLag is how far the clock that stamps files may be behind ours.
const clockLag = 10 * time.Millisecond

// state is what a scan found, by absolute path.
type state struct {
	started time.Time
	tops    map[string]bool
	records map[string]*record
}

type record struct {
	info search.Info
	// tree is where the entry was found, and path its path there.
	tree *search.Tree
	path string
	// ignored entries have no copy, and nothing is known of what is in an opaque folder.
	ignored, opaque bool
	// stored says that copy holds a file's contents or a link's target.
	stored bool
	copy   extent
	// racy says that it changed so shortly before it was read that another change might not show.
	racy bool
	// sameIn is the number of the last scan that saw no sign of a change here.
	sameIn int
}

func (r *record) kind() Kind {
	switch {
	case r == nil:
		return Absent
	case r.info.Type == search.TypeFile:
		return File
	case r.info.Type == search.TypeSymlink:
		return Link
	case r.info.Type == search.TypeDirectory:
		return Dir
	}
	return Absent
}

func (r *record) hasData() bool { return r.kind() == File || r.kind() == Link }

// mayChangeUnseen reports whether the entry could be written after a given time and keep its timestamps.
func mayChangeUnseen(info search.Info, after time.Time) bool {
	tick := fineTick
	if info.Changed%int64(time.Second) == 0 {
		tick = coarseTick
	}
	return time.Unix(0, info.Changed).Add(tick).After(after)
}

func isGone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, search.ErrNotDirectory)
}

// readData returns a link's target, or a file's contents if it has not grown past limit.
func readData(it *search.Item, info search.Info, limit int64) ([]byte, error) {
	if info.Type == search.TypeSymlink {
		target, err := it.Readlink()
		return []byte(target), err
	}
	file, err := it.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := bytes.NewBuffer(make([]byte, 0, min(info.Size, limit)+bytes.MinRead))
	n, err := data.ReadFrom(io.LimitReader(file, limit+1))
	if n > limit {
		return nil, errors.New("the file is too large")
	}
	return data.Bytes(), err
}

// visit reaches the entry again, without following a link.
func (r *record) visit(do func(*search.Item) error) (err error) {
	tree := search.Tree{Dir: r.tree.Dir, Start: r.path, Hidden: r.tree.Hidden}
	if visitErr := search.Visit(tree, func(it *search.Item) { err = do(it) }); visitErr != nil {
		return visitErr
	}
	return err
}

func (r *record) read(limit int64) (data []byte, err error) {
	err = r.visit(func(it *search.Item) error {
		data, err = readData(it, r.info, limit)
		return err
	})
	return data, err
}
