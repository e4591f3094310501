package workspace

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"agent-ls/internal/agentproto"
)

// A Path's links are resolved once, by Resolve. The functions in this file follow no link, so
// a link that is put in place after that check causes an error, wherever it leads.

const tempPrefix, tempSuffix = ".agent-ls-", ".tmp"

func openDir(p Path) (*os.Root, error) {
	if !p.inFolder() {
		return nil, errOutside(p.Name)
	}
	dir, err := os.OpenRoot(p.folder.Real)
	if p.rel == "." {
		return dir, err
	}
	for name := range strings.SplitSeq(p.rel, "/") {
		if err != nil {
			return nil, err
		}
		parent := dir
		dir, err = openSubdir(parent, name, p)
		parent.Close()
	}
	return dir, err
}

func openSubdir(parent *os.Root, name string, p Path) (*os.Root, error) {
	seen, err := parent.Lstat(name)
	switch {
	case err != nil:
		return nil, err
	case seen.Mode()&fs.ModeSymlink != 0:
		return nil, errSwapped(p)
	case !seen.IsDir():
		return nil, syscall.ENOTDIR
	}
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := dir.Stat("."); err != nil || !os.SameFile(seen, opened) {
		dir.Close()
		return nil, errSwapped(p)
	}
	return dir, nil
}

func errSwapped(p Path) error {
	return Errorf(agentproto.CodeOutsideWorkspace, "%s was replaced by a link after it was checked. Look at it again.", p.Name)
}

// inParent runs an operation on p's name within its open parent.
func inParent(p Path, operate func(dir *os.Root, name string) error) error {
	parent := p
	parent.rel = path.Dir(p.rel)
	dir, err := openDir(parent)
	if err != nil {
		return err
	}
	defer dir.Close()
	return operate(dir, path.Base(p.rel))
}

func lstat(p Path) (info fs.FileInfo, err error) {
	err = inParent(p, func(dir *os.Root, name string) error {
		info, err = dir.Lstat(name)
		return err
	})
	return info, err
}

// openRegular opens p within its parent, if it is still the regular file that was seen there.
func openRegular(dir *os.Root, p Path, seen fs.FileInfo) (*os.File, error) {
	if !seen.Mode().IsRegular() {
		return nil, errChanged(p.Name)
	}
	file, err := dir.OpenFile(path.Base(p.rel), os.O_RDONLY|NonBlocking, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !os.SameFile(seen, info) {
		file.Close()
		return nil, errChanged(p.Name)
	}
	return file, nil
}

// Entries lists the names in a directory.
func (w *Workspace) Entries(p Path) ([]fs.DirEntry, error) {
	dir, err := openDir(p)
	if err != nil {
		return nil, osError(p.Name, err)
	}
	defer dir.Close()
	entries, err := fs.ReadDir(dir.FS(), ".")
	return entries, osError(p.Name, err)
}

// writeFile replaces a file in one step, so that a crash leaves the old one or the new one,
// and a hard link to a file elsewhere is not written through.
func writeFile(p Path, node Node) error {
	return inParent(p, func(dir *os.Root, name string) error {
		old, err := dir.Lstat(name)
		if err == nil && old.Mode().IsRegular() && old.Mode()&modeBits == node.Mode {
			// A rename would replace even a read-only file, so first check that we may write to it.
			probe, err := dir.OpenFile(name, os.O_WRONLY|NonBlocking, 0)
			if errors.Is(err, fs.ErrPermission) {
				return err
			} else if err == nil {
				probe.Close()
			}
		}
		temp := tempPrefix + rand.Text()[:12] + tempSuffix
		err = writeNew(dir, temp, node, old)
		if err == nil {
			err = dir.Rename(temp, name)
		}
		if err != nil {
			_ = dir.Remove(temp)
		}
		return err
	})
}

func writeNew(dir *os.Root, name string, node Node, replaced fs.FileInfo) error {
	mode := fs.FileMode(0o666)
	if node.Mode != DefaultMode {
		mode = 0o600
	}
	file, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if replaced != nil {
		keepOwner(file, replaced)
	}
	err = copyContent(file, node)
	if err == nil {
		if node.Mode != DefaultMode {
			// Some file systems have no modes.
			_ = file.Chmod(node.Mode)
		}
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

func makeDir(p Path, mode fs.FileMode) error {
	return inParent(p, func(dir *os.Root, name string) error {
		if err := dir.Mkdir(name, 0o777); err != nil || mode == DefaultMode {
			return err
		}
		return dir.Chmod(name, mode)
	})
}

func chmod(p Path, mode fs.FileMode) error {
	return inParent(p, func(dir *os.Root, name string) error { return dir.Chmod(name, mode) })
}

func remove(p Path) error {
	return inParent(p, func(dir *os.Root, name string) error { return dir.Remove(name) })
}

func rename(from, to Path) error {
	return inParent(from, func(fromDir *os.Root, fromName string) error {
		return inParent(to, func(toDir *os.Root, toName string) error {
			return renameBetween(fromDir, fromName, toDir, toName)
		})
	})
}

// RemoveLeftovers deletes the temporary files that an interrupted writeFile left beside p.
func (w *Workspace) RemoveLeftovers(p Path) {
	parent, ok := p.Parent()
	if !ok {
		return
	}
	w.applying <- struct{}{}
	defer func() { <-w.applying }()
	entries, _ := w.Entries(parent)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), tempPrefix) && strings.HasSuffix(entry.Name(), tempSuffix) {
			_ = remove(parent.Child(entry.Name()))
		}
	}
}

func exists(abs string) bool {
	_, err := os.Lstat(abs)
	return err == nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Lstat(a)
	infoB, errB := os.Lstat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
