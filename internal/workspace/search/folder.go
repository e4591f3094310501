package search

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
)

// Item is an entry that a walk has reached. Its methods work only while it is being visited.
type Item struct {
	Path string
	Type Type
	// Ignored is set where an ignore rule excludes the entry. Such a folder is not entered.
	Ignored bool
	// Err says why a folder could not be entered.
	Err error

	name   string
	parent *folder
}

// Stat describes the entry on disk, and a link rather than its target.
func (it *Item) Stat() (Info, error) {
	if it.parent.dir == nil {
		return Info{}, fs.ErrNotExist
	}
	return it.parent.dir.stat(it.name)
}

// Open returns a regular file's unsaved text, or else its bytes on disk.
func (it *Item) Open() (io.ReadCloser, error) { return it.parent.open(it.name, it.Path) }

// Readlink returns a link's target.
func (it *Item) Readlink() (string, error) { return it.parent.dir.readlink(it.name) }

// source is a tree being walked.
type source struct {
	Tree
	index int
	// unsaved lists, for each folder, the files that have buffers and the folders that lead to them. They may not
	// exist on disk.
	unsaved map[string][]dirent
	// git is nil where ignore rules do not apply.
	git *gitSettings
}

// folder is a folder being walked.
type folder struct {
	*source
	dir   *dir // nil if the folder is not on disk, but holds an unsaved file
	path  string
	depth int // the depth of its entries, which is 1 directly inside Start
	rules rules
	users atomic.Int32 // a reference count of the tasks that need dir to stay open
}

func newSource(tree Tree, index int, ignore bool) *source {
	tree.Start = path.Clean(tree.Start)
	s := &source{Tree: tree, index: index, unsaved: map[string][]dirent{}}
	if ignore {
		s.git = userGitSettings()
	}
	added := map[string]bool{}
	for p := range tree.Buffers {
		for typ := TypeFile; isWithin(p) && p != "." && !added[p]; typ = TypeDirectory {
			added[p] = true
			s.unsaved[path.Dir(p)] = append(s.unsaved[path.Dir(p)], dirent{path.Base(p), typ})
			p = path.Dir(p)
		}
	}
	return s
}

// isWithin reports whether p is a clean, relative slash path that does not leave its folder.
func isWithin(p string) bool {
	return p == path.Clean(p) && filepath.IsLocal(p) && filepath.ToSlash(p) == p
}

func isGit(name string) bool { return len(name) == 4 && strings.EqualFold(name, ".git") }

func (s *source) hides(path string) bool { return s.Hidden != nil && s.Hidden(path) }

// start returns the item that Start names, whose parent the caller must release. It opens one
// name at a time and follows no link, gathering the ignore rules on the way.
func (s *source) start() (_ *Item, err error) {
	defer func() {
		if err != nil {
			err = &fs.PathError{Op: "open", Path: s.Start, Err: err}
		}
	}()
	if !isWithin(s.Start) {
		return nil, fs.ErrInvalid
	}
	top, err := openTop(s.Dir)
	if err != nil {
		return nil, err
	}
	f := &folder{source: s, dir: top, path: "."}
	f.users.Store(1)
	if s.git != nil {
		f.rules = s.git.rulesAbove(s.Dir)
	}
	if s.Start == "." {
		return &Item{Path: ".", Type: TypeDirectory, name: ".", parent: f}, nil
	}
	for names := strings.Split(s.Start, "/"); ; names = names[1:] {
		it := &Item{Path: f.join(names[0]), name: names[0], parent: f}
		it.Type, err = it.lookUp()
		if err != nil {
			f.release()
			return nil, err
		}
		if s.git != nil {
			f.addRules(func(string) bool { return true })
			f.rules.dropRulesExcluding(it.Path)
		}
		if len(names) == 1 {
			return it, nil
		}
		inner, err := it.enter()
		f.release()
		if err != nil {
			return nil, err
		}
		f = inner
		f.depth = 0
	}
}

// lookUp returns the type of an item on the path to Start. Other items get their type when their folder is read.
func (it *Item) lookUp() (Type, error) {
	f := it.parent
	if isGit(it.name) || f.hides(it.Path) {
		return "", ErrProtected
	}
	info, err := it.Stat()
	if errors.Is(err, fs.ErrNotExist) {
		if i := indexOf(f.unsaved[f.path], it.name); i >= 0 {
			return f.unsaved[f.path][i].typ, nil
		}
	}
	return info.Type, err
}

func indexOf(entries []dirent, name string) int {
	return slices.IndexFunc(entries, func(e dirent) bool { return e.name == name })
}

// enter opens the item as a folder, which the caller must release.
func (it *Item) enter() (*folder, error) {
	outer := it.parent
	if outer.depth >= MaxDepth {
		return nil, errTooDeep
	}
	f := &folder{source: outer.source, path: it.Path, depth: outer.depth + 1, rules: outer.rules}
	f.users.Store(1)
	err := fs.ErrNotExist
	if outer.dir != nil {
		f.dir, err = outer.dir.openDir(it.name)
	}
	if errors.Is(err, fs.ErrNotExist) && len(f.unsaved[f.path]) > 0 {
		err = nil
	}
	return f, err
}

func (f *folder) release() {
	if f.users.Add(-1) == 0 && f.dir != nil {
		f.dir.close()
	}
}

func (f *folder) join(name string) string {
	if f.path == "." {
		return name
	}
	return f.path + "/" + name
}

func (f *folder) open(name, path string) (io.ReadCloser, error) {
	if unsaved, ok := f.Buffers[path]; ok {
		return io.NopCloser(strings.NewReader(unsaved)), nil
	}
	if f.dir == nil {
		return nil, fs.ErrNotExist
	}
	return f.dir.openFile(name)
}

// items reads the folder and returns its entries in the given order, without those that Tree.Hidden names.
func (f *folder) items(ctx context.Context, order func(a, b dirent) int) ([]Item, error) {
	var entries []dirent
	if f.dir != nil {
		var err error
		entries, err = f.dir.read(ctx)
		if err != nil {
			return nil, err
		}
	}
	onDisk := entries
	for _, unsaved := range f.unsaved[f.path] {
		if indexOf(onDisk, unsaved.name) < 0 {
			entries = append(entries, unsaved)
		}
	}
	if order != nil {
		slices.SortFunc(entries, order)
	}
	if f.git != nil {
		f.addRules(func(name string) bool { return indexOf(entries, name) >= 0 })
	}
	items := make([]Item, 0, len(entries))
	for _, e := range entries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if p := f.join(e.name); !f.hides(p) {
			ignored := f.git != nil && f.rules.ignores(p, e.typ == TypeDirectory)
			items = append(items, Item{Path: p, Type: e.typ, Ignored: ignored, name: e.name, parent: f})
		}
	}
	return items, nil
}

// addRules adds the folder's own ignore files to those inherited from above. It does not try to open a name for which
// mayExist is false.
func (f *folder) addRules(mayExist func(name string) bool) {
	at := anchor{strip: len(f.join(""))}
	if f.dir != nil && mayExist(".git") {
		if _, err := f.dir.stat(".git"); err == nil {
			f.git.enterRepository(&f.rules, filepath.Join(f.Dir, f.path), at)
		}
	}
	for kind, name := range ignoreFiles {
		if !mayExist(name) {
			continue
		}
		if file, err := f.open(name, f.join(name)); err == nil {
			f.rules.add(kind, readSettings(file), at)
		}
	}
}
