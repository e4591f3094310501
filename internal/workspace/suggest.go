package workspace

import (
	"path"
	"strings"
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
		distance := editDistance(want, name)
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

// editDistance counts a swap of neighbours as one edit.
func editDistance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			row[j] = min(previous[j], row[j-1], previous[j-1]) + 1
			if a[i-1] == b[j-1] {
				row[j] = previous[j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
