package journal

import (
	"context"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"agent-ls/internal/workspace"
)

// files is what undo needs of the workspace. A dry run puts a simulation in its place, so that each
// change is planned against what the earlier ones would have left.
type files interface {
	Stat(workspace.Path) (workspace.Node, error)
	Load(workspace.Path) (workspace.Node, error)
	Open(workspace.Path) (io.ReadCloser, error)
	// Parents returns the changes that create the missing folders above a path.
	Parents(workspace.Path) ([]workspace.Change, error)
	isEmpty(dir workspace.Path) bool
	canMove(from, to workspace.Path) bool
	apply(context.Context, []workspace.Change) error
}

type realFiles struct{ *workspace.Workspace }

func (f realFiles) isEmpty(dir workspace.Path) bool {
	entries, _ := f.Entries(dir)
	return len(entries) == 0
}

func (f realFiles) canMove(from, to workspace.Path) bool { return f.CheckVacant(from, to) == nil }

func (f realFiles) apply(ctx context.Context, changes []workspace.Change) error {
	_, err := f.Apply(ctx, changes, workspace.ApplyOptions{})
	return err
}

// simulatedFiles lays changes over the workspace, and writes nothing.
type simulatedFiles struct {
	ws *workspace.Workspace
	// written holds the nodes that differ from the workspace, by their simulated paths.
	written map[string]workspace.Node
	// namesIn holds the base names of those paths, by folder.
	namesIn map[string][]string
	moves   []workspace.Change
	// isReadAgain reports whether a path's text will be needed after it is written.
	isReadAgain func(path string) bool
}

func (f *simulatedFiles) Stat(p workspace.Path) (workspace.Node, error) { return f.look(p, f.ws.Stat) }
func (f *simulatedFiles) Load(p workspace.Path) (workspace.Node, error) { return f.look(p, f.ws.Load) }

func (f *simulatedFiles) look(p workspace.Path, read func(workspace.Path) (workspace.Node, error)) (workspace.Node, error) {
	if node, found := f.written[p.Real]; found {
		return node.LoadContent()
	}
	if origin, exists := f.origin(p); exists {
		return read(origin)
	}
	return workspace.Node{}, nil
}

// origin returns the path in the workspace that a simulated path stands for, if any.
func (f *simulatedFiles) origin(p workspace.Path) (origin workspace.Path, exists bool) {
	name := p.Real
	for _, move := range slices.Backward(f.moves) {
		if workspace.Within(move.From.Real, name) {
			return origin, false
		}
		name = moved(name, move.Path.Real, move.From.Real)
	}
	origin, err := f.ws.ResolveRecorded(name)
	if err != nil {
		return origin, false
	}
	// A folder that exists only in the simulation has nothing from the workspace in it.
	for dir, ok := p.Parent(); ok; dir, ok = dir.Parent() {
		if _, found := f.written[dir.Real]; found {
			_, err := f.ws.Stat(origin)
			return origin, err == nil
		}
	}
	return origin, true
}

func (f *simulatedFiles) Open(p workspace.Path) (io.ReadCloser, error) {
	if node, found := f.written[p.Real]; found {
		return node.Content()
	}
	if origin, exists := f.origin(p); exists {
		return f.ws.Open(origin)
	}
	return nil, fs.ErrNotExist
}

func (f *simulatedFiles) Parents(p workspace.Path) ([]workspace.Change, error) {
	parent, ok := p.Parent()
	if !ok {
		return nil, nil
	}
	node, err := f.Stat(parent)
	switch {
	case err != nil || node.Kind == workspace.Dir:
		return nil, err
	case node.Kind != workspace.Absent:
		return nil, errInTheWay
	}
	above, err := f.Parents(parent)
	return append(above, workspace.Change{Path: parent, After: workspace.Node{Kind: workspace.Dir}}), err
}

func (f *simulatedFiles) isEmpty(dir workspace.Path) bool {
	var children []workspace.Path
	if origin, exists := f.origin(dir); exists {
		entries, _ := f.ws.Entries(origin)
		for _, entry := range entries {
			children = append(children, dir.Child(entry.Name()))
		}
	}
	for _, name := range f.namesIn[dir.Real] {
		children = append(children, dir.Child(name))
	}
	for _, move := range f.moves {
		children = append(children, dir.Child(filepath.Base(move.Path.Real)))
	}
	return !slices.ContainsFunc(children, func(child workspace.Path) bool {
		node, _ := f.Stat(child)
		return node.Kind != workspace.Absent
	})
}

func (f *simulatedFiles) canMove(_, to workspace.Path) bool {
	node, err := f.Stat(to)
	return err == nil && node.Kind == workspace.Absent
}

func (f *simulatedFiles) apply(_ context.Context, changes []workspace.Change) error {
	if err := f.checkEditor(changes); err != nil {
		return err
	}
	for _, c := range changes {
		if c.From != nil {
			f.move(c)
			continue
		}
		if c.After.Stored != nil || !f.isReadAgain(c.Path.Real) {
			c.After.Data, c.After.Loaded = nil, false
		}
		f.write(c.Path.Real, c.After)
	}
	return nil
}

// checkEditor fails as the workspace would, if the editor cannot move or delete a file that it has open.
func (f *simulatedFiles) checkEditor(changes []workspace.Change) error {
	for _, c := range changes {
		verb, path := "delete", c.Path
		if c.From != nil {
			verb, path = "move", *c.From
		} else if c.After.Kind != workspace.Absent {
			continue
		}
		if origin, exists := f.origin(path); exists {
			if err := f.ws.CheckEditorCan(verb, origin); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *simulatedFiles) write(path string, node workspace.Node) {
	dir := filepath.Dir(path)
	f.written[path], f.namesIn[dir] = node, append(f.namesIn[dir], filepath.Base(path))
}

func (f *simulatedFiles) move(c workspace.Change) {
	earlier := f.written
	f.written, f.namesIn, f.moves = map[string]workspace.Node{}, map[string][]string{}, append(f.moves, c)
	for path, node := range earlier {
		if !workspace.Within(c.Path.Real, path) {
			f.write(moved(path, c.From.Real, c.Path.Real), node)
		}
	}
}

// simulate makes the turn work on a simulation of the workspace.
func (t *turn) simulate() {
	entriesAt := map[string]int{}
	for _, e := range t.entries {
		entriesAt[e.path]++
	}
	isReadAgain := func(path string) bool { return entriesAt[path] > 1 || len(t.moves) > 0 }
	t.files = newSimulation(t.journal.ws, isReadAgain)
}

func newSimulation(ws *workspace.Workspace, isReadAgain func(path string) bool) *simulatedFiles {
	return &simulatedFiles{ws: ws, written: map[string]workspace.Node{}, namesIn: map[string][]string{}, isReadAgain: isReadAgain}
}
