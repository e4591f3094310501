package workspace

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"go.lsp.dev/uri"
	"golang.org/x/text/unicode/norm"

	"agent-ls/internal/agentproto"
)

const (
	maxPathBytes = 4096
	maxLinkHops  = 40
)

// Path is a file name that was checked to lie inside the workspace or a read-only folder, or to be a document
// that the user attached. Only this package can make one.
type Path struct {
	// Name is how results show it: relative to the first folder, or absolute.
	Name string
	// Real is absolute with links resolved, or the URI of a document that is no file.
	Real string

	folder Folder // zero for an attached document outside every folder
	rel    string // Real within folder, with slashes
	// readOnly says that folder is not of the workspace, but one of SetReadOnly.
	readOnly bool
}

// IsReadOnly reports whether the path lies outside the workspace, in a folder that can only be read.
func (p Path) IsReadOnly() bool { return p.readOnly }

// Folder is the folder that holds the path.
func (p Path) Folder() Folder { return p.folder }

// Rel is the path within its folder, with slashes and with links resolved.
func (p Path) Rel() string { return p.rel }

// Child is an entry of the directory p, not followed if it is a link.
func (p Path) Child(name string) Path {
	return Path{path.Join(p.Name, name), filepath.Join(p.Real, name), p.folder, path.Join(p.rel, name), p.readOnly}
}

// Parent is the directory that holds p, where that is in the workspace.
func (p Path) Parent() (Path, bool) {
	if !p.inFolder() || p.rel == "." {
		return Path{}, false
	}
	return Path{path.Dir(p.Name), filepath.Dir(p.Real), p.folder, path.Dir(p.rel), p.readOnly}, true
}

func (p Path) inFolder() bool { return p.folder.Real != "" }

// Resolve checks that a name from a model or a user leads to a place inside the workspace. It follows links.
func (w *Workspace) Resolve(name string) (Path, error) { return w.resolve(name, true) }

// ResolveLink is Resolve, but a link in the last place stands for itself.
func (w *Workspace) ResolveLink(name string) (Path, error) { return w.resolve(name, false) }

func (w *Workspace) resolve(name string, followLast bool) (Path, error) {
	// Read as a relative path, a URI would make a folder named "file:".
	if strings.HasPrefix(strings.ToLower(name), "file:/") {
		abs, isFile := FilePath(name)
		if !isFile {
			return Path{}, errOutside(name)
		}
		name = abs
	}
	name = withDrive(name, runtime.GOOS == "windows")
	if err := checkSpelling(name, runtime.GOOS == "windows"); err != nil {
		return Path{}, err
	}
	folders := w.reachableFolders()
	if len(folders) == 0 {
		return Path{}, Errorf(agentproto.CodeOutsideWorkspace,
			"No workspace folder is open, so only attached documents can be used, not %s.", name)
	}
	abs := filepath.Clean(name)
	if !filepath.IsAbs(abs) {
		if filepath.VolumeName(abs) != "" || os.IsPathSeparator(abs[0]) {
			return Path{}, errOutside(name)
		}
		abs = w.anchor(folders[0], abs)
	}
	spelledIn, rel, ok := locate(folders, abs)
	if !ok {
		return Path{}, errOutside(name)
	}
	resolved, err := followLinks(spelledIn.Real, rel, followLast)
	if err != nil {
		return Path{}, Errorf(agentproto.CodeFailed, "%s leads through a loop of links. Use the real path.", name)
	}
	p := Path{Name: displayName(folders, spelledIn, rel), Real: resolved}
	index := slices.IndexFunc(folders, func(f Folder) bool { return Within(f.Real, resolved) })
	if index < 0 {
		return Path{}, Errorf(agentproto.CodeOutsideWorkspace, "%s is a link that leads outside the workspace. Use a path inside it.", name)
	}
	p.folder, p.rel = folders[index], relativeTo(folders[index].Real, resolved)
	return p, w.refusePrivate(p)
}

