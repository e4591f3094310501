// Package record keeps the original of each file just before a command first changes it, and afterwards says what the
// command changed. Its cost follows the changes and not the size of the workspace, and what the user does meanwhile is
// not taken for the command's.
//
// Start with [Recorder], which gets the command's system calls from package intercept. Where those cannot be seen,
// package snapshot produces the same [Outcome] by comparison.
package record

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"agent-ls/internal/shell/intercept"
	"agent-ls/internal/workspace"
)

// MaxOriginalBytes is how much of the originals is kept for one command. Ignored files have as much again to
// themselves, so that a large build cannot crowd out the sources.
const MaxOriginalBytes = 2 << 30

// Recorder records one command. It implements intercept.Handler.
type Recorder struct {
	// MayLose lets a change go ahead although its original cannot be kept, as the user was told so when asked.
	MayLose bool

	ws      *workspace.Workspace
	store   Store
	ignored *ignoredPaths
	others  otherWriters
	touched map[string]*touchedPath

	// room and roomForIgnored are the bytes of originals that may still be kept.
	room, roomForIgnored int64
	lost                 []string
	// refusal says why a call was first refused.
	refusal     error
	sawAllCalls bool
}

// A touchedPath is one that a call of the command named.
type touchedPath struct {
	path     workspace.Path
	original workspace.Node
	// removed says that the command's last call deleted it or moved it away.
	removed bool
	// holdsOriginal says that the command moved a file here that was there before it. That is recorded even where the new
	// name is ignored, or else redo would remove the old name and make no new one.
	holdsOriginal bool
}

// New returns a recorder for one command. Call Finish when the command has ended.
func New(ws *workspace.Workspace, store Store) *Recorder {
	return &Recorder{
		ws: ws, store: store, ignored: newIgnoredPaths(), touched: map[string]*touchedPath{},
		room: MaxOriginalBytes, roomForIgnored: MaxOriginalBytes, sawAllCalls: true,
	}
}

// Before keeps the originals of all that a call would change. It refuses the call if it cannot.
func (r *Recorder) Before(call intercept.Call) error {
	r.others.catchUp()
	if call.Path == "" || changesNothing(call) {
		return nil
	}
	err := r.keepAll(call)
	if err != nil {
		if r.refusal == nil {
			r.refusal = err
		}
		return syscall.ENOSPC
	}
	r.others.expect(call)
	return nil
}

// changesNothing recognizes the calls that are sure to fail, such as those of `rm -f absent` and `mkdir -p present`.
func changesNothing(call intercept.Call) bool {
	isAbsent := func(path string) bool {
		_, err := os.Lstat(path)
		return errors.Is(err, fs.ErrNotExist)
	}
	switch call.Op {
	case intercept.Write, intercept.SetMode, intercept.Remove:
		return isAbsent(call.Path)
	case intercept.MakeFolder, intercept.MakeLink:
		return !isAbsent(call.Path) || isAbsent(filepath.Dir(call.Path))
	}
	return call.OnlyIfAbsent && !isAbsent(call.Path)
}

func (r *Recorder) keepAll(call intercept.Call) error {
	switch call.Op {
	case intercept.Move:
		return r.keepMoved(call.From, call.Path)
	case intercept.Exchange:
		return errors.Join(r.keepMoved(call.From, call.Path), r.keepMoved(call.Path, call.From))
	}
	// The source of a hard link counts too, because a write to the new name changes it.
	return errors.Join(r.keep(call.From, false), r.keep(call.Path, call.Op == intercept.Remove))
}

// keepMoved takes a rename as the removal of every path below from, and the making of each below to.
func (r *Recorder) keepMoved(from, to string) error {
	if !r.inWorkspace(from) && !r.inWorkspace(to) {
		return nil
	}
	if err := r.keep(to, false); err != nil {
		return err
	}
	return filepath.WalkDir(from, func(source string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // The rename fails if its source is absent, and moves an unreadable folder unharmed.
		}
		destination := to + source[len(from):]
		if entry.IsDir() && r.inWorkspace(destination) {
			r.others.watchRenamed(source, destination)
		}
		if err := errors.Join(r.keep(source, true), r.keep(destination, false)); err != nil {
			return err
		}
		if old, moved := r.touched[source], r.touched[destination]; old != nil && moved != nil {
			moved.holdsOriginal = moved.holdsOriginal || old.holdsOriginal || old.original.Kind != workspace.Absent
			if moved.holdsOriginal {
				r.others.watch(destination)
			}
		}
		return nil
	})
}

func (r *Recorder) inWorkspace(abs string) bool {
	return slices.ContainsFunc(r.ws.Folders(), func(f workspace.Folder) bool { return abs != f.Real && workspace.Within(f.Real, abs) })
}

