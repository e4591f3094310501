package tools

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/store/history"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/search"
)

// Env is what one call works with.
type Env struct {
	Workspace *workspace.Workspace
	Language  Language
	Shell     *Shell
	// Model describes the model that makes the call. It is nil where a program does.
	Model *llm.Traits
	// Attached are the open documents outside the workspace that the user attached.
	Attached []workspace.Path
	// Seen is what the model knows of files. It is nil outside a conversation.
	Seen map[string]history.Seen
	// JustRead holds the files of Seen that were read in this very step, so that the model has yet to get their text.
	JustRead map[string]bool
	// Unreadable says which names the user's rules keep from being read. It may be nil.
	Unreadable func(name string) bool
	// Unchangeable, if set, tests for the paths that a rule keeps from being changed.
	Unchangeable func(name string) bool
	// MaxContentBytes is the room that the model has for the result; 0 means no limit.
	MaxContentBytes int
	// Output gets a command's output as it comes.
	Output func(string)
}

func (e *Env) hasFolders() bool { return len(e.Workspace.Folders()) > 0 }

// MayQuote reports whether a file's text may go to the model with no question asked.
func (e *Env) MayQuote(p workspace.Path) bool { return !e.Workspace.IsSecret(p) && !e.isUnreadable(p) }

// isUnreadable reports whether a deny rule covers a path, by its name or by where its links lead.
func (e *Env) isUnreadable(p workspace.Path) bool {
	return e.Unreadable != nil && (e.Unreadable(p.Name) || e.Unreadable(p.Rel()))
}

// room returns how many bytes a result's content may take, up to limit. It keeps some back for a note that it was cut.
func (e *Env) room(limit int) int {
	const cutNote = 250
	if e.MaxContentBytes > 0 {
		return max(min(limit, e.MaxContentBytes-cutNote), 1)
	}
	return limit
}

// resolveDocument is Workspace.ResolveToRead, which also finds the attached documents, and a file whose name only
// looks like the one given.
func (e *Env) resolveDocument(name string) (workspace.Path, error) {
	if i := slices.IndexFunc(e.Attached, func(p workspace.Path) bool { return p.Name == filepath.ToSlash(name) }); i >= 0 {
		return e.Attached[i], nil
	}
	p, err := e.Workspace.ResolveToRead(name)
	if i := slices.IndexFunc(e.Attached, func(p workspace.Path) bool { return path.Base(p.Name) == name }); i >= 0 && !e.hasFolders() {
		return e.Attached[i], nil
	}
	if lookalike := e.Workspace.Lookalike(p); err == nil && lookalike != "" {
		return e.Workspace.ResolveToRead(lookalike)
	}
	return p, err
}

// textFile is a file that a tool is about to change.
type textFile struct {
	path   workspace.Path
	node   workspace.Node
	text   string
	format text.Format
}

func (e *Env) loadText(p workspace.Path) (textFile, error) {
	node, err := e.Workspace.Load(p)
	if err == nil {
		err = e.Workspace.RequireFile(p, node)
	}
	if err != nil {
		return textFile{}, err
	}
	if !node.Loaded {
		return textFile{}, failed("%s has %s, and the limit for changing a file is %s. Use a command.",
			p.Name, formatSize(node.Size), formatSize(workspace.MaxFileBytes))
	}
	content, format, err := node.Text()
	if err != nil {
		return textFile{}, errBinary(p, node.Size)
	}
	return textFile{p, node, content, format}, nil
}

func errBinary(p workspace.Path, size int64) error {
	return failed("%s is a binary file of %s (%d bytes), so it cannot be read or edited as text.", p.Name, formatSize(size), size)
}

// edit plans edits of the file, and returns its new text.
func (e *Env) edit(f textFile, edits []text.Edit) (workspace.Change, string, error) {
	for _, edit := range edits {
		if err := f.format.CheckInsert(edit.New); err != nil {
			return workspace.Change{}, "", failed("%s was not changed: %v", f.path.Name, err)
		}
	}
	after := text.Apply(f.text, edits)
	if err := e.checkForSlips(f, edits, after); err != nil {
		return workspace.Change{}, "", err
	}
	node, err := f.node.WithText(after, f.format)
	if err != nil {
		return workspace.Change{}, "", failed("%s was not changed: %v", f.path.Name, err)
	}
	return workspace.Change{Path: f.path, Before: f.node, After: node, Edits: edits}, after, e.Workspace.CheckEditable(f.path, after)
}

// trees returns the trees to walk for a path argument, and the Path at which each starts. An empty name means
// every workspace folder. It declares those paths in the plan.
func (e *Env) trees(name string, plan *Plan) ([]search.Tree, []workspace.Path, error) {
	names := []string{name}
	if name == "" {
		names = nil
		folders := e.Workspace.Folders()
		for _, folder := range folders {
			nested := slices.ContainsFunc(folders, func(f workspace.Folder) bool { return f != folder && workspace.Within(f.Real, folder.Real) })
			if !nested {
				names = append(names, folder.Dir)
			}
		}
	}
	var trees []search.Tree
	var starts []workspace.Path
	unsaved := e.Workspace.Unsaved()
	for _, name := range names {
		start, err := e.Workspace.ResolveToRead(name)
		if err != nil {
			return nil, nil, err
		}
		plan.lists(e.Workspace, start)
		tree := search.Tree{Dir: start.Folder().Real, Start: start.Rel(), Hidden: e.Workspace.HiddenBelow(start), Buffers: map[string]string{}}
		for _, buffer := range unsaved {
			if buffer.Path.Folder() == start.Folder() {
				tree.Buffers[buffer.Path.Rel()] = buffer.Text
			}
		}
		trees, starts = append(trees, tree), append(starts, start)
	}
	return trees, starts, nil
}

// nameBelow names a path that a walk found. If the walk was started through a link, the name goes through that link too.
func nameBelow(start workspace.Path, rel string) string {
	if start.Rel() == "." {
		return path.Join(start.Name, rel)
	}
	return path.Join(start.Name, strings.TrimPrefix(rel, start.Rel()))
}

func (e *Env) requireDir(p workspace.Path) error {
	node, err := e.Workspace.Stat(p)
	switch {
	case err != nil:
		return err
	case node.Kind == workspace.Absent:
		return workspace.Errorf(agentproto.CodeNotFound, "Directory not found: %s%s", p.Name, e.Workspace.Suggestion(p))
	case node.Kind == workspace.Link:
		return e.Workspace.RequireFile(p, node)
	case node.Kind != workspace.Dir:
		return failed("%s is not a directory. Use a file tool.", p.Name)
	}
	return nil
}

// fitLines keeps the first lines that fit in so many bytes, and at least one.
func fitLines(lines []string, room int) []string {
	for i, line := range lines {
		room -= len(line) + 1
		if room < 0 && i > 0 {
			return lines[:i]
		}
	}
	return lines
}

func formatSize(bytes int64) string {
	size, unit := float64(bytes), "B"
	for _, larger := range []string{"KB", "MB", "GB", "TB"} {
		if size < 1023.95 {
			break
		}
		size, unit = size/1024, larger
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0") + " " + unit
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
