//go:build !unix

package search

import (
	"io"
	"io/fs"
	"os"
)

// dir is an open folder. Its methods take one name, never a path. An os.Root follows symlinks that stay inside it, so
// each method checks that what it opened is the entry that Lstat saw.
type dir struct{ root *os.Root }

func openTop(path string) (*dir, error) {
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	return &dir{root}, nil
}

func (d *dir) close() { d.root.Close() }

func (d *dir) reopen() (*os.File, error) { return d.root.Open(".") }

func (d *dir) readlink(name string) (string, error) { return d.root.Readlink(name) }

func (d *dir) openDir(name string) (*dir, error) {
	named, err := d.root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !named.IsDir() {
		return nil, ErrNotDirectory
	}
	root, err := d.root.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := root.Stat("."); err != nil || !os.SameFile(named, opened) {
		root.Close()
		return nil, ErrNotDirectory
	}
	return &dir{root}, nil
}

func (d *dir) openFile(name string) (io.ReadCloser, error) {
	named, err := d.root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !named.Mode().IsRegular() {
		return nil, ErrNotRegular
	}
	f, err := d.root.Open(name)
	if err != nil {
		return nil, err
	}
	if opened, err := f.Stat(); err != nil || !os.SameFile(named, opened) {
		f.Close()
		return nil, ErrNotRegular
	}
	return f, nil
}

func (d *dir) stat(name string) (Info, error) {
	info, err := d.root.Lstat(name)
	if err != nil {
		return Info{}, err
	}
	modified := info.ModTime().UnixNano()
	return Info{
		Type: typeOf(info.Mode()), Mode: info.Mode() & fs.ModePerm, Size: info.Size(),
		Modified: modified, Changed: modified,
	}, nil
}