// keep stores what a path holds, unless that is already the command's own work.
func (r *Recorder) keep(abs string, removes bool) error {
	if known := r.touched[abs]; known != nil && !r.others.wrote(abs) {
		known.removed = removes
		return nil
	}
	if !r.inWorkspace(abs) {
		return nil
	}
	p, err := r.ws.ResolveRecorded(abs)
	if err != nil {
		return nil //nolint:nilerr // Undo never writes a private path, such as the journal itself.
	}
	original := nodeAt(abs)
	ignored := r.ignored.has(p, original.Kind == workspace.Dir)
	if ignored && r.ignored.inCache(p) {
		if removes && filepath.Base(abs) == cacheTag {
			r.lost = append(r.lost, filepath.ToSlash(filepath.Dir(p.Name))+"/")
		}
		return nil
	}
	if original.Kind == workspace.File {
		original, err = r.storeOriginal(p, original, ignored)
		if err != nil && !ignored && !r.MayLose {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
	}
	r.touched[abs] = &touchedPath{path: p, original: original, removed: removes}
	if !ignored || original.Kind != workspace.Absent {
		r.others.watch(abs)
	}
	return nil
}

func (r *Recorder) storeOriginal(p workspace.Path, original workspace.Node, ignored bool) (workspace.Node, error) {
	room := &r.room
	if ignored {
		room = &r.roomForIgnored
	}
	if original.Size > *room {
		return original, fmt.Errorf("one command's originals are limited to %d GiB", MaxOriginalBytes>>30)
	}
	stored, err := storeFile(r.ws, r.store, p, original)
	if err != nil {
		return original, err
	}
	*room -= stored.Size
	return stored, nil
}

// Unreadable implements intercept.Handler.
func (r *Recorder) Unreadable() { r.sawAllCalls = false }

// Tick implements intercept.Handler.
func (r *Recorder) Tick(bool) { r.others.catchUp() }

// Refusal says why a call was refused, or is nil if none was.
func (r *Recorder) Refusal() error { return r.refusal }

// Finish returns what the command changed. New files that are ignored are left out: they are the output of builds.
func (r *Recorder) Finish() Outcome {
	defer r.others.close()
	r.others.catchUp()
	outcome := Outcome{Lost: r.lost}
	collector := Collector{Workspace: r.ws, Store: r.store}
	ignoredNow := newIgnoredPaths() // The command may have written an ignore file, as a new .venv does.
	var overwritten []string
	for _, abs := range slices.Sorted(maps.Keys(r.touched)) {
		touched := r.touched[abs]
		change := workspace.Change{Path: touched.path, Before: touched.original}
		if !r.liesBelowLink(abs) {
			change.After = nodeAt(abs)
		}
		isNew, isGone := change.Before.Kind == workspace.Absent, change.After.Kind == workspace.Absent
		switch {
		case isNew && !touched.holdsOriginal && ignoredNow.has(change.Path, change.After.Kind == workspace.Dir):
			// Caches are not worth naming: one run of Python leaves a __pycache__ in every package.
			if !isGone && !ignoredNow.inCache(change.Path) {
				outcome.Ignored = addOutermost(outcome.Ignored, change.Path.Name)
			}
		case isGone && !touched.removed && r.others.sawWritten(abs) && !r.liesBelowLink(abs):
			// The command's last call wrote the file, so someone else has renamed or removed it.
			overwritten = append(overwritten, change.Path.Name)
		case !r.others.wrote(abs):
			collector.Add(change)
		case touched.removed && change.Before.Kind != workspace.Absent:
			outcome.Lost = append(outcome.Lost, "the earlier "+change.Path.Name)
		case !touched.removed:
			overwritten = append(overwritten, change.Path.Name)
		}
	}
	outcome.Changes = collector.Changes()
	outcome.Ignored = nameByFolder(outcome.Ignored, collector.foldersLeftOut)
	if len(overwritten) > 0 {
		outcome.Taken = overwritten
		outcome.Notes = append(outcome.Notes, "Undo leaves what someone else wrote or moved after the command did: "+workspace.ListNames(overwritten))
	}
	if !r.sawAllCalls {
		outcome.Lost = append(outcome.Lost, "what a program changed that does not let itself be watched")
	}
	return outcome
}

// addOutermost adds a path to a sorted list, unless it lies in a folder that the list ends with.
func addOutermost(names []string, name string) []string {
	if len(names) > 0 && strings.HasPrefix(name, names[len(names)-1]+"/") {
		return names
	}
	return append(names, name)
}

// nameByFolder replaces each name by the outermost of the folders that it lies in.
func nameByFolder(names, folders []string) []string {
	isFolder := map[string]bool{}
	for _, folder := range folders {
		isFolder[folder] = true
	}
	for i, name := range names {
		for dir := path.Dir(name); isFolder[dir]; dir = path.Dir(dir) {
			names[i] = dir
		}
	}
	return slices.Compact(names)
}

// liesBelowLink reports whether the command has put a symbolic link in place of a folder above a path.
func (r *Recorder) liesBelowLink(abs string) bool {
	for dir := filepath.Dir(abs); r.touched[dir] != nil; dir = filepath.Dir(dir) {
		if nodeAt(dir).Kind == workspace.Link {
			return true
		}
	}
	return false
}

// nodeAt describes what is on disk, without a file's content. A FIFO, a socket or a device counts as absent.
func nodeAt(abs string) workspace.Node {
	info, err := os.Lstat(abs)
	if err != nil {
		return workspace.Node{}
	}
	mode := info.Mode() & (fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky)
	switch info.Mode().Type() {
	case 0:
		return workspace.Node{Kind: workspace.File, Mode: mode, Size: info.Size(), Modified: info.ModTime()}
	case fs.ModeDir:
		return workspace.Node{Kind: workspace.Dir, Mode: mode}
	case fs.ModeSymlink:
		target, _ := os.Readlink(abs)
		return LinkTo(target)
	}
	return workspace.Node{}
}

// LinkTo returns the node of a symbolic link.
func LinkTo(target string) workspace.Node {
	return workspace.Node{Kind: workspace.Link, Data: []byte(target), Loaded: true, Size: int64(len(target))}
}