// ResolveDocument is Resolve for a URI that the user attached. An open document may also lie outside the workspace.
func (w *Workspace) ResolveDocument(docURI string) (Path, error) {
	name, isFile := FilePath(docURI)
	if !isFile {
		return w.openOutside(docURI, docURI, errOutside(docURI))
	}
	p, err := w.Resolve(name)
	if CodeOf(err) == agentproto.CodeOutsideWorkspace {
		return w.openOutside(filepath.ToSlash(name), realPath(name), err)
	}
	return p, err
}

// ResolveRecorded is Resolve for a Path.Real that was stored earlier. It follows no link: if a
// folder has been replaced by a link since, the file behind that link is not the one that was recorded.
func (w *Workspace) ResolveRecorded(stored string) (Path, error) {
	folders := w.reachableFolders()
	index := slices.IndexFunc(folders, func(f Folder) bool { return Within(f.Real, stored) })
	if index < 0 || filepath.Clean(stored) != stored || checkSpelling(stored, runtime.GOOS == "windows") != nil {
		return w.openOutside(filepath.ToSlash(stored), stored, errOutside(stored))
	}
	p := Path{Real: stored, folder: folders[index], rel: relativeTo(folders[index].Real, stored)}
	p.Name = displayName(folders, p.folder, p.rel)
	return p, w.refusePrivate(p)
}

// openOutside makes the Path of an open document outside the workspace. Where none is open, it fails with otherwise.
func (w *Workspace) openOutside(name, resolved string, otherwise error) (Path, error) {
	p := Path{Name: name, Real: resolved}
	if _, open := w.buffers.Find(p.Real); !open {
		return Path{}, otherwise
	}
	return p, w.refusePrivate(p)
}

func errOutside(name string) error {
	return Errorf(agentproto.CodeOutsideWorkspace, `%s is outside the workspace. Use a path relative to the workspace, whose top folder is ".".`, name)
}

