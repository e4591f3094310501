package todo

import (
	"cmp"
	"slices"
)

// List returns the titles of the items that are still open, the highest priority first.
func List(items []Item) []string {
	items = slices.Clone(items)
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(b.Priority, a.Priority) })
	var titles []string
	for _, item := range items {
		if !item.Done {
			titles = append(titles, item.Title)
		}
	}
	return titles
}
