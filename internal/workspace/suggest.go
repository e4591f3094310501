package workspace

import (
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"agent-ls/internal/text"
)

// Suggestion is a sentence that names a near neighbour of a missing path, or nothing.
func (w *Workspace) Suggestion(p Path) string {
	if lookalike := w.Lookalike(p); lookalike != "" {
		return ". Did you mean " + strconv.QuoteToASCII(lookalike) + "? That name has another kind of space, dash or quote."
	}
	parent, ok := p.Parent()
	if !ok {
		return ""
	}
	entries, err := w.Entries(parent)
	if err != nil {
		return w.Suggestion(parent)
	}
	want := strings.ToLower(path.Base(p.rel))
	best, bestDistance := "", min(3, 1+len(want)/3)
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		distance := text.Typos(want, name)
		if stem(name) == stem(want) && stem(name) != "" {
			distance = min(distance, bestDistance-1)
		}
		if distance < bestDistance && entry.Name() != path.Base(p.rel) {
			best, bestDistance = entry.Name(), distance
		}
	}
	if best == "" {
		return ""
	}
	return ". Did you mean " + parent.Child(best).Name + "?"
}

// Lookalike returns the name of the one path that differs from a missing one only in the kind of its spaces, dashes or
// quotes, or "". macOS puts a narrow space into the name of a screenshot, and models write a plain one.
func (w *Workspace) Lookalike(p Path) string {
	if !strings.ContainsAny(text.Plain(p.rel), ` -'"`) || !w.isAbsent(p) {
		return ""
	}
	if found, ok := w.findLookalike(p); ok {
		return found.Name
	}
	return ""
}

func (w *Workspace) isAbsent(p Path) bool {
	node, err := w.Stat(p)
	return err == nil && node.Kind == Absent
}

func (w *Workspace) findLookalike(p Path) (Path, bool) {
	parent, ok := p.Parent()
	if ok && w.isAbsent(parent) {
		parent, ok = w.findLookalike(parent)
	}
	if !ok {
		return Path{}, false
	}
	entries, _ := w.Entries(parent)
	want := text.Plain(norm.NFC.String(path.Base(p.rel)))
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return text.Plain(norm.NFC.String(e.Name())) != want })
	if len(entries) != 1 {
		return Path{}, false
	}
	return parent.Child(entries[0].Name()), true
}

func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }
