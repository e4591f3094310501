package workspace

import (
	"crypto/rand"
	"os"
	"path/filepath"
)

// ScratchBeside makes an empty folder beside a file of the workspace or, if the file's own folder does not exist yet,
// in the nearest one above. The caller must call remove, which deletes it with all that it holds.
func (w *Workspace) ScratchBeside(p Path) (scratch *os.Root, remove func(), err error) {
	root, err := os.OpenRoot(p.Folder().Real)
	if err != nil {
		return nil, nil, err
	}
	dir := filepath.Dir(filepath.FromSlash(p.Rel()))
	for ; dir != "."; dir = filepath.Dir(dir) {
		if info, err := root.Stat(dir); err == nil && info.IsDir() {
			break
		}
	}
	// The name has no dot in front, as some formatters skip hidden folders.
	name := filepath.Join(dir, "agent-ls-format-"+rand.Text()[:8])
	err = root.Mkdir(name, 0o700)
	if err != nil {
		root.Close()
		return nil, nil, err
	}
	scratch, err = root.OpenRoot(name)
	remove = func() {
		if scratch != nil {
			scratch.Close()
		}
		_ = root.RemoveAll(name)
		root.Close()
	}
	if err != nil {
		remove()
	}
	return scratch, remove, err
}
