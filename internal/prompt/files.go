package prompt

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// Finder looks for instruction files, skills and commands.
type Finder struct {
	Workspace *workspace.Workspace
	// MayQuote reports whether the model may see a file without the user being asked.
	MayQuote func(workspace.Path) bool
	// SettingsDir holds the user's config.toml. It may be "".
	SettingsDir string
}

// origin says whose a file is, and so how far it is trusted.
type origin int

const (
	// A personal file may be a link to anywhere, such as a repository of dotfiles.
	personal origin = iota
	// A file in the workspace is read as a tool would, so that it cannot be a link to what the model may not read.
	inWorkspace
	// A file between the workspace and the top of its repository must not be reached through a link.
	aboveWorkspace
)

// place is a file or a folder that may exist.
type place struct {
	origin origin
	path   string
}

func (p place) child(name string) place { return place{p.origin, filepath.Join(p.path, name)} }

// projectPlaces lists the folders from the top of a workspace folder's repository down to that folder.
func projectPlaces(folder workspace.Folder) []place {
	places := []place{{inWorkspace, folder.Dir}}
	for dir, root := folder.Real, gitRoot(folder.Real); root != "" && dir != root; {
		dir = filepath.Dir(dir)
		places = append(places, place{aboveWorkspace, dir})
	}
	slices.Reverse(places)
	return places
}

var (
	errLink    = errors.New("it is a link that leads out of the workspace. Put the file itself there, or in your home folder")
	errNotFile = errors.New("it is not a regular file")
	// errWithheld is no problem to report, as the user's own rule or list of secrets is the cause.
	errWithheld = fmt.Errorf("a rule keeps it from the model: %w", fs.ErrNotExist)
)

// locate returns the name by which the model and the user know a place, and its path with links resolved.
func (f Finder) locate(p place) (name, real string, err error) {
	if p.origin == inWorkspace {
		resolved, err := f.Workspace.Resolve(p.path)
		switch {
		case err != nil && !exists(p.path):
			return p.path, "", fs.ErrNotExist
		case err != nil || workspace.IsInGit(resolved.Rel()):
			return p.path, "", errLink
		case !f.MayQuote(resolved):
			return resolved.Name, "", errWithheld
		}
		return resolved.Name, resolved.Real, nil
	}
	real, err = filepath.EvalSymlinks(p.path)
	switch {
	case err != nil && !exists(p.path):
		err = fs.ErrNotExist
	case err != nil:
		err = errors.New("it is a link that leads nowhere")
	case p.origin == aboveWorkspace && real != p.path:
		err = errLink
	}
	return filepath.ToSlash(p.path), real, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// textFile is a file as the model gets it: with LF line ends, whatever it was saved with, and no BOM.
type textFile struct {
	name, real, text string
}

// read returns at least the first maxBytes of a file's text, or all of it. The name is set even beside an error.
func (f Finder) read(p place, maxBytes int64) (file textFile, err error) {
	file.name, file.real, err = f.locate(p)
	if err != nil {
		return file, err
	}
	// No encoding takes more than four bytes for what is one byte of UTF-8.
	node, err := f.load(p, file.real, 4*maxBytes)
	if err != nil {
		return file, err
	}
	content, _, err := node.Text()
	if err != nil || strings.Contains(content, "\x00") {
		return file, whyNotText(node.Data)
	}
	file.text = text.WithLF(strings.TrimLeft(content, "\uFEFF"))
	return file, nil
}

func (f Finder) load(p place, real string, maxBytes int64) (workspace.Node, error) {
	if p.origin != inWorkspace {
		if info, err := os.Stat(real); err != nil || !info.Mode().IsRegular() {
			return workspace.Node{}, cmp.Or(err, errNotFile)
		}
		file, err := os.Open(real)
		return startOf(file, err, maxBytes)
	}
	resolved, err := f.Workspace.Resolve(p.path)
	if err != nil {
		return workspace.Node{}, err
	}
	node, err := f.Workspace.LoadUpTo(resolved, maxBytes)
	switch {
	case err != nil:
		return node, err
	case node.Kind == workspace.Absent:
		return node, fs.ErrNotExist
	case node.Kind != workspace.File:
		return node, errNotFile
	case node.Loaded:
		return node, nil
	}
	file, err := f.Workspace.Open(resolved)
	return startOf(file, err, maxBytes)
}

// startOf reads the start of a file that was just opened, and closes it.
func startOf(file io.ReadCloser, errOpen error, maxBytes int64) (workspace.Node, error) {
	if errOpen != nil {
		return workspace.Node{}, errOpen
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, maxBytes))
	return workspace.Node{Kind: workspace.File, Data: start, Loaded: true}, err
}

func whyNotText(raw []byte) error {
	before, _, hasNUL := strings.Cut(string(raw), "\x00")
	if !hasNUL {
		return errors.New("it is not text. Save it as UTF-8")
	}
	return fmt.Errorf("line %d has a NUL byte. Remove that, or save the file as UTF-8", strings.Count(before, "\n")+1)
}

// list returns the names in a folder, in order, less the hidden ones.
func (f Finder) list(dir place) (names []string, err error) {
	_, real, err := f.locate(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(real); err != nil || !info.IsDir() {
		return nil, fs.ErrNotExist
	}
	entries, err := os.ReadDir(real)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// Problems are sentences for the user, each about a file that is left out or cut short.
type Problems []string

// leftOut notes why a file cannot be used. A file that is not there is no problem.
func (p *Problems) leftOut(name string, why error) {
	if why != nil && !errors.Is(why, fs.ErrNotExist) {
		p.add(describeLeftOut(name, why))
	}
}

func describeLeftOut(name string, why error) string {
	if failed, ok := errors.AsType[*fs.PathError](why); ok {
		why = failed.Err
	}
	return fmt.Sprintf("%s is left out: %s.", text.Printable(name), strings.TrimSuffix(why.Error(), "."))
}

func (p *Problems) add(problem string) {
	if !slices.Contains(*p, problem) {
		*p = append(*p, problem)
	}
}

// readPlainFile reads the start of a file that may lie outside the workspace. It returns nil for a link or a special file.
func readPlainFile(path string, maxBytes int64) []byte {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	node, _ := startOf(file, err, maxBytes)
	return node.Data
}
