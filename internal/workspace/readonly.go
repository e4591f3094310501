package workspace

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
)

// SetReadOnly names the function that lists the folders outside the workspace which tools may read. It is called
// only when a path leaves the workspace, and then each time, so that a package installed meanwhile is found.
func (w *Workspace) SetReadOnly(list func() []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.readOnly = list
}

func (w *Workspace) readOnlyFolders() (folders []Folder) {
	w.mu.Lock()
	list := w.readOnly
	w.mu.Unlock()
	if list == nil {
		return nil
	}
	for _, dir := range list() {
		dir = w.expandHome(dir)
		folders = append(folders, Folder{Dir: filepath.Clean(dir), Real: realPath(dir)})
	}
	return folders
}

func (w *Workspace) expandHome(name string) string {
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome && w.home != "" {
		return filepath.Join(w.home, rest)
	}
	return name
}

// ResolveToRead is Resolve for a call that changes nothing. The name may also lead into a read-only folder.
func (w *Workspace) ResolveToRead(name string) (Path, error) {
	name = withDrive(name, runtime.GOOS == "windows")
	if p, isOutput := w.resolveOutput(name); isOutput {
		return p, nil
	}
	p, outside := w.Resolve(name)
	folders := w.Folders()
	if CodeOf(outside) != agentproto.CodeOutsideWorkspace || len(folders) == 0 {
		return p, outside
	}
	abs, isURI := FilePath(name)
	if !isURI {
		abs = w.expandHome(name)
	}
	if checkSpelling(abs, runtime.GOOS == "windows") != nil {
		return Path{}, outside
	}
	if !filepath.IsAbs(abs) {
		abs = filepath.Join(folders[0].Dir, abs)
	}
	readOnly := w.readOnlyFolders()
	// Links are followed only from a known folder. On Windows, merely looking at \\host\share would log in to that host.
	spelledIn, rel, ok := locate(slices.Concat(folders, readOnly), filepath.Clean(abs))
	if !ok {
		return Path{}, withReadOnlyFolders(outside, readOnly)
	}
	resolved, err := followLinks(spelledIn.Real, rel, true)
	holdsIt := func(f Folder) bool { return Within(f.Real, resolved) }
	index := slices.IndexFunc(readOnly, holdsIt)
	switch {
	case err == nil && slices.ContainsFunc(folders, holdsIt):
		// The workspace's rules and secrets go by its own names, so its files get no second name.
		return w.Resolve(resolved)
	case err != nil || index < 0:
		return Path{}, outside
	}
	folder := readOnly[index]
	p = Path{Name: filepath.ToSlash(resolved), Real: resolved, folder: folder, rel: relativeTo(folder.Real, resolved), readOnly: true}
	return p, w.refusePrivate(p)
}

// withReadOnlyFolders adds to a refusal where the model can read, as nothing else tells it where dependencies are.
func withReadOnlyFolders(refusal error, folders []Folder) error {
	if len(folders) == 0 {
		return refusal
	}
	var names []string
	for _, folder := range folders {
		names = append(names, filepath.ToSlash(folder.Dir))
	}
	return Errorf(agentproto.CodeOutsideWorkspace, "%v\nDependencies can be read in: %s", refusal, ListNames(names))
}

// HiddenBelow returns a test for the paths that a walk from start must pass over, or nil where there are none.
// Those are the private paths. A read-only folder may also hold the workspace, whose rules a walk from there would miss.
func (w *Workspace) HiddenBelow(start Path) func(rel string) bool {
	isPrivate := w.PrivateIn(start.folder)
	if !start.readOnly {
		return isPrivate
	}
	folders := w.Folders()
	return func(rel string) bool {
		abs := filepath.Join(start.folder.Real, rel)
		inWorkspace := slices.ContainsFunc(folders, func(f Folder) bool { return Within(f.Real, abs) })
		return inWorkspace || isPrivate != nil && isPrivate(rel)
	}
}
