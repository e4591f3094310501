package todo

import (
	"fmt"
	"strings"
)

// Load reads one item from each line. The columns are "open" or "done" and the title, with a tab between them.
func Load(text string) ([]Item, error) {
	var items []Item
	for i, line := range strings.Split(text, "\n") {
		if line == "" {
			continue
		}
		columns := strings.Split(line, "\t")
		if len(columns) != 2 {
			return nil, fmt.Errorf("line %d has %d columns", i+1, len(columns))
		}
		items = append(items, Item{Title: columns[1], Done: columns[0] == "done"})
	}
	return items, nil
}

// Save writes what Load reads.
func Save(items []Item) string {
	var text strings.Builder
	for _, item := range items {
		state := "open"
		if item.Done {
			state = "done"
		}
		fmt.Fprintf(&text, "%s\t%s\n", state, item.Title)
	}
	return text.String()
}
