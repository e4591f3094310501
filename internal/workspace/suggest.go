package workspace

import (
	"path"
	"strings"

	"agent-ls/internal/text"
)

// Suggestion is a sentence that names a near neighbour of a missing path, or nothing.
func (w *Workspace) Suggestion(p Path) string {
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

func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }
