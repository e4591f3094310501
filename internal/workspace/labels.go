package workspace

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A label is a path as the user reads and types it. In a workspace of one folder that is its Name. With more folders,
// each label starts with its folder's, as in "api/src/main.go" and "web/src/main.go".

// LabelOf returns a path's label.
func (w *Workspace) LabelOf(p Path) string {
	folders := w.Folders()
	if len(folders) < 2 || p.Name == "" {
		return p.Name
	}
	spelled := filepath.FromSlash(p.Name)
	if !filepath.IsAbs(spelled) && p.inFolder() {
		spelled = filepath.Join(folders[0].Dir, spelled)
	}
	if folder, rel, found := locate(folders, spelled); found {
		return path.Join(folderLabel(folders, folder), rel)
	}
	return p.Name
}

// LabelPrefix returns what the labels of a folder's files start with.
func (w *Workspace) LabelPrefix(folder Folder) string {
	if folders := w.Folders(); len(folders) > 1 {
		return folderLabel(folders, folder) + "/"
	}
	return ""
}

// folderLabel is the shortest end of a folder's path that no other folder's path ends in.
func folderLabel(folders []Folder, folder Folder) string {
	parts := strings.Split(filepath.ToSlash(folder.Dir), "/")
	for first := len(parts) - 1; first > 0; first-- {
		label := path.Join(parts[first:]...)
		isShared := slices.ContainsFunc(folders, func(other Folder) bool {
			return other != folder && strings.HasSuffix(filepath.ToSlash(other.Dir), "/"+label)
		})
		if !isShared {
			return label
		}
	}
	return filepath.ToSlash(folder.Dir)
}

// anchor makes a relative name absolute. It lies in the first folder, unless it can only be a label, as where the model
// repeats the user's "web/src/a.ts". A new "api/a.go" in a first folder named api may mean a new subfolder, so it stays there.
func (w *Workspace) anchor(first Folder, name string) string {
	folders := w.Folders()
	top, _, _ := strings.Cut(filepath.ToSlash(name), "/")
	if len(folders) < 2 || exists(filepath.Join(first.Dir, top)) {
		return filepath.Join(first.Dir, name)
	}
	for _, folder := range folders {
		rest, isLabel := strings.CutPrefix(filepath.ToSlash(name)+"/", folderLabel(folders, folder)+"/")
		if labelled := filepath.Join(folder.Dir, rest); isLabel && (folder != first || rest != "" && exists(labelled)) {
			return labelled
		}
	}
	return filepath.Join(first.Dir, name)
}

// FindLabelled returns the file or folder that a user means by a name, if it exists. The name is tried as a label, then
// as Resolve takes it, and then within each further folder.
func (w *Workspace) FindLabelled(name string) (Path, bool) {
	folders := w.Folders()
	var asLabel, inOthers []string
	for i, folder := range folders {
		if rest, found := strings.CutPrefix(filepath.ToSlash(name)+"/", w.LabelPrefix(folder)); found && len(folders) > 1 {
			asLabel = append(asLabel, filepath.Join(folder.Dir, rest))
		}
		if i > 0 && filepath.IsLocal(name) {
			inOthers = append(inOthers, filepath.Join(folder.Dir, name))
		}
	}
	for _, candidate := range slices.Concat(asLabel, []string{name}, inOthers) {
		p, err := w.Resolve(candidate)
		if err != nil || name == "" {
			continue
		}
		if node, err := w.Stat(p); err == nil && node.Kind != Absent {
			return p, true
		}
	}
	return Path{}, false
}
