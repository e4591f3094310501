package workspace

import "path/filepath"

// SetOutputDir names the folder that holds the long output of commands. It lies in agent-ls's private state, so tools
// may read a file in it whose name they were given, but cannot list it.
func (w *Workspace) SetOutputDir(dir string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.outputDir = dir
}

func (w *Workspace) resolveOutput(name string) (Path, bool) {
	w.mu.Lock()
	dir := w.outputDir
	w.mu.Unlock()
	abs := filepath.Clean(name)
	if dir == "" || filepath.Dir(abs) != dir {
		return Path{}, false
	}
	folder, base := Folder{Dir: dir, Real: realPath(dir)}, filepath.Base(abs)
	return Path{Name: filepath.ToSlash(abs), Real: filepath.Join(folder.Real, base), folder: folder, rel: base, readOnly: true}, true
}