func checkSpelling(name string, windows bool) error {
	switch {
	case len(name) > maxPathBytes:
		return Errorf(agentproto.CodeFailed, "The path is longer than the limit of %d bytes.", maxPathBytes)
	case strings.ContainsRune(name, 0):
		return Errorf(agentproto.CodeFailed, "The path %q holds a NUL character. Leave it out.", name)
	case name == "~" || strings.HasPrefix(name, "~/") || strings.HasPrefix(name, `~\`):
		return errOutside(name)
	case windows && !plainOnWindows(name):
		return Errorf(agentproto.CodeAccessDenied, "Access denied: %s is a reserved or ambiguous name on Windows. Use another.", name)
	}
	return nil
}

// locate finds the folder that an absolute path is spelled in.
func locate(folders []Folder, abs string) (Folder, string, bool) {
	for _, f := range folders {
		for _, dir := range []string{f.Dir, f.Real} {
			if Within(dir, abs) {
				return f, relativeTo(dir, abs), true
			}
		}
	}
	return Folder{}, "", false
}

func displayName(folders []Folder, in Folder, rel string) string {
	if in == folders[0] {
		return rel
	}
	return filepath.ToSlash(filepath.Join(in.Dir, rel))
}

// NameOf shows a path within a folder as results do.
func (w *Workspace) NameOf(folder Folder, rel string) string {
	return displayName(append(slices.Clip(w.Folders()), folder), folder, rel)
}

// Within reports whether the clean absolute path p is dir or below it, by whole components.
func Within(dir, p string) bool {
	if len(p) < len(dir) {
		return false
	}
	head := p[:len(dir)]
	sameHead := head == dir || runtime.GOOS == "windows" && strings.EqualFold(head, dir)
	return sameHead && (len(p) == len(dir) || os.IsPathSeparator(p[len(dir)]) || strings.HasSuffix(dir, string(filepath.Separator)))
}

func relativeTo(dir, p string) string {
	return path.Clean("./" + filepath.ToSlash(p[len(dir):]))
}

// realPath resolves the links of an absolute path, as far as it exists.
func realPath(abs string) string {
	abs = filepath.Clean(abs)
	if resolved, err := filepath.EvalSymlinks(abs); err == nil {
		return resolved
	}
	if parent := filepath.Dir(abs); parent != abs {
		return filepath.Join(realPath(parent), filepath.Base(abs))
	}
	return abs
}

// followLinks walks rel from the resolved folder dir. Unlike EvalSymlinks it follows dangling
// links, which a write would follow, and finds names in another Unicode normalization.
func followLinks(dir, rel string, followLast bool) (string, error) {
	rest := strings.Split(rel, "/")
	for hops := 0; len(rest) > 0; {
		next, info := lookUp(dir, rest[0])
		rest = rest[1:]
		target := ""
		// Windows reports junctions as irregular files.
		if info != nil && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 && (followLast || len(rest) > 0) {
			target, _ = os.Readlink(next)
		}
		if target == "" {
			dir = next
			continue
		}
		hops++
		if hops > maxLinkHops {
			return "", fs.ErrInvalid
		}
		if volume := filepath.VolumeName(target); filepath.IsAbs(target) {
			dir, target = volume+string(filepath.Separator), target[len(volume):]
		}
		rest = append(strings.Split(filepath.ToSlash(target), "/"), rest...)
	}
	return dir, nil
}

// lookUp finds a name in a folder, also where the two spell an accented letter differently. The info is nil where it is absent.
func lookUp(dir, name string) (string, fs.FileInfo) {
	exact := filepath.Join(dir, name)
	info, err := os.Lstat(exact)
	if err == nil || !strings.ContainsFunc(name, func(r rune) bool { return r > 0x7f }) {
		return exact, info
	}
	entries, _ := os.ReadDir(dir)
	want := norm.NFC.String(name)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return norm.NFC.String(e.Name()) != want })
	if len(entries) != 1 {
		return exact, nil
	}
	info, _ = entries[0].Info()
	return filepath.Join(dir, entries[0].Name()), info
}

// FilePath returns the path of a file: URI.
func FilePath(docURI string) (string, bool) {
	parsed, err := uri.Parse(docURI)
	if err != nil || !strings.HasPrefix(strings.ToLower(docURI), "file:") || !parsed.IsFile() {
		return "", false
	}
	name := parsed.FsPath()
	return filepath.Clean(name), filepath.IsAbs(name)
}

// FileURI returns the URI of an absolute path.
func FileURI(abs string) string { return string(uri.File(abs)) }

// URI names a Path.Real as the editor knows it.
func (w *Workspace) URI(resolved string) string {
	if uri, open := w.buffers.URI(resolved); open {
		return uri
	}
	if !filepath.IsAbs(resolved) {
		return resolved
	}
	for _, f := range w.Folders() {
		if Within(f.Real, resolved) {
			return FileURI(filepath.Join(f.Dir, resolved[len(f.Real):]))
		}
	}
	return FileURI(resolved)
}

// RealOf is the inverse of URI. A link in the last place stands for itself unless followLast is set.
func RealOf(docURI string, followLast bool) string {
	name, isFile := FilePath(docURI)
	switch {
	case !isFile:
		return docURI
	case followLast:
		return realPath(name)
	}
	return filepath.Join(realPath(filepath.Dir(name)), filepath.Base(name))
}

// SpelledURI names a path in a folder as it was written, with no link resolved.
func (w *Workspace) SpelledURI(p Path) string {
	if folders := w.Folders(); !filepath.IsAbs(p.Name) && len(folders) > 0 {
		return FileURI(filepath.Join(folders[0].Dir, p.Name))
	}
	return FileURI(filepath.FromSlash(p.Name))
}

// BaseName is the last part of a document's path, for a short message to the user.
func BaseName(uri string) string { return filepath.Base(RealOf(uri, false)) }
